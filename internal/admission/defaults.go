package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
)

// jobDefaulter is the mutating webhook. Its answer changes only what it must, because parts of a
// job are immutable as they are spelt: to the API server, 1 and "1" are different quantities.
type jobDefaulter struct {
	kueueUsername string
	hub           bool
	rules         authorizer.Authorizer
}

// spelling is how a job's JSON writes the parts that hold quantities.
type spelling struct {
	Spec struct {
		Trainer        json.RawMessage   `json:"trainer"`
		Initializer    json.RawMessage   `json:"initializer"`
		RuntimePatches []json.RawMessage `json:"runtimePatches"`
	} `json:"spec"`
}

// version is a job as it is sent or stored.
type version struct {
	*trainerv1.TrainJob
	spelt spelling
}

func decodeVersion(text []byte) (v version, err error) {
	if v.TrainJob = new(trainerv1.TrainJob); len(text) == 0 {
		return v, nil
	}
	if err := utiljson.Unmarshal(text, v.TrainJob); err != nil {
		return v, err
	}
	return v, utiljson.Unmarshal(text, &v.spelt)
}

func (d *jobDefaulter) Handle(ctx context.Context, request admission.Request) admission.Response {
	old, oldErr := decodeVersion(request.OldObject.Raw)
	sent, err := decodeVersion(request.Object.Raw)
	if errors.Join(oldErr, err) != nil || sent.Spec.Unreadable+old.Spec.Unreadable != "" {
		// The schema or the validating webhook names the bad field.
		return admission.Allowed("")
	}
	job := sent.DeepCopy()
	if d.hub {
		d.pinSubmitter(ctx, request, old.TrainJob, job)
	}
	var warnings []string
	switch {
	case request.Operation == admissionv1.Create:
		dropRepeatedKueuePatches(job)
	case request.UserInfo.Username == d.kueueUsername:
		restoreDropped(old.TrainJob, job)
	default:
		var options metav1.UpdateOptions
		// Without options there is no field manager.
		_ = json.Unmarshal(request.Options.Raw, &options)
		warnings = keepOthersWrites(old.TrainJob, job, options.FieldManager)
	}
	stampPatches(old.TrainJob, job, time.Now())
	return admission.Patched("", changesTo(old, sent, job)...).WithWarnings(warnings...)
}

// changesTo returns the JSON patch that makes job of what was sent.
func changesTo(old, sent version, job *trainerv1.TrainJob) (changes []jsonpatch.Operation) {
	set := func(path string, was, now json.RawMessage) {
		if !bytes.Equal(was, now) {
			changes = append(changes, jsonpatch.NewOperation("add", path, now))
		}
	}
	stored, spelt := old.spelt.Spec, sent.spelt.Spec
	if job.Spec.Trainer != nil {
		set("/spec/trainer", spelt.Trainer, respell(job.Spec.Trainer, spelt.Trainer, old.Spec.Trainer, stored.Trainer))
	}
	if job.Spec.Initializer != nil {
		set("/spec/initializer", spelt.Initializer, respell(job.Spec.Initializer, spelt.Initializer, old.Spec.Initializer, stored.Initializer))
	}
	var list []json.RawMessage
	for _, patch := range job.Spec.RuntimePatches {
		_, sentText := sent.patch(patch.Manager)
		was, storedText := old.patch(patch.Manager)
		list = append(list, respell(&patch, sentText, was, storedText))
	}
	if len(list) > 0 {
		set("/spec/runtimePatches", encode(spelt.RuntimePatches), encode(list))
	}
	set("/spec/ttlSecondsAfterFinished", encode(sent.Spec.TTLSecondsAfterFinished), encode(job.Spec.TTLSecondsAfterFinished))
	set("/spec/suspend", encode(sent.Spec.Suspend), encode(job.Spec.Suspend))
	set("/spec/managedBy", encode(sent.Spec.ManagedBy), encode(job.Spec.ManagedBy))
	set("/metadata/labels", encode(sent.Labels), encode(job.Labels))
	set("/metadata/annotations", encode(sent.Annotations), encode(job.Annotations))
	set("/metadata/managedFields", encode(sent.ManagedFields), encode(job.ManagedFields))
	return changes
}

func (v version) patch(manager string) (*upstream.RuntimePatch, json.RawMessage) {
	if i := patches.Index(v.Spec.RuntimePatches, manager); i >= 0 {
		return &v.Spec.RuntimePatches[i], v.spelt.Spec.RuntimePatches[i]
	}
	return nil, nil
}

// respell writes a value as it is stored if it means the same, and else in the canonical form,
// which also turns a number such as 0.5 into a quantity. What was sent with a field that the type
// lacks stays as it is, for the schema to refuse.
func respell[T any](value *T, sent json.RawMessage, old *T, stored json.RawMessage) json.RawMessage {
	strict := json.NewDecoder(bytes.NewReader(sent))
	strict.DisallowUnknownFields()
	switch {
	case sent != nil && strict.Decode(new(T)) != nil:
		return sent
	case equality.Semantic.DeepEqual(value, old):
		return stored
	}
	return encode(value)
}

func encode[T any](value T) json.RawMessage {
	// API types hold nothing that JSON cannot encode.
	text, _ := json.Marshal(value)
	return text
}

// dropRepeatedKueuePatches keeps the first. Kueue's webhook adds one each time that it is called.
func dropRepeatedKueuePatches(job *trainerv1.TrainJob) {
	if i := patches.Index(job.Spec.RuntimePatches, patches.KueueManager); i >= 0 {
		list := job.Spec.RuntimePatches
		job.Spec.RuntimePatches = append(list[:i+1], slices.DeleteFunc(list[i+1:], patches.IsKueue)...)
	}
}

// restoreDropped undoes the losses of Kueue's updates, which pass through Go types that lack our
// TTL and the newer fields of runtime patches.
func restoreDropped(old, job *trainerv1.TrainJob) {
	if job.Spec.TTLSecondsAfterFinished == nil {
		job.Spec.TTLSecondsAfterFinished = old.Spec.TTLSecondsAfterFinished
	}
	for i, patch := range job.Spec.RuntimePatches {
		if j := patches.Index(old.Spec.RuntimePatches, patch.Manager); j >= 0 && !patches.IsKueue(patch) {
			job.Spec.RuntimePatches[i] = old.Spec.RuntimePatches[j]
		}
	}
}

// stampPatches dates each runtime patch by its last change, as Trainer does. Kueue's first has no
// date, as that change would have its webhook called again.
func stampPatches(old, job *trainerv1.TrainJob, now time.Time) {
	for i := range job.Spec.RuntimePatches {
		patch := &job.Spec.RuntimePatches[i]
		switch j := patches.Index(old.Spec.RuntimePatches, patch.Manager); {
		case j >= 0 && equality.Semantic.DeepEqual(old.Spec.RuntimePatches[j].TrainingRuntimeSpec, patch.TrainingRuntimeSpec):
			patch.Time = old.Spec.RuntimePatches[j].Time
		case j >= 0 || patch.Time == nil && !patches.IsKueue(*patch):
			patch.Time = lifecycle.Stamp(now)
		}
	}
}
