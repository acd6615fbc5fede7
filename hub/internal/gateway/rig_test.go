package gateway

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

// Paths on the rig's worker.
const (
	copyPath   = "/apis/trainer.kubeflow.org/v1alpha1/namespaces/team/trainjobs/mnist"
	systemPath = "/api/v1/namespaces/kube-system"
	podsPath   = "/api/v1/namespaces/team/pods"
	ownPodPath = podsPath + "/own"
	ownLogPath = ownPodPath + "/log"
	claimsPath = "/api/v1/namespaces/team/persistentvolumeclaims"
	eventsPath = "/api/v1/namespaces/team/events"
)

var copyCreated = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// rig is the logs API between a fake hub, which has the job team/mnist, and a scripted worker.
// Callers are named by a header, and may read the namespace of the same name.
type rig struct {
	*WithT
	hub client.Client
	// routes are the worker's. Change them before the first request.
	routes      map[string]http.HandlerFunc
	worker, api *httptest.Server
	handler     *handler
}

func newRig(t *testing.T) *rig {
	r := &rig{WithT: NewWithT(t)}
	r.SetDefaultEventuallyTimeout(time.Minute)
	r.routes = map[string]http.HandlerFunc{
		systemPath: identity("east-id"),
		copyPath:   document(jobCopy("copy-uid")),
		podsPath:   document(corev1.PodList{Items: []corev1.Pod{pod("own", "jobset-uid")}}),
		ownPodPath: document(pod("own", "jobset-uid")),
		ownLogPath: func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery) },
		claimsPath: document(corev1.PersistentVolumeClaimList{}),
	}
	r.worker = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if route := r.routes[request.URL.Path]; route != nil {
			route(w, request)
		} else {
			writeError(w, notFound("no such thing"))
		}
	}))
	t.Cleanup(r.worker.Close)

	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "mnist"}}
	job.Status.Placement = &trainerv1.Placement{Cluster: "east", ClusterID: "east-id", Attempt: 1, CopyUID: "copy-uid"}
	r.hub = fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(job,
		&yardv1.WorkerCluster{
			ObjectMeta: metav1.ObjectMeta{Name: "east"},
			Spec:       yardv1.WorkerClusterSpec{KubeconfigSecretRef: yardv1.SecretReference{Name: "east"}},
			Status:     yardv1.WorkerClusterStatus{Identity: "east-id"},
		},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: api.DefaultNamespace, Name: "east"}},
	).Build()
	r.storeKubeconfig(r.kubeconfig("first"))

	callers := authenticator.RequestFunc(func(request *http.Request) (*authenticator.Response, bool, error) {
		caller := request.Header.Get("Caller")
		return &authenticator.Response{User: &user.DefaultInfo{Name: caller}}, caller != "", nil
	})
	rules := authorizer.AuthorizerFunc(func(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
		if a.GetUser().GetName() == a.GetNamespace() {
			return authorizer.DecisionAllow, "", nil
		}
		return authorizer.DecisionNoOpinion, "", nil
	})
	r.handler = newHandler(&dial.Dialer{Cached: r.hub, Namespace: api.DefaultNamespace}, callers, rules)
	r.api = httptest.NewServer(r.handler)
	t.Cleanup(r.api.Close)
	return r
}

func (r *rig) kubeconfig(token string) []byte {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.worker.Certificate().Raw})
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"c": {Server: r.worker.URL, CertificateAuthorityData: ca}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"u": {Token: token}},
		Contexts:  map[string]*clientcmdapi.Context{"x": {Cluster: "c", AuthInfo: "u"}},
	})
	r.Expect(err).NotTo(HaveOccurred())
	return data
}

func (r *rig) storeKubeconfig(data []byte) {
	change(r, api.DefaultNamespace, "east", &corev1.Secret{}, func(s *corev1.Secret) { s.Data = map[string][]byte{api.KubeconfigKey: data} })
}

func change[T client.Object](r *rig, namespace, name string, object T, edit func(T)) {
	r.Expect(r.hub.Get(context.Background(), client.ObjectKey{Namespace: namespace, Name: name}, object)).To(Succeed())
	edit(object)
	r.Expect(r.hub.Update(context.Background(), object)).To(Succeed())
}

func (r *rig) getAs(caller, path string) *http.Response {
	request, err := http.NewRequest(http.MethodGet, r.api.URL+path, nil)
	r.Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Caller", caller)
	response, err := r.api.Client().Do(request)
	r.Expect(err).NotTo(HaveOccurred())
	return response
}

// get asks for a subresource of the job, as a member of its namespace.
func (r *rig) get(subresource, query string) *http.Response {
	return r.getAs("team", logsv1.Path("team", "mnist", subresource)+"?"+query)
}

func decoded[T any](r *rig, response *http.Response) (answer T) {
	defer response.Body.Close()
	r.Expect(response).To(HaveHTTPStatus(http.StatusOK))
	r.Expect(json.NewDecoder(response.Body).Decode(&answer)).To(Succeed())
	return answer
}

func identity(uid types.UID) http.HandlerFunc {
	return document(corev1.Namespace{TypeMeta: metaType("Namespace"), ObjectMeta: metav1.ObjectMeta{UID: uid}})
}

func jobCopy(uid types.UID) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "mnist", UID: uid, CreationTimestamp: metav1.NewTime(copyCreated)}}
	job.Status.Execution = &trainerv1.Execution{JobSetUID: "jobset-uid"}
	job.Status.JobsStatus = []upstream.JobStatus{{Name: "node"}}
	return job
}

func pod(name, jobSetUID string) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID(name + "-uid"),
			Labels:      map[string]string{jobset.JobSetUIDKey: jobSetUID, jobset.ReplicatedJobNameKey: "node"},
			Annotations: map[string]string{batchv1.JobCompletionIndexAnnotation: "1"},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "sidecar"}, {Name: "node"}}},
	}
}
