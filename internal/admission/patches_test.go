package admission

import (
	"testing"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

func TestKueueMayStartAJobThatMultiKueueRunsAlready(t *testing.T) {
	old := yamltest.Parse[trainerv1.TrainJob](t, "{spec: {suspend: true, managedBy: kueue.x-k8s.io/multikueue}, status: {jobsStatus: [{name: node, active: 1}]}}")
	for manager, refusals := range map[string]int{patches.KueueManager: 0, "example.com/me": 1} {
		job := old.DeepCopy()
		job.Spec.RuntimePatches = []upstream.RuntimePatch{{Manager: manager}}
		NewWithT(t).Expect(checkPatchChange(old, job)).To(HaveLen(refusals), manager)
	}
}
