package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

var (
	starting    = Pending(api.ReasonStarting, "m")
	ready       = Running(api.ReasonPodsReady, "m")
	training    = Running(api.ReasonTraining, "m")
	unreachable = Running(api.ReasonWorkerUnreachable, "m")
	suspended   = Suspended(api.ReasonSuspended, "m")
	failed      = Failed(api.ReasonResourcesCreationFailed, "m")
)

func TestEnter(t *testing.T) {
	// The n-th state is entered at minute n.
	for want, states := range map[string][]State{
		"Running=True/Training@1":                            {starting, ready, training, {}},
		"Running=Unknown/WorkerUnreachable@1":                {ready, unreachable},
		"Suspended=True/Suspended@1":                         {ready, suspended, suspended},
		"Suspended=False/Resumed@1 Running=True/PodsReady@2": {suspended, starting, ready},
		"Suspended=True/Suspended@2":                         {suspended, ready, suspended},
		"Failed=True/ResourcesCreationFailed@1":              {starting, failed, ready, complete, suspended},
	} {
		job := &trainerv1.TrainJob{}
		for minute, state := range states {
			Enter(job, state, epoch.Add(time.Duration(minute)*time.Minute))
		}
		var got []string
		for _, c := range job.Status.Conditions {
			got = append(got, fmt.Sprintf("%s=%s/%s@%d", c.Type, c.Status, c.Reason, c.LastTransitionTime.Minute()))
		}
		NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(want))
	}
}

func TestAResultEndsTheJob(t *testing.T) {
	g := NewWithT(t)
	job := yamltest.Parse[trainerv1.TrainJob](t, `
spec: {suspend: true}
status:
  conditions: [{type: Suspended, status: "True"}, {type: Theirs, status: "True"}]
  jobsStatus: [{name: node, active: 1, ready: 1, failed: 1}]`)
	Enter(job, Failed("Why", strings.Repeat("x\n", MaxMessage)), epoch.Add(time.Millisecond))
	g.Expect(job.Status.Conditions).To(HaveExactElements(
		HaveField("Type", "Theirs"), And(HaveField("Type", api.ConditionFailed), HaveField("Message", HaveLen(MaxMessage)))))
	g.Expect(job.Status.CompletionTime.Time).To(Equal(epoch))
	counters := job.Status.JobsStatus[0]
	g.Expect([]int32{*counters.Active, *counters.Ready, *counters.Failed}).To(Equal([]int32{0, 0, 1}))
}

func TestStateAfter(t *testing.T) {
	status := func(code int32, message string) error {
		return fmt.Errorf("creating: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}})
	}
	for want, errs := range map[string][]error{
		api.ConditionFailed: {
			Permanent(errors.New("cannot render")),
			status(422, `JobSet "a" is invalid`),
			status(413, "too large"),
			status(403, `admission webhook "vjobset.kb.io" denied the request: bad name`),
		},
		api.ConditionPending: {
			context.DeadlineExceeded,
			status(409, "the object has been modified"),
			status(403, "exceeded quota"),
			status(500, `Internal error occurred: failed calling webhook "vjobset.kb.io"`),
			status(500, `admission webhook "vjobset.kb.io" denied the request: panic`),
			status(403, `admission webhook "mjobset.kb.io" denied the request: owner not found`),
			status(422, `admission webhook "policy.example.com" denied the request`),
			status(422, `jobsets "a" is forbidden: ValidatingAdmissionPolicy 'p' denied request`),
		},
	} {
		for _, err := range errs {
			NewWithT(t).Expect(StateAfter(err)).To(And(
				HaveField("Type", want), HaveField("Reason", api.ReasonResourcesCreationFailed), HaveField("Message", HavePrefix(err.Error()))))
		}
	}
	NewWithT(t).Expect(StateAfter(errors.Join(errors.New("x"), Blocked(starting)))).To(Equal(starting))
}
