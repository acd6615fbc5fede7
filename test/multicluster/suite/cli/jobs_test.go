package cli_test

import (
	"context"
	"strconv"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const simulatedLog = fleet.SimulatedLog + "\n"

type jobOption func(*trainerv1.TrainJob)

// submit makes a job of two pods that run for an hour, and deletes it after the spec.
func submit(ctx context.Context, name string, options ...jobOption) *trainerv1.TrainJob {
	GinkgoHelper()
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: team, Name: name}}
	job.Spec.RuntimeRef.Name = fleet.RuntimeName
	job.Spec.Trainer = &upstream.Trainer{NumNodes: new(int32(2))}
	for _, option := range options {
		option(job)
	}
	if len(job.Spec.Trainer.Env) == 0 {
		ends(3600, 0)(job)
	}
	// Kueue refuses a job until its cache has the runtime.
	Eventually(func() error { return hub.Client.Create(ctx, job) }).Should(Succeed())
	DeferCleanup(func(ctx SpecContext) { Expect(client.IgnoreNotFound(hub.Client.Delete(ctx, job))).To(Succeed()) })
	return job
}

func ends(seconds, code int) jobOption {
	return func(job *trainerv1.TrainJob) {
		job.Spec.Trainer.Env = []corev1.EnvVar{
			{Name: fleet.EnvRunSeconds, Value: strconv.Itoa(seconds)}, {Name: fleet.EnvExitCode, Value: strconv.Itoa(code)},
		}
	}
}

func annotated(key, value string) jobOption {
	return func(job *trainerv1.TrainJob) { metav1.SetMetaDataAnnotation(&job.ObjectMeta, key, value) }
}

func on(cluster string) jobOption {
	return annotated(api.AnnotationClusterSelector, api.LabelClusterName+"="+cluster)
}

func gpus(perNode string) jobOption {
	return func(job *trainerv1.TrainJob) {
		job.Spec.Trainer.ResourcesPerNode = &corev1.ResourceRequirements{Limits: corev1.ResourceList{fleet.GPU: resource.MustParse(perNode)}}
	}
}

func suspended(job *trainerv1.TrainJob) { job.Spec.Suspend = new(true) }

func collectedAtOnce(job *trainerv1.TrainJob) { job.Spec.TTLSecondsAfterFinished = new(int32(0)) }

// withDefaults gives the job a runtime of its own, with a deadline of 2h and a TTL of 1h.
func withDefaults(ctx context.Context) jobOption {
	return func(job *trainerv1.TrainJob) {
		var stock trainerv1.ClusterTrainingRuntime
		Expect(hub.Client.Get(ctx, client.ObjectKey{Name: fleet.RuntimeName}, &stock)).To(Succeed())
		runtime := &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Namespace: team, Name: job.Name}, Spec: stock.Spec}
		runtime.Spec.RunPolicy = &trainerv1.RunPolicy{ActiveDeadlineSeconds: new(int64(7200)), TTLSecondsAfterFinished: new(int32(3600))}
		Expect(hub.Client.Create(ctx, runtime)).To(Succeed())
		job.Spec.RuntimeRef = upstream.RuntimeRef{Name: runtime.Name, Kind: new(trainerv1.TrainingRuntimeKind)}
	}
}

// latest reads the job again, into job.
func latest(ctx context.Context, job *trainerv1.TrainJob) *trainerv1.TrainJob {
	GinkgoHelper()
	var fresh trainerv1.TrainJob
	Expect(hub.Client.Get(ctx, client.ObjectKeyFromObject(job), &fresh)).To(Succeed())
	*job = fresh
	return job
}

func awaitState(ctx context.Context, state string, jobs ...*trainerv1.TrainJob) {
	GinkgoHelper()
	for _, job := range jobs {
		Eventually(func() lifecycle.State { return lifecycle.Current(latest(ctx, job)) }).Should(HaveField("Type", state), job.Name)
	}
}

func awaitGone(ctx context.Context, object client.Object) {
	GinkgoHelper()
	Eventually(func() error { return hub.Client.Get(ctx, client.ObjectKeyFromObject(object), object) }).Should(Satisfy(apierrors.IsNotFound))
}
