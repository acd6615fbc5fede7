// Package admission holds the webhooks that hub and worker share.
package admission

import (
	"context"
	"strings"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/auth"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
)

// Options say what differs between clusters.
type Options struct {
	// Hub is true on a hub, whose jobs run elsewhere.
	Hub bool
	// Namespace is that of the hub's ServiceAccount.
	Namespace string
	// KueueUsername is the identity whose updates lose the fields that Kueue does not know.
	KueueUsername string
	// Nominates is true on a hub that chooses clusters for MultiKueue.
	Nominates bool
	// PriorityClasses are those that anyone may name for a job, separated by commas.
	PriorityClasses string
}

// Setup registers the webhooks. The renderer must be one without progress.
func Setup(mgr manager.Manager, renderer *render.Renderer, options Options) {
	scheme, server, rules := mgr.GetScheme(), mgr.GetWebhookServer(), auth.New(mgr.GetClient(), 10*time.Second)
	server.Register("/mutate-trainjob", options.asTheRealUser(&jobDefaulter{kueueUsername: options.KueueUsername, hub: options.Hub, rules: rules}))
	server.Register("/validate-trainjob", options.asTheRealUser(admission.WithValidator[*trainerv1.TrainJob](scheme, &jobValidator{
		hub: options.Hub, nominates: options.Nominates, renderer: renderer, cached: mgr.GetClient(), live: mgr.GetAPIReader(),
		rules: rules, priorityClasses: strings.Fields(strings.ReplaceAll(options.PriorityClasses, ",", " ")),
		snapshots: snapshot.Store{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
	}).Handler))
	server.Register("/validate-trainingruntime", admission.WithValidator(scheme, newRuntimeValidator(
		func(r *trainerv1.TrainingRuntime) *trainerv1.TrainingRuntime { return r })))
	server.Register("/validate-clustertrainingruntime", admission.WithValidator(scheme, newRuntimeValidator(
		func(r *trainerv1.ClusterTrainingRuntime) *trainerv1.TrainingRuntime {
			return (*trainerv1.TrainingRuntime)(r)
		})))
}

// changedAnnotations returns the annotations that a request adds or changes. Old is nil on creation.
func changedAnnotations(old, object client.Object) map[string]string {
	changed := map[string]string{}
	for key, value := range object.GetAnnotations() {
		if old != nil {
			if was, had := old.GetAnnotations()[key]; had && was == value {
				continue
			}
		}
		changed[key] = value
	}
	return changed
}

// may tells whether the sender of a request could also do something else.
func may(ctx context.Context, rules authorizer.Authorizer, request admission.Request, action authorizer.AttributesRecord) (bool, error) {
	who := &user.DefaultInfo{Name: request.UserInfo.Username, UID: request.UserInfo.UID, Groups: request.UserInfo.Groups, Extra: map[string][]string{}}
	for key, values := range request.UserInfo.Extra {
		who.Extra[key] = values
	}
	action.User, action.ResourceRequest = who, true
	decision, _, err := rules.Authorize(ctx, action)
	return decision == authorizer.DecisionAllow, err
}
