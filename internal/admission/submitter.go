package admission

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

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
