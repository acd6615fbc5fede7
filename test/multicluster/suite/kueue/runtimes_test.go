package kueue_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// awaitKueueKnows waits until Kueue, which refuses a job until it has cached its runtime, accepts this one.
func awaitKueueKnows(ctx context.Context, cluster *fleet.Cluster, job *trainerv1.TrainJob) {
	GinkgoHelper()
	Eventually(func() error { return cluster.Client.Create(ctx, job.DeepCopy(), client.DryRunAll) }).Should(Succeed())
}
