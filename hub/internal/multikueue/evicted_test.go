package multikueue

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

func TestAbandoned(t *testing.T) {
	const (
		running = "{spec: {managedBy: kueue.x-k8s.io/multikueue}, status: {jobsStatus: [{name: node, active: 1}]}}"
		stopped = "{spec: {managedBy: kueue.x-k8s.io/multikueue}, status: {jobsStatus: [{name: node, active: 0}]}}"
		ours    = "{status: {jobsStatus: [{name: node, active: 1}]}}"
	)
	evictedAt := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		evicted, job       string
		after              time.Duration
		disconnected, want bool
	}{
		"pods still shown":       {evicted: "True", job: running, after: time.Minute, want: true},
		"only just evicted":      {evicted: "True", job: running, after: time.Second},
		"a cluster out of touch": {evicted: "True", job: running, after: time.Minute, disconnected: true},
		"admitted again":         {evicted: "False", job: running, after: time.Minute},
		"seen to stop":           {evicted: "True", job: stopped, after: time.Minute},
		"the hub's own job":      {evicted: "True", job: ours, after: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			workload := yamltest.Parse[kueue.Workload](t, fmt.Sprintf("status: {conditions: [{type: Evicted, status: %q, lastTransitionTime: %q}]}", test.evicted, evictedAt.Format(time.RFC3339)))
			alarm := &lifecycle.Alarm{Now: evictedAt.Add(test.after)}
			NewWithT(t).Expect(abandoned(workload, yamltest.Parse[trainerv1.TrainJob](t, test.job), !test.disconnected, alarm)).To(Equal(test.want))
		})
	}
}
