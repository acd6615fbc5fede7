package admission

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/kubeflow/trainer/v2/pkg/constants"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// maxSpecSize bounds the spec of a job and of a runtime, as JSON. Together they make a JobSet,
// which must fit in etcd's 1.5 MiB with room for its status.
const maxSpecSize = 512 << 10

func checkSize(job *trainerv1.TrainJob) field.ErrorList {
	errs := append(checkSpecSize(&job.Spec), checkReadable(job.Spec.Unreadable)...)
	if nodes := render.NumNodes(job, nil); nodes < 1 || nodes > render.MaxNodes {
		errs = append(errs, field.Invalid(field.NewPath("spec", "trainer", "numNodes"), nodes, fmt.Sprintf("must be from 1 to %d", render.MaxNodes)))
	}
	if trainer := job.Spec.Trainer; trainer != nil && ptr.Deref(trainer.NumProcPerNode, 1) < 1 {
		errs = append(errs, field.Invalid(field.NewPath("spec", "trainer", "numProcPerNode"), *trainer.NumProcPerNode, "must be at least 1; leave it out for one process a GPU"))
	}
	return errs
}

// maxAnnotations leaves, of Kubernetes' 256 KiB, room for the marks of a copy at their longest.
const maxAnnotations = 216 << 10

func checkAnnotationsFitACopy(old, job *trainerv1.TrainJob) field.ErrorList {
	sizeOf := func(job *trainerv1.TrainJob) (size int) {
		for key, value := range settings.Portable(job.Annotations) {
			size += len(key) + len(value)
		}
		return size
	}
	size := sizeOf(job)
	if size <= maxAnnotations || size <= sizeOf(old) {
		return nil
	}
	return field.ErrorList{field.Forbidden(field.NewPath("metadata", "annotations"), fmt.Sprintf(
		"are %d KiB, and the job's copy on a worker has room for %d KiB; move long text into a ConfigMap", (size+1023)>>10, maxAnnotations>>10))}
}

func checkReadable(problem string) field.ErrorList {
	if problem == "" {
		return nil
	}
	return field.ErrorList{field.Forbidden(field.NewPath("spec"), problem)}
}

func checkSpecSize[S trainerv1.TrainJobSpec | trainerv1.TrainingRuntimeSpec](spec *S) field.ErrorList {
	text, err := json.Marshal(spec)
	if err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
	}
	if len(text) > maxSpecSize {
		return field.ErrorList{field.Forbidden(field.NewPath("spec"), fmt.Sprintf(
			"is %d KiB as JSON, and the limit is %d KiB; move long scripts and data into the image or a ConfigMap", (len(text)+1023)>>10, maxSpecSize>>10))}
	}
	return nil
}

// checkName refuses a name from which JobSet would derive one that is not a DNS label.
func checkName(name string, spec *jobset.JobSetSpec) field.ErrorList {
	var longest string
	consider := func(derived string) {
		if len(derived) > len(longest) {
			longest = derived
		}
	}
	for i := range spec.ReplicatedJobs {
		job := &spec.ReplicatedJobs[i]
		derived := name + "-" + job.Name + "-" + strconv.Itoa(jobsets.Replicas(job)-1)
		indexed := ptr.Deref(job.Template.Spec.CompletionMode, batchv1.IndexedCompletion) == batchv1.IndexedCompletion
		if completions := job.Template.Spec.Completions; indexed && completions != nil {
			derived += "-" + strconv.Itoa(int(max(*completions-1, 0))) + "-xxxxx"
		}
		consider(derived)
	}
	for _, policy := range spec.VolumeClaimPolicies {
		for _, claim := range policy.Templates {
			consider(claim.Name + "-" + name)
		}
	}
	allowed := len(name) + validation.DNS1035LabelMaxLength - len(longest)
	if c := spec.Coordinator; c != nil {
		// The coordinator's address is a label value, and holds the name twice unless a subdomain is set.
		host := fmt.Sprintf("-%s-%d-%d.", c.ReplicatedJob, c.JobIndex, c.PodIndex)
		subdomain, most := name, (validation.LabelValueMaxLength-len(host))/2
		if spec.Network != nil && spec.Network.Subdomain != "" {
			subdomain, most = spec.Network.Subdomain, validation.LabelValueMaxLength-len(host)-len(spec.Network.Subdomain)
		}
		if most < allowed {
			longest, allowed = name+host+subdomain, most
		}
	}
	if len(name) <= allowed {
		return nil
	}
	return field.ErrorList{field.Invalid(field.NewPath("metadata", "name"), name, fmt.Sprintf(
		"must be at most %d characters for this job, or the derived name %s would be longer than 63", allowed, longest))}
}

// shortestJobSet stands in for a runtime that does not exist yet: Trainer's have at least this much.
func shortestJobSet(job *trainerv1.TrainJob) *jobset.JobSetSpec {
	return &jobset.JobSetSpec{ReplicatedJobs: []jobset.ReplicatedJob{{
		Name: constants.Node, Template: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Completions: new(render.NumNodes(job, nil))}},
	}}}
}
