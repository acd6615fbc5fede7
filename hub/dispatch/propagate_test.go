package dispatch

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	jobsync "github.com/trainyard-dev/trainyard/sync"
	"github.com/trainyard-dev/trainyard/test/apiserver"
)

var sharers = flag.Int("sharers", 12, "how many jobs share one Secret")

func TestASharedSecretCostsTheSameForAnyNumberOfJobs(t *testing.T) {
	var faults apiserver.Faults
	r := newRig(t, &faults)
	r.change("west", func(m *clusters.Member) { m.Object.Spec.Unschedulable = true })
	r.change("east", func(m *clusters.Member) {
		m.Report.SharedOwners, m.Report.NodeShapes = true, []yardv1.NodeShape{*m.Report.NodeShapes[0].DeepCopy()}
		m.Report.NodeShapes[0].Free[0].Nodes = int32(*sharers) + 1
	})
	reconcileAll := func() (secretWrites int) {
		workqueue.ParallelizeUntil(t.Context(), 8, *sharers, func(i int) { r.reconcile(fmt.Sprint("job-", i)) })
		return len(slices.DeleteFunc(faults.Writes(), func(write string) bool { return !strings.HasSuffix(write, "Secret") }))
	}
	secret := r.createSecret("", "one")
	for i := range *sharers {
		r.submit(fmt.Sprint("job-", i), usesSecret)
	}
	r.Expect(reconcileAll()).To(Equal(1))
	secret.Data["key"] = []byte("two")
	r.Expect(server.Client.Update(t.Context(), secret)).To(Succeed())
	r.Expect(reconcileAll()).To(Equal(2))
	r.Expect(r.secretOn("east")).To(Equal("two"))

	// A new job lifts the mark of a worker that is about to remove the owner.
	owner, key := &corev1.ConfigMap{}, r.key(jobsync.SharedOwnerName("Secret", "token"))
	r.Expect(r.workers["east"].Get(t.Context(), key, owner)).To(Succeed())
	owner.Labels[api.LabelSharedOwner] = api.SharedOwnerUnused
	r.Expect(r.workers["east"].Update(t.Context(), owner)).To(Succeed())
	r.reconcile(r.submit("late", usesSecret).Name)
	r.Expect(errors.Join(r.workers["east"].Get(t.Context(), key, owner), r.workers["east"].Get(t.Context(), r.key("token"), secret))).To(Succeed())
	r.Expect(owner.Labels).To(HaveKeyWithValue(api.LabelSharedOwner, api.SharedOwnerInUse))
	r.Expect(secret.OwnerReferences).To(ConsistOf(HaveField("UID", owner.UID)))
}
