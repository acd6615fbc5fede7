package submit

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cmp"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/constants"
	corev1 "k8s.io/api/core/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

const (
	patchManager = api.Prefix + "submit"
	// The folder is mounted in parts at the first, and the command starts in a copy at the second.
	codePath, workPath = "/trainyard/code", "/trainyard/work"
	sharedMemory       = "/dev/shm"
	unpack             = "cd " + workPath + " && cat " + codePath + `/part-* | tar -xzof - && exec "$@"`
	// maxBase leaves a name room for its suffix and a sweep's number, also beside an initializer.
	maxBase = 22
)

// launchers start the processes of a node themselves.
var launchers = []string{"torchrun", "accelerate", "deepspeed", "tune"}

// Command is what a job runs in its folder.
type Command struct {
	Words []string
	// Torchrun starts it once for each process, on a torch runtime.
	Torchrun bool
	// Variables are those for which $(NAME) stands.
	Variables []string
}

// New returns a job without a name that runs a command in a folder.
func New(runtime *trainerv1.TrainingRuntime, kind string, folder *Folder, command Command) (*trainerv1.TrainJob, error) {
	steps, policy := runtime.Spec.Template.Spec.ReplicatedJobs, runtime.Spec.MLPolicy
	i := slices.IndexFunc(steps, func(step jobset.ReplicatedJob) bool { return jobsets.Step(&step) == constants.AncestorTrainer })
	switch {
	case policy != nil && policy.MPI != nil:
		return nil, errors.New("a folder would reach only the launcher of an MPI runtime; choose another with --runtime, or put the code in an image")
	case i < 0:
		return nil, fmt.Errorf("the runtime %s has no trainer step to run a command in; choose another with --runtime", runtime.Name)
	}
	code := &corev1.ProjectedVolumeSource{}
	for _, part := range folder.Parts {
		code.Sources = append(code.Sources, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: corev1.LocalObjectReference{Name: part.Name}}})
	}
	pod := &upstream.PodSpecPatch{Containers: []upstream.ContainerPatch{{Name: constants.Node}}}
	mount := func(name, path string, source corev1.VolumeSource) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "trainyard-" + name, VolumeSource: source})
		pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "trainyard-" + name, MountPath: path})
	}
	mount("code", codePath, corev1.VolumeSource{Projected: code})
	mount("work", workPath, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	// NCCL and data loaders need more than a container's 64 MiB.
	if !slices.ContainsFunc(steps[i].Template.Spec.Template.Spec.Containers, mountsSharedMemory) {
		mount("shm", sharedMemory, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
	}

	trainer := &upstream.Trainer{Command: []string{"sh", "-c", unpack, "sh"}, Env: []corev1.EnvVar{{Name: "PYTHONUNBUFFERED", Value: "1"}}}
	dollar := "$$"
	if command.Torchrun && policy != nil && policy.Torch != nil && !launches(command.Words) {
		// Without the dashes, torchrun takes a script's --n for a short form of its own flags.
		trainer.Command = append(trainer.Command, "torchrun", "--no-python", "--")
		// It expands its arguments once more, for ${local_rank}.
		dollar = "$$$$"
	}
	for _, word := range command.Words {
		trainer.Args = append(trainer.Args, literal(word, dollar, command.Variables...))
	}
	job := &trainerv1.TrainJob{}
	job.Spec.RuntimeRef, job.Spec.Trainer = upstream.RuntimeRef{Name: runtime.Name, Kind: &kind}, trainer
	job.Spec.RuntimePatches = []upstream.RuntimePatch{{Manager: patchManager, TrainingRuntimeSpec: &upstream.TrainingRuntimeSpecPatch{
		Template: &upstream.JobSetTemplatePatch{Spec: &upstream.JobSetSpecPatch{ReplicatedJobs: []upstream.ReplicatedJobPatch{{
			Name: steps[i].Name, Template: &upstream.JobTemplatePatch{Spec: &upstream.JobSpecPatch{Template: &upstream.PodTemplatePatch{Spec: pod}}},
		}}}},
	}}}
	return job, nil
}

func mountsSharedMemory(container corev1.Container) bool {
	return container.Name == constants.Node && slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.TrimSuffix(m.MountPath, "/") == sharedMemory })
}

func launches(words []string) bool {
	return slices.Contains(launchers, filepath.Base(words[0])) || len(words) > 2 && words[1] == "-m" && strings.HasPrefix(words[2], "torch.distributed.")
}

// literal keeps a kubelet from expanding anything in a text but these variables. Dollar is how that sign is escaped.
func literal(text, dollar string, variables ...string) string {
	text = strings.ReplaceAll(text, "$", dollar)
	for _, name := range variables {
		text = strings.ReplaceAll(text, dollar+"("+name+")", "$("+name+")")
	}
	return text
}

// again returns a job without a name that is like an earlier one as its user wrote it.
func again(earlier *trainerv1.TrainJob) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{Spec: *earlier.Spec.DeepCopy()}
	job.Labels, job.Annotations = settings.Portable(earlier.Labels), settings.Portable(earlier.Annotations)
	delete(job.Labels, api.LabelRestoreName)
	for _, key := range []string{kueueconstants.QueueLabel, kueueconstants.WorkloadPriorityClassLabel} {
		if value, set := earlier.Labels[key]; set {
			job.Labels[key] = value
		}
	}
	for _, key := range settings.Keys {
		if value, set := earlier.Annotations[key]; set && !settings.OnlyOnJobs(key) {
			job.Annotations[key] = value
		}
	}
	job.Spec.Suspend, job.Spec.RuntimePatches = nil, patches.UserPatches(job)
	for i := range job.Spec.RuntimePatches {
		job.Spec.RuntimePatches[i].Time = nil
	}
	return job
}

// PartsOf names the ConfigMaps of a job's folder, if it has one.
func PartsOf(job *trainerv1.TrainJob) []string {
	own := &trainerv1.TrainJob{}
	if i := patches.Index(job.Spec.RuntimePatches, patchManager); i >= 0 {
		own.Spec.RuntimePatches = job.Spec.RuntimePatches[i : i+1]
	}
	return patches.ConfigMaps(own)
}

var (
	notInNames = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]+`)
	// ownSuffix is of the letters that utilrand uses, and then perhaps a sweep's number.
	ownSuffix = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz24-9]{5}(-\d+)?$`)
)

// NameAfter makes a new name of a folder's or an earlier job's.
func NameAfter(base string) string {
	base = strings.Trim(notInNames.ReplaceAllString(ownSuffix.ReplaceAllString(strings.ToLower(base), ""), "-"), "-")
	return cmp.Or(strings.TrimSuffix(base[:min(len(base), maxBase)], "-"), "job") + "-" + utilrand.String(5)
}
