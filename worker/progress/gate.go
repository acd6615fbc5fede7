package progress

import (
	"context"
	"net/http"
	"time"

	"github.com/kubeflow/trainer/v2/pkg/statusserver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/auth"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/pods"
)

// reviewLifetime spares the API server a review for each report. A deleted pod is still
// refused at once, as the pod itself is looked up every time.
const reviewLifetime = time.Minute

var errNotThisJob = refusal(http.StatusForbidden, metav1.StatusReasonForbidden,
	"only a pod of this job may report for it, with the token in the file $KUBEFLOW_TRAINER_SERVER_TOKEN as its bearer token")

// gate lets through the pods of the job that a request names.
type gate struct {
	client  client.Client
	live    client.Reader
	reviews *auth.Reviewer
}

// bearer is the pod that a token is bound to.
type bearer struct {
	pod client.ObjectKey
	uid types.UID
}

func newGate(c client.Client, live client.Reader) *gate {
	return &gate{c, live, auth.New(c, reviewLifetime)}
}

func (g *gate) admit(ctx context.Context, token string, key client.ObjectKey) (*trainerv1.TrainJob, error) {
	who, err := g.bearerOf(ctx, token, statusserver.TokenAudience(key.Namespace, key.Name))
	if err != nil {
		return nil, err
	}
	if who.pod.Namespace != key.Namespace || who.pod.Name == "" {
		return nil, errNotThisJob
	}
	// A pod may report before the caches have heard of it.
	for _, reader := range []client.Reader{g.client, g.live} {
		var job trainerv1.TrainJob
		var pod corev1.Pod
		if err = reader.Get(ctx, key, &job); err == nil {
			err = reader.Get(ctx, who.pod, &pod)
		}
		if err == nil && pod.UID == who.uid && pods.OfJobSet(&pod, lifecycle.ExecutionOf(&job).JobSetUID) {
			return &job, nil
		}
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, unavailable(err)
	}
	return nil, errNotThisJob
}

func (g *gate) bearerOf(ctx context.Context, token, audience string) (bearer, error) {
	user, err := g.reviews.User(ctx, token, audience)
	if err != nil {
		return bearer{}, unavailable(err)
	}
	if user == nil {
		return bearer{}, errNotThisJob
	}
	namespace, _, err := serviceaccount.SplitUsername(user.GetName())
	name, uid := user.GetExtra()[serviceaccount.PodNameKey], user.GetExtra()[serviceaccount.PodUIDKey]
	if err != nil || len(name) != 1 || len(uid) != 1 {
		return bearer{}, errNotThisJob
	}
	return bearer{client.ObjectKey{Namespace: namespace, Name: name[0]}, types.UID(uid[0])}, nil
}

func unavailable(err error) error {
	return apierrors.NewServiceUnavailable("cannot check the sender just now; send the next report as usual: " + err.Error())
}
