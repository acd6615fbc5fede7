package diagnosis

import (
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func TestOrDeletion(t *testing.T) {
	at := func(pod string, second int64) *trainerv1.PodFailure {
		return &trainerv1.PodFailure{Pod: pod, Time: metav1.Unix(second, 0)}
	}
	failed := []batchv1.Job{{Status: batchv1.JobStatus{StartTime: new(metav1.Unix(100, 0)), Conditions: []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue}}}}}
	for name, c := range map[string]struct{ known, deleted, want *trainerv1.PodFailure }{
		"a deletion alone":           {nil, at("deleted", 200), at("deleted", 200)},
		"and the crash that it made": {at("peer", 201), at("deleted", 200), at("deleted", 200)},
		"the peers of a crash":       {at("crashed", 200), at("peer", 200), at("crashed", 200)},
		"an earlier suspension":      {at("crashed", 110), at("suspended", 90), at("crashed", 110)},
	} {
		NewWithT(t).Expect(OrDeletion(c.known, []trainerv1.PodFailure{*c.deleted}, failed)).To(Equal(c.want), name)
	}
}
