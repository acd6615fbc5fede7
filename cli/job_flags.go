package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"
	"strings"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/submit"
	"github.com/trainyard-dev/trainyard/internal/resources"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

const defaultGPU = "nvidia.com/gpu"

// jobFlags are what submit and rerun can set. Each flag that is given leaves an edit.
type jobFlags struct {
	*pflag.FlagSet
	edits           []edit
	secrets, sweeps []string
	// variables are the names that were given values.
	variables []string
}

// edit changes a job that has a trainer.
type edit func(*trainerv1.TrainJob)

func addJobFlags(command *cobra.Command) *jobFlags {
	f := &jobFlags{FlagSet: command.Flags()}
	f.add("image", "The `image`, which needs sh and tar; by default the runtime's", func(value string) (edit, error) {
		return func(job *trainerv1.TrainJob) { job.Spec.Trainer.Image = &value }, nil
	})
	f.count("nodes", "The `number` of pods; by default the runtime's", func(t *upstream.Trainer, n *int32) { t.NumNodes = n })
	f.count("procs", "The `number` of processes in each; by default one for each GPU, or else each CPU", func(t *upstream.Trainer, n *int32) { t.NumProcPerNode = n })
	gpu := f.String("gpu-resource", "", "What --gpus counts; by default "+defaultGPU+", or what the earlier job had")
	f.add("gpus", "The `number` of GPUs in each pod", func(value string) (edit, error) {
		n, err := strconv.ParseUint(value, 10, 16)
		if err != nil {
			return nil, errors.New("use a whole number")
		}
		return func(job *trainerv1.TrainJob) { setGPUs(resourcesOf(job), corev1.ResourceName(*gpu), int64(n)) }, nil
	})
	f.request(corev1.ResourceCPU, "The `cores` of each pod, such as 8", "1m")
	f.request(corev1.ResourceMemory, "The `memory` of each pod, such as 64Gi", "1M")
	f.FuncP("env", "e", "A variable as `NAME=VALUE`, or NAME for its value here; may be repeated", func(value string) error {
		variable, err := submit.Variable(value)
		f.variables, f.edits = append(f.variables, variable.Name), append(f.edits, func(job *trainerv1.TrainJob) { submit.SetEnv(job, variable) })
		return err
	})
	f.StringArrayVar(&f.secrets, "secret", nil, "Variables from each key of a `SECRET`, or one as NAME=SECRET/KEY; may be repeated")
	f.StringArrayVar(&f.sweeps, "sweep", nil, "Make a job for each value of `NAME=A,B,C`; if repeated, for each combination")
	f.add("queue", "The Kueue `LocalQueue`", func(value string) (edit, error) {
		return func(job *trainerv1.TrainJob) {
			if metav1.SetMetaDataLabel(&job.ObjectMeta, kueueconstants.QueueLabel, value); value == "" {
				delete(job.Labels, kueueconstants.QueueLabel)
			}
		}, nil
	})
	f.setting("priority", "The `PriorityClass`", api.AnnotationPriorityClass, strings.TrimSpace)
	f.setting("clusters", "The `clusters` that may run it: names such as east,west, or a selector such as region=us", api.AnnotationClusterSelector, selectorOf)
	f.setting("reschedule", "Let it restart elsewhere if its cluster is lost or drained", api.AnnotationReschedule, strings.TrimSpace)
	f.Lookup("reschedule").NoOptDefVal = "true"
	f.add("deadline", "Fail it after this `duration`, such as 36h; 0 leaves the runtime's", func(value string) (edit, error) {
		span, known := settings.Duration(value)
		if !known {
			return nil, errors.New("use a duration such as 90m, 36h or 7d")
		}
		return func(job *trainerv1.TrainJob) { job.Spec.ActiveDeadlineSeconds = int64(math.Ceil(span.Seconds())) }, nil
	})
	f.add("ttl", "Delete it this `duration` after its end, such as 7d; default leaves the runtime's", func(value string) (edit, error) {
		seconds, err := parseTTL(strings.ToLower(value))
		if strings.EqualFold(value, ttlNever) {
			err = errors.New("a job cannot turn its runtime's TTL off; give a long one such as 3650d, or default")
		}
		return func(job *trainerv1.TrainJob) { job.Spec.TTLSecondsAfterFinished = seconds }, err
	})
	return f
}

