package kueue_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// runtimeLike returns the fleet's runtime as a TrainingRuntime of the spec's namespace.
func runtimeLike(ctx context.Context, name string) *trainerv1.TrainingRuntime {
	GinkgoHelper()
	stock := kit.Get[trainerv1.ClusterTrainingRuntime](ctx, hub, named("", fleet.RuntimeName))
	return &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: name}, Spec: stock.Spec}
}

// awaitKueueKnows waits until Kueue, which refuses a job until it has cached its runtime, accepts this one.
func awaitKueueKnows(ctx context.Context, cluster *fleet.Cluster, job *trainerv1.TrainJob) {
	GinkgoHelper()
	Eventually(func() error { return cluster.Client.Create(ctx, job.DeepCopy(), client.DryRunAll) }).Should(Succeed())
}
