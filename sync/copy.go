// Package sync holds what crosses between clusters, as pure functions: a job to its copy, and the
// copy's status to the job's. Import it as jobsync.
package sync

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strconv"
	"strings"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// Target is what a copy depends on besides the job.
type Target struct {
	Hub     types.UID
	Attempt int32
	// Runtime is the name of the runtime that RuntimeFor made.
	Runtime string
	// Kueue is true if the worker runs Kueue.
	Kueue        bool
	DefaultQueue string
	// FenceAfter is zero unless the attempt may be rescheduled.
	FenceAfter   time.Duration
	StallTimeout time.Duration
	HideOutput   bool
	// BesideHub is true in the hub's own cluster, whose nodes the flavor from the hub's Kueue describes.
	BesideHub bool
}

// CopyOf returns the job's copy, held.
func CopyOf(job *trainerv1.TrainJob, target Target) *trainerv1.TrainJob {
	labels, annotations := Portable(job.Labels), Portable(job.Annotations)
	labels[api.LabelHub] = string(target.Hub)
	setOrDelete(labels, api.LabelRestore, job.Labels[api.LabelRestore])
	setOrDelete(labels, kueueconstants.QueueLabel, target.DefaultQueue)
	copyKueueLabels(job, labels)
	// A Kueue that came later would stop a job that names a queue, and could never start it again.
	if !target.Kueue {
		delete(labels, kueueconstants.QueueLabel)
	}

	annotations[api.AnnotationJobUID] = string(job.UID)
	annotations[api.AnnotationAttempt] = strconv.Itoa(int(target.Attempt))
	annotations[api.AnnotationHold] = api.HoldDispatch
	sent := patches.UserPatches(job)
	if target.BesideHub {
		sent = job.Spec.RuntimePatches
		setOrDelete(annotations, api.AnnotationInheritedJobSet, string(lifecycle.ExecutionOf(job).JobSetUID))
	}
	annotations[api.AnnotationHubPatches] = encodeSent(sent)
	setDuration(annotations, api.AnnotationFenceAfter, target.FenceAfter)
	setDuration(annotations, api.AnnotationStallTimeout, target.StallTimeout)
	if target.HideOutput {
		annotations[api.AnnotationHideOutput] = "true"
	}

	jobCopy := &trainerv1.TrainJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: job.Name, Labels: labels, Annotations: annotations},
		Spec: trainerv1.TrainJobSpec{TrainJobSpec: upstream.TrainJobSpec{
			RuntimeRef:     upstream.RuntimeRef{Name: target.Runtime, Kind: new(trainerv1.TrainingRuntimeKind)},
			Initializer:    job.Spec.Initializer,
			Trainer:        job.Spec.Trainer,
			RuntimePatches: sent,
		}},
	}
	return jobCopy.DeepCopy()
}

// Follow returns the copy as the job now needs it, under this hold or with "" released, and whether
// that is a change. It leaves spec.suspend to the worker's Kueue, and other patches to who added them.
func Follow(job, current *trainerv1.TrainJob, hold string, stallTimeout time.Duration) (*trainerv1.TrainJob, bool) {
	next := *current
	next.Labels, next.Annotations = maps.Clone(current.Labels), maps.Clone(current.Annotations)
	setOrDelete(next.Annotations, api.AnnotationHold, hold)
	setDuration(next.Annotations, api.AnnotationStallTimeout, stallTimeout)
	// Kueue refuses a change of queue to a job that runs.
	if lifecycle.IsSuspended(current) && queueing.Queue(current) != "" {
		copyKueueLabels(job, next.Labels)
	}
	changed := !maps.Equal(next.Labels, current.Labels) || !maps.Equal(next.Annotations, current.Annotations)

	if job.Spec.Unreadable+current.Spec.Unreadable == "" && followPatches(job, &next) {
		changed = true
	}
	return &next, changed
}

// WithFence returns a copy that its worker will stop after this long without word from the hub.
func WithFence(current *trainerv1.TrainJob, after time.Duration) *trainerv1.TrainJob {
	next := *current
	next.Annotations = maps.Clone(current.Annotations)
	setDuration(next.Annotations, api.AnnotationFenceAfter, after)
	return &next
}

// Claimed returns a copy with the marks of the job that takes it over.
func Claimed(job, current *trainerv1.TrainJob, hub types.UID) *trainerv1.TrainJob {
	next := *current
	next.Labels, next.Annotations = maps.Clone(current.Labels), map[string]string{}
	maps.Copy(next.Annotations, current.Annotations)
	next.Labels[api.LabelHub], next.Annotations[api.AnnotationJobUID] = string(hub), string(job.UID)
	for _, key := range lifecycle.RestoreLabels {
		setOrDelete(next.Labels, key, job.Labels[key])
	}
	return &next
}

// SamePatches compares runtime patches but for their time, which each cluster's webhook stamps.
func SamePatches(a, b []upstream.RuntimePatch) bool { return patches.Same(a, b) }

// RuntimeFor returns the immutable runtime that the copies of jobs with this snapshot share.
func RuntimeFor(namespace string, snapshot *trainerv1.TrainingRuntime) (*trainerv1.TrainingRuntime, error) {
	spec := trainerv1.TrainingRuntimeSpec{TrainingRuntimeSpec: *snapshot.Spec.TrainingRuntimeSpec.DeepCopy()}
	render.StripLifecycle(&spec.Template.Spec)
	text, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(text)
	digest := hex.EncodeToString(sum[:8])

	// A dot joins them, because TorchTune reads its model from the dashes in this name.
	name := digest + "." + snapshot.Name
	name = strings.TrimRight(name[:min(len(name), validation.DNS1123SubdomainMaxLength)], ".-")
	labels := Portable(snapshot.Labels)
	labels[api.LabelRuntimeDigest] = digest
	return &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}, Spec: spec}, nil
}

// Portable returns the labels or annotations that may leave the hub, in a new map.
func Portable(from map[string]string) map[string]string { return settings.Portable(from) }

func copyKueueLabels(job *trainerv1.TrainJob, labels map[string]string) {
	for _, key := range []string{kueueconstants.QueueLabel, kueueconstants.WorkloadPriorityClassLabel} {
		if value := job.Labels[key]; value != "" {
			labels[key] = value
		}
	}
}

func setOrDelete(m map[string]string, key, value string) {
	if value == "" {
		delete(m, key)
	} else {
		m[key] = value
	}
}

func setDuration(m map[string]string, key string, d time.Duration) {
	if d == 0 {
		delete(m, key)
	} else {
		m[key] = d.String()
	}
}