func (f *jobFlags) add(name, usage string, parse func(string) (edit, error)) {
	f.Func(name, usage, func(value string) error {
		change, err := parse(strings.TrimSpace(value))
		f.edits = append(f.edits, change)
		return err
	})
}

func (f *jobFlags) count(name, usage string, set func(*upstream.Trainer, *int32)) {
	f.add(name, usage, func(value string) (edit, error) {
		n, err := strconv.ParseUint(value, 10, 31)
		if err != nil || n == 0 {
			return nil, errors.New("use a whole number from 1")
		}
		return func(job *trainerv1.TrainJob) { set(job.Spec.Trainer, new(int32(n))) }, nil
	})
}

// request sets no limit, as the SDK cannot list a job whose only limit is memory.
func (f *jobFlags) request(name corev1.ResourceName, usage, least string) {
	f.add(string(name), usage, func(value string) (edit, error) {
		amount, err := resource.ParseQuantity(strings.TrimSuffix(strings.ReplaceAll(value, " ", ""), "B"))
		if err != nil || amount.Cmp(resource.MustParse(least)) < 0 {
			return nil, errors.New("use an amount of at least " + least + ", such as 8 or 500m of CPU, or 64Gi of memory")
		}
		return func(job *trainerv1.TrainJob) {
			wanted := resourcesOf(job)
			if wanted.Requests[name] = amount; !wanted.Limits.Name(name, resource.DecimalSI).IsZero() {
				wanted.Limits[name] = amount
			}
		}, nil
	})
}

func (f *jobFlags) setting(name, usage, key string, spell func(string) string) {
	f.add(name, usage, func(value string) (edit, error) {
		if value = spell(value); value == "" {
			return func(job *trainerv1.TrainJob) { delete(job.Annotations, key) }, nil
		}
		return func(job *trainerv1.TrainJob) { metav1.SetMetaDataAnnotation(&job.ObjectMeta, key, value) }, new(settings.Settings).Set(key, value)
	})
}

// selectorOf takes a list of bare words for names of clusters.
func selectorOf(value string) string {
	names := strings.Fields(strings.ReplaceAll(value, ",", " "))
	for _, name := range names {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return value
		}
	}
	if len(names) == 0 {
		return ""
	}
	return api.LabelClusterName + " in (" + strings.Join(names, ",") + ")"
}

func resourcesOf(job *trainerv1.TrainJob) *corev1.ResourceRequirements {
	wanted := ptr.Deref(job.Spec.Trainer.ResourcesPerNode, corev1.ResourceRequirements{})
	for _, list := range []*corev1.ResourceList{&wanted.Requests, &wanted.Limits} {
		if *list == nil {
			*list = corev1.ResourceList{}
		}
	}
	job.Spec.Trainer.ResourcesPerNode = &wanted
	return &wanted
}

// setGPUs sets the request too, which must equal the limit, and which the runtime may have.
func setGPUs(wanted *corev1.ResourceRequirements, name corev1.ResourceName, n int64) {
	for _, list := range []corev1.ResourceList{wanted.Requests, wanted.Limits} {
		for old := range list {
			if resources.IsGPU(old) {
				name = cmp.Or(name, old)
				delete(list, old)
			}
		}
	}
	name = cmp.Or(name, defaultGPU)
	wanted.Requests[name] = *resource.NewQuantity(n, resource.DecimalSI)
	wanted.Limits[name] = wanted.Requests[name]
}

// apply makes the edits, in the order of the flags.
func (f *jobFlags) apply(ctx context.Context, hub client.Reader, job *trainerv1.TrainJob) error {
	job.Spec.Trainer = cmp.Or(job.Spec.Trainer, &upstream.Trainer{})
	for _, text := range f.secrets {
		variables, err := submit.FromSecret(ctx, hub, job.Namespace, text)
		if err != nil {
			return err
		}
		submit.SetEnv(job, variables...)
	}
	for _, change := range f.edits {
		change(job)
	}
	return nil
}
