// Package reporter posts progress reports in the name of simulated pods, which run no code of
// their own. It uses the worker's real endpoint, with the token that a kubelet would give the pod.
package reporter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/statusserver"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

var (
	// ErrNoPod means that the job has no running pod on any worker.
	ErrNoPod = errors.New("the job has no running pod")
	// ErrOver means that the worker refused a report because the job has finished or the pod is gone.
	ErrOver = errors.New("the worker takes no more reports from this pod")
)

// Reporter speaks for one pod.
type Reporter struct {
	// Pod is as it was when For found it.
	Pod *corev1.Pod

	endpoint *rest.RESTClient
	path     string
}

// For returns a Reporter for one of the job's running pods.
func For(ctx context.Context, f *fleet.Fleet, job client.ObjectKey) (*Reporter, error) {
	for _, worker := range f.Workers() {
		var pods corev1.PodList
		if err := worker.Client.List(ctx, &pods, client.InNamespace(job.Namespace), client.MatchingLabels{jobset.JobSetNameKey: job.Name}); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }); i >= 0 {
			return signIn(ctx, worker, job, &pods.Items[i])
		}
	}
	return nil, ErrNoPod
}

func signIn(ctx context.Context, worker *fleet.Cluster, job client.ObjectKey, pod *corev1.Pod) (*Reporter, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Spec.ServiceAccountName}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences:      []string{statusserver.TokenAudience(job.Namespace, job.Name)},
		BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID},
	}}
	if err := worker.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, fmt.Errorf("getting a token for pod %s: %w", pod.Name, err)
	}
	endpoint, err := rest.UnversionedRESTClientFor(&rest.Config{
		Host: worker.Controller().ProgressURL, BearerToken: request.Status.Token,
		TLSClientConfig: rest.TLSClientConfig{CAData: worker.Config.CAData},
		ContentConfig:   rest.ContentConfig{NegotiatedSerializer: scheme.Codecs.WithoutConversion()},
	})
	return &Reporter{Pod: pod, endpoint: endpoint, path: statusserver.StatusUrl(job.Namespace, job.Name)}, err
}

// Report posts a status, stamped with the time.
func (r *Reporter) Report(ctx context.Context, status upstream.TrainerStatus) error {
	status.LastUpdatedTime = metav1.Now()
	body, err := json.Marshal(upstream.UpdateTrainJobStatusRequest{TrainerStatus: &status})
	if err != nil {
		return err
	}
	var code int
	err = r.endpoint.Post().AbsPath(r.path).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).StatusCode(&code).Error()
	if code == http.StatusConflict || code == http.StatusForbidden {
		return ErrOver
	}
	return err
}
