package admission

import (
	"context"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// asTheRealUser judges a write through the gateway by the rights of the user who asked for it.
func (o Options) asTheRealUser(handler admission.Handler) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		if named := request.UserInfo.Extra[api.ExtraOnBehalfOf]; o.Hub && len(named) > 0 && request.UserInfo.Username == serviceaccount.MakeUsername(o.Namespace, api.HubName) {
			var user authenticationv1.UserInfo
			if err := json.Unmarshal([]byte(named[0]), &user); err != nil {
				return admission.Errored(http.StatusBadRequest, err)
			}
			request.UserInfo = user
		}
		return handler.Handle(ctx, request)
	})}
}

// pinSubmitter names a new job's creator, and keeps that name through every update.
func (d *jobDefaulter) pinSubmitter(ctx context.Context, request admission.Request, old, job *trainerv1.TrainJob) {
	submitter := old.Annotations[api.AnnotationSubmittedBy]
	// MultiKueue copies annotations, and a worker of the last release refuses this one.
	if request.Operation == admissionv1.Create && lifecycle.RoleOf(job) != lifecycle.RoleMultiKueue {
		submitter = request.UserInfo.Username
		if named := job.Annotations[api.AnnotationSubmittedBy]; lifecycle.Restored(job) {
			// Someone who could have submitted it as that user gains nothing by a restore.
			if allowed, _ := may(ctx, d.rules, request, authorizer.AttributesRecord{Verb: "impersonate", Resource: "users", Name: named}); allowed {
				submitter = named
			}
		}
	}
	if submitter == "" {
		delete(job.Annotations, api.AnnotationSubmittedBy)
	} else {
		metav1.SetMetaDataAnnotation(&job.ObjectMeta, api.AnnotationSubmittedBy, submitter)
	}
}
