package join

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// HubManifests returns what a join puts on the hub, but for the Secret with the credential.
func (r Request) HubManifests() []client.Object { return []client.Object{r.workerCluster()} }

// WorkerManifests returns what a join puts on the worker. Kubernetes fills in the token.
func (r Request) WorkerManifests() []client.Object {
	var objects []client.Object
	for _, name := range r.Namespaces {
		objects = append(objects, openNamespace(name))
	}
	token := tokenSecret(r.workerNamespace())
	token.Name = api.HubLinkName + "-token"
	return append(objects, token)
}

func (r Request) workerCluster() *yardv1.WorkerCluster {
	return &yardv1.WorkerCluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: yardv1.GroupVersion.String(), Kind: workerClusterKind},
		ObjectMeta: metav1.ObjectMeta{Name: r.Name, Labels: r.Labels},
		Spec:       yardv1.WorkerClusterSpec{KubeconfigSecretRef: yardv1.SecretReference{Name: r.Name}},
	}
}

func openNamespace(name string) *corev1.Namespace {
	return &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{api.LabelHubAccess: "true"}},
	}
}

func tokenSecret(namespace string) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Annotations: map[string]string{corev1.ServiceAccountNameKey: api.HubLinkName}},
		Type:       corev1.SecretTypeServiceAccountToken,
	}
}
