package operator

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/trainyard-dev/trainyard/api"
)

func TestOnlyALiveRivalStopsAController(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	lease := func(name, holder string, age time.Duration) client.Object {
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: name}, Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder, LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NewMicroTime(now.Add(-age))),
		}}
	}
	tenants := lease(trainerLease, "it", 0)
	tenants.SetNamespace("team")
	for name, c := range map[string]struct {
		object client.Object
		want   OmegaMatcher
	}{
		"its own Lease":      {lease(api.HubName, "me", 0), Succeed()},
		"a worker":           {lease(api.WorkerName, "it", 14*time.Second), MatchError(ContainSubstring("besideHub=true"))},
		"one that has died":  {lease(api.WorkerName, "it", 15*time.Second), Succeed()},
		"one that has left":  {lease(api.WorkerName, "", 0), Succeed()},
		"a tenant's Lease":   {tenants, Succeed()},
		"Trainer's Lease":    {lease(trainerLease, "it", 0), MatchError(ContainSubstring("Lease system/trainer.kubeflow.org"))},
		"Trainer's webhooks": {&admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: trainerWebhooks}}, MatchError(ContainSubstring("migration.md"))},
	} {
		live := fake.NewClientBuilder().WithObjects(c.object).
			WithIndex(&coordinationv1.Lease{}, "metadata.name", func(lease client.Object) []string { return []string{lease.GetName()} }).Build()
		NewWithT(t).Expect(checkSoleController(t.Context(), live, api.HubName, "system", now)).To(c.want, name)
	}
}
