package watch

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// shared holds recent values, so that cached objects can point to one of each. That halves a large
// hub's memory, and is safe as nobody changes what a cache holds.
var shared = lru.New(2048)

// maxShared, in bytes, bounds what tenants and workers can make that hold.
const maxShared = 16 << 10

// sharedKey has the type, since values of two can have one encoding.
type sharedKey[T any] struct{ encoded string }

// Share replaces a part of an object that is on its way into a cache with an equal one that is there already.
func Share[T any](value *T) {
	encoded, err := json.Marshal(*value)
	if err != nil || len(encoded) > maxShared {
		return
	}
	key := sharedKey[T]{string(encoded)}
	if known, found := shared.Get(key); found {
		*value = known.(T)
	} else {
		shared.Add(key, *value)
	}
}

func shareTexts(texts ...*string) {
	for _, text := range texts {
		if known, found := shared.Get(*text); found {
			*text = known.(string)
		} else if len(*text) <= maxShared {
			shared.Add(*text, *text)
		}
	}
}

// ShareSnapshot is a Trim for runtime snapshots, most of which are alike.
func ShareSnapshot(snapshot *corev1.ConfigMap) {
	Share(&snapshot.Data)
	Share(&snapshot.Labels)
}

// ShareJob is a Trim for the parts that many jobs, or copies, have in common.
func ShareJob(job *trainerv1.TrainJob) {
	shareTexts(&job.Namespace, &job.APIVersion, &job.Kind)
	Share(&job.Labels)
	Share(&job.Spec.RuntimeRef)
	Share(&job.Status.JobsStatus)
	Share(&job.Status.Refusals)
	// A copy's annotations are its own.
	if job.Annotations[api.AnnotationJobUID] == "" {
		Share(&job.Annotations)
	}
	if job.Spec.Trainer != nil {
		Share(&job.Spec.Trainer.ResourcesPerNode)
	}
	for i := range job.Status.Conditions {
		condition := &job.Status.Conditions[i]
		shareTexts(&condition.Type, &condition.Reason, &condition.Message)
	}
}
