package chaos

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	jobsync "github.com/trainyard-dev/trainyard/sync"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

const (
	secretName = "token"
	secretKey  = "token"
	// plantedObjects is how many objects plant makes: two Secrets, and three on each worker.
	plantedObjects = 8
)

// plant puts other people's objects where the hub will want to write. No name is taken on both
// workers, so every job has somewhere to run.
func (t *trial) plant(ctx context.Context) error {
	create := func(c client.Client, object client.Object) error {
		err := c.Create(ctx, object)
		t.remember(object.GetUID(), t.script.Planted)
		return err
	}
	// One worker has a Secret of its own under the name of the one that travels.
	if err := create(t.Hub.Client, t.secret("the hub's", map[string]string{api.LabelPropagate: "true"})); err != nil {
		return err
	}
	if err := create(t.Workers()[t.seed%2].Client, t.secret("the worker's", nil)); err != nil {
		return err
	}
	for i, worker := range apart(t.Workers()) {
		if err := worker.InstallRuntime(ctx); err != nil {
			return err
		}
		otherHub, err := asHub(ctx, worker)
		if err != nil {
			return err
		}
		standalone := kit.Job(t.namespace, jobName(2*i), kit.Suspend(true))
		if err := insist(ctx, "planting a job", func(context.Context) error { return create(worker.Client, standalone) }); err != nil {
			return err
		}
		if err := create(worker.Client, t.suspendedJobSet(jobName(2*i+1))); err != nil {
			return err
		}
		theirs := kit.Job(t.namespace, "theirs-on-"+worker.Name)
		theirs.UID = "a-job-of-another-hub"
		theirs = jobsync.CopyOf(theirs, jobsync.Target{Hub: "another-hub", Attempt: 1})
		// Kueue refuses a job whose runtime it cannot find.
		theirs.Spec.RuntimeRef = standalone.Spec.RuntimeRef
		if err := create(otherHub, theirs); err != nil {
			return err
		}
	}
	return nil
}

// asHub returns a client with the identity that every hub has on a worker.
func asHub(ctx context.Context, worker *fleet.Cluster) (client.Client, error) {
	kubeconfig, err := worker.ServiceAccountKubeconfig(ctx, fleet.SystemNamespace, api.HubLinkName)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: worker.Client.Scheme(), Mapper: worker.Client.RESTMapper()})
}

func (t *trial) secret(value string, labels map[string]string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: secretName, Labels: labels},
		Data:       map[string][]byte{secretKey: []byte(value)},
	}
}

func (t *trial) suspendedJobSet(name string) *jobset.JobSet {
	pod := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "busybox"}}}}
	return &jobset.JobSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: name},
		Spec: jobset.JobSetSpec{Suspend: new(true), ReplicatedJobs: []jobset.ReplicatedJob{
			{Name: "theirs", Replicas: 1, Template: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: pod}}},
		}},
	}
}

// uproot removes the planted jobs once they are judged, so that they cost later seeds nothing.
func (t *trial) uproot(ctx context.Context) error {
	for _, worker := range apart(t.Workers()) {
		for _, kind := range []client.Object{&trainerv1.TrainJob{}, &jobset.JobSet{}} {
			if err := worker.Client.DeleteAllOf(ctx, kind, client.InNamespace(t.namespace)); err != nil {
				return err
			}
		}
	}
	return nil
}
