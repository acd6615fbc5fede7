package access

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/trainyard-dev/trainyard/api"
)

func TestTheBindingFollowsTheLabel(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team"}}
	c := &Controller{Client: fake.NewClientBuilder().WithObjects(namespace).Build(), Namespace: "yard"}
	bindings := func() []rbacv1.RoleBinding {
		// A binding that is wrong is deleted by one reconcile, and made again by the next.
		for range 2 {
			g.Expect(c.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(namespace)})).To(BeZero())
		}
		var list rbacv1.RoleBindingList
		g.Expect(c.Client.List(ctx, &list)).To(Succeed())
		return list.Items
	}
	label := func(value string) {
		namespace.Labels = map[string]string{api.LabelHubAccess: value}
		g.Expect(c.Client.Update(ctx, namespace)).To(Succeed())
	}
	toTheHub := ConsistOf(HaveField("Subjects", ConsistOf(rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: "yard", Name: api.HubLinkName})))

	g.Expect(bindings()).To(BeEmpty())
	label("True")
	g.Expect(OpenNamespaces(ctx, c.Client)).To(BeEmpty(), "reported before the hub could write")
	g.Expect(bindings()).To(toTheHub)
	g.Expect(OpenNamespaces(ctx, c.Client)).To(ConsistOf("team"))

	widened := bindings()[0]
	widened.Subjects = append(widened.Subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: "someone"})
	g.Expect(c.Client.Update(ctx, &widened)).To(Succeed())
	g.Expect(bindings()).To(toTheHub)

	label("false")
	g.Expect(OpenNamespaces(ctx, c.Client)).To(BeEmpty(), "reported after the hub's writes are refused")
	g.Expect(bindings()).To(BeEmpty())
}
