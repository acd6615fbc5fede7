// Package access opens to the hub exactly the namespaces that are labelled for it. The hub's
// credential has no right to write, or to read Secrets or logs, beyond the bindings made here.
package access

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// Controller keeps one RoleBinding in each open namespace.
type Controller struct {
	Client client.Client
	// Namespace holds the hub's ServiceAccount.
	Namespace string
}

// Setup adds the controller to a manager, whose cache must hold only RoleBindings named api.HubAccessName.
func (c *Controller) Setup(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("hub-access").
		For(&corev1.Namespace{}).
		Watches(&rbacv1.RoleBinding{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, binding client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: binding.GetNamespace()}}}
		})).
		Complete(c)
}

// Reconcile implements reconcile.Reconciler.
func (c *Controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var namespace corev1.Namespace
	if err := c.Client.Get(ctx, request.NamespacedName, &namespace); err != nil || namespace.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	wanted := &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: api.HubAccessName},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: api.HubAccessName},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: c.Namespace, Name: api.HubLinkName}},
	}
	var existing rbacv1.RoleBinding
	err := c.Client.Get(ctx, client.ObjectKeyFromObject(wanted), &existing)
	switch {
	case client.IgnoreNotFound(err) != nil:
	case err != nil && isOpen(&namespace):
		err = client.IgnoreAlreadyExists(c.Client.Create(ctx, wanted))
	case err != nil:
		err = nil
	case !isOpen(&namespace) || existing.RoleRef != wanted.RoleRef || !equality.Semantic.DeepEqual(existing.Subjects, wanted.Subjects):
		err = client.IgnoreNotFound(c.Client.Delete(ctx, &existing, client.Preconditions{UID: &existing.UID}))
	}
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("setting the hub's access: %w", err)
	}
	return reconcile.Result{}, nil
}

func isOpen(namespace *corev1.Namespace) bool {
	open, _ := settings.Bool(namespace.Labels[api.LabelHubAccess])
	return open && namespace.DeletionTimestamp == nil
}

// OpenNamespaces returns, in order, the namespaces where the hub can write now.
func OpenNamespaces(ctx context.Context, cached client.Reader) ([]string, error) {
	var bindings rbacv1.RoleBindingList
	errs := cached.List(ctx, &bindings, client.UnsafeDisableDeepCopy)
	var open []string
	for i := range bindings.Items {
		var namespace corev1.Namespace
		err := cached.Get(ctx, client.ObjectKey{Name: bindings.Items[i].Namespace}, &namespace)
		if errs = errors.Join(errs, client.IgnoreNotFound(err)); isOpen(&namespace) {
			open = append(open, namespace.Name)
		}
	}
	slices.Sort(open)
	return open, errs
}
