package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/internal/tunnel"
)

// Invite registers a cluster that will dial the hub, and returns what its administrator needs for
// that. The request's Address is the hub's. A cluster that has joined stays connected meanwhile.
func Invite(ctx context.Context, hub *remote.Cluster, request Request, notes io.Writer) (invitation tunnel.Access, err error) {
	j := &joining{Request: request, hub: hub, notes: notes}
	if err := j.checkInvitation(ctx); err != nil {
		return invitation, err
	}
	admin, clusterCA, err := trustOf(ctx, hub, j.HubNamespace)
	if err != nil {
		return invitation, err
	}
	address := chooseAddress(j.Address, Address{}, admin, clusterCA)
	if err := address.validate(); err != nil {
		return invitation, fmt.Errorf("%w; give the hub's address with --server", err)
	}
	if address.local() {
		term.Say(notes, "A pod cannot reach %s. Unless the worker runs on this machine, invite it again with --server.", address.Server)
	}
	if j.cluster == nil {
		j.cluster = j.workerCluster()
		j.cluster.Spec.Tunnel = true
		err = hub.Create(ctx, j.cluster)
	} else {
		err = addLabels(ctx, hub, j.cluster, j.Labels)
	}
	if err != nil {
		return invitation, fmt.Errorf("registering the cluster on the hub: %w", err)
	}

	// Its deletion voids every earlier invitation, and so comes before the Secret is opened again.
	invited := client.ObjectKey{Namespace: j.HubNamespace, Name: tunnel.InvitationAccount(j.Name)}
	if err := hub.Delete(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: invited.Namespace, Name: invited.Name}}); client.IgnoreNotFound(err) != nil {
		return invitation, fmt.Errorf("revoking the last invitation: %w", err)
	}
	for _, object := range j.tunnelAccess() {
		object.SetOwnerReferences(j.ownedByCluster())
		if err := hub.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return invitation, fmt.Errorf("giving the worker its rights on the hub: %w", err)
		}
	}
	metav1.SetMetaDataAnnotation(&j.secret.ObjectMeta, tunnel.AnnotationInvitation, tunnel.InvitationOpen)
	metav1.SetMetaDataAnnotation(&j.secret.ObjectMeta, tunnel.AnnotationTokenLifetime, j.TokenLifetime.String())
	if err := j.writeSecret(ctx, j.secret.Data[api.KubeconfigKey]); err != nil {
		return invitation, err
	}
	invitation = tunnel.Access{Cluster: j.Name, Server: address.Server, ServerName: address.ServerName, CA: address.CA, LinkLifetime: metav1.Duration{Duration: j.TokenLifetime}}
	invitation.Token, err = credential.Issue(ctx, hub, invited, authenticationv1.BoundObjectReference{}, tunnel.InvitationLifetime)
	return invitation, err
}

func (j *joining) checkInvitation(ctx context.Context) (err error) {
	var fleet yardv1.WorkerClusterList
	if err := j.hub.List(ctx, &fleet); err != nil {
		return fmt.Errorf("listing the hub's clusters: %w", err)
	}
	if i := slices.IndexFunc(fleet.Items, func(c yardv1.WorkerCluster) bool { return c.Name == j.Name }); i >= 0 {
		if j.cluster = &fleet.Items[i]; j.cluster.Spec.ClusterProfileRef.Name != "" {
			return fmt.Errorf("%s is reached through a ClusterProfile; choose a new name, or first run kubectl trainyard leave %[1]s", j.Name)
		}
	}
	if j.HubNamespace, err = j.hub.HubNamespace(ctx, j.HubNamespace); err != nil {
		return err
	}
	if err := j.hub.CheckAPI(ctx); err != nil {
		return fmt.Errorf("a tunnel needs the hub's aggregated API; check that its chart has logs.enabled, and run kubectl trainyard doctor: %w", err)
	}
	current, err := j.hub.AccountMay(ctx, j.HubNamespace, api.HubName, authorizationv1.ResourceAttributes{Verb: "update", Resource: "secrets", Namespace: j.HubNamespace})
	if err != nil || !current {
		return cmp.Or(err, errors.New("the hub's chart is too old for tunnels; upgrade it"))
	}
	return j.checkSecret(ctx, fleet.Items)
}

// tunnelAccess is all that the invited worker may do on the hub, and the hub's right to give it tokens.
func (j *joining) tunnelAccess() (objects []client.Object) {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: j.HubNamespace, Name: name} }
	subject := func(account string) []rbacv1.Subject {
		return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: j.HubNamespace, Name: account}}
	}
	may := func(verb, subresource string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{
			Verbs: []string{verb}, APIGroups: []string{logsv1.GroupVersion.Group}, Resources: []string{logsv1.ResourceTunnels + "/" + subresource}, ResourceNames: []string{j.Name},
		}
	}
	worker := tunnel.Account(j.Name)
	for account, rules := range map[string][]rbacv1.PolicyRule{
		tunnel.InvitationAccount(j.Name): {may("create", logsv1.SubresourceInvitation)},
		worker:                           {may("get", logsv1.SubresourceTunnel), may("create", logsv1.SubresourceToken)},
	} {
		objects = append(objects,
			&corev1.ServiceAccount{ObjectMeta: named(account)},
			&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: account}, Rules: rules},
			&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: account}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: account}, Subjects: subject(account)},
		)
	}
	return append(objects,
		&rbacv1.Role{ObjectMeta: named(worker), Rules: []rbacv1.PolicyRule{
			{Verbs: []string{"create"}, APIGroups: []string{""}, Resources: []string{"serviceaccounts/token"}, ResourceNames: []string{worker}},
		}},
		&rbacv1.RoleBinding{ObjectMeta: named(worker), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: worker}, Subjects: subject(api.HubName)},
	)
}
