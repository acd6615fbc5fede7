//go:build e2e

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const trainerRelease, trainerNamespace = "kubeflow-trainer", "kubeflow-system"

// trainerChart returns Trainer's chart with JobSet as its subchart, as it is published.
func trainerChart(ctx context.Context) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(dir, os.DirFS(upstreamChart(ctx, tools.Trainer, "kubeflow-trainer")))).To(Succeed())
	Expect(os.CopyFS(filepath.Join(dir, "charts", "jobset"), os.DirFS(upstreamChart(ctx, tools.JobSet, "jobset")))).To(Succeed())
	// Helm wants every dependency present, even this one, which is off by default.
	Expect(os.CopyFS(filepath.Join(dir, "charts", "lws"), os.DirFS(testdata("lws")))).To(Succeed())
	return dir
}

func migrate(args ...string) (string, error) {
	return try(append([]string{"env", "HELM_KUBECONTEXT=" + west.context(), "hack/migrate-from-trainer.sh"}, args...)...)
}

// The steps of docs/migration.md.
var _ = Describe("A cluster that runs Kubeflow Trainer", Ordered, func() {
	var chart string
	var containers map[types.UID]string
	var jobSet jobset.JobSet
	var snapshot corev1.ConfigMap
	var legacy *trainerv1.TrainJob

	// startJob runs a job on west itself.
	startJob := func(ctx context.Context, name string) *trainerv1.TrainJob {
		GinkgoHelper()
		job := shellJob(name, west, untilFinished)
		job.Annotations = nil
		job.Spec.RuntimeRef.Name = "legacy"
		job.Spec.ActiveDeadlineSeconds = 7200
		Eventually(west.Create).WithArguments(ctx, job).Should(Succeed())
		Eventually(func() (_ map[types.UID]string, err error) {
			containers, err = west.containers(ctx, job)
			return containers, err
		}).Should(HaveLen(1))
		return job
	}
	installTrainer := func(flags ...string) {
		GinkgoHelper()
		west.helm(append([]string{"install", trainerRelease, chart, "-n", trainerNamespace, "--create-namespace",
			"--set", "image.registry=localhost,image.repository=trainer,image.tag=e2e"}, flags...)...)
	}

	BeforeAll(func(ctx SpecContext) {
		Expect(west.kubectl("get", "crds", "-o", "name")).To(BeEmpty(), "this needs a new cluster: run `make e2e-down`")
		west.loadArchive(upstreamImage(ctx, tools.Trainer))
		chart = trainerChart(ctx)
		installTrainer("-f", testdata("trainer-values.yaml"))
		west.ensureNamespace(ctx, team)
		Eventually(west.tryKubectl).WithArguments("apply", "-f", testdata("legacy-runtimes.yaml")).ShouldNot(BeEmpty())

		legacy = startJob(ctx, "legacy")
		Expect(west.Get(ctx, client.ObjectKeyFromObject(legacy), &jobSet)).To(Succeed())
		Expect(jobSet.Spec.TTLSecondsAfterFinished).NotTo(BeNil())
		Expect(west.Get(ctx, client.ObjectKey{Namespace: team, Name: "legacy-runtime-snapshot"}, &snapshot)).To(Succeed())
	})

	It("refuses the worker chart, and says why", func() {
		Expect(west.tryHelm("install", api.WorkerName, releaseChart("worker"), "-n", api.DefaultNamespace, "--take-ownership")).
			Error().To(MatchError(ContainSubstring("this one has Kubeflow Trainer")))
	})

	It("keeps Trainer until the runtimes have lost their lifecycle fields", func() {
		Expect(migrate("uninstall", trainerRelease, trainerNamespace, chart)).Error().To(MatchError(ContainSubstring("clean-runtimes")))
		Expect(migrate("clean-runtimes")).To(And(
			ContainSubstring("legacy: removed /spec/template/spec/ttlSecondsAfterFinished (was 86400)"),
			ContainSubstring("replicatedJobs/0/template/spec/ttlSecondsAfterFinished (was 86401)"),
			ContainSubstring("replicatedJobs/0/template/spec/activeDeadlineSeconds (was 86402)"),
			ContainSubstring("replicatedJobs/0/template/spec/template/spec/activeDeadlineSeconds (was 86403)"),
			ContainSubstring("team/local: removed /spec/template/spec/ttlSecondsAfterFinished (was 0)")))
	})

	It("keeps its running job when Trainer is uninstalled", func(ctx SpecContext) {
		Expect(migrate("uninstall", trainerRelease, trainerNamespace, chart)).Error().NotTo(HaveOccurred())
		Expect(west.kubectl("get", "deployments", "-n", trainerNamespace, "-o", "name")).To(BeEmpty())
		Expect(west.containers(ctx, legacy)).To(Equal(containers))
	})

	It("has the job adopted by the worker, untouched and with its clock", func(ctx SpecContext) {
		west.installJobSet(ctx)
		west.installWorker("--take-ownership", "--force-conflicts")

		west.expectState(ctx, legacy, api.ConditionRunning, api.ReasonPodsReady)
		Expect(legacy.Status.StartTime.Time).To(BeTemporally("~", legacy.CreationTimestamp.Time, time.Second))
		Expect(west.containers(ctx, legacy)).To(Equal(containers))
		var adopted jobset.JobSet
		Expect(west.Get(ctx, client.ObjectKeyFromObject(&jobSet), &adopted)).To(Succeed())
		Expect(adopted).To(And(HaveField("UID", jobSet.UID), HaveField("Generation", jobSet.Generation)))
		var kept corev1.ConfigMap
		Expect(west.Get(ctx, client.ObjectKeyFromObject(&snapshot), &kept)).To(Succeed())
		Expect(kept.Data).To(Equal(snapshot.Data))

		west.finish(ctx, legacy)
		west.expectState(ctx, legacy, api.ConditionComplete, "AllJobsCompleted")
	})

	It("joins the hub, and runs its job", func(ctx SpecContext) {
		west.join(ctx)
		GinkgoWriter.Print(hub.kubectl("trainyard", "clusters"))
		job := shellJob("visitor", west, "echo hello from west")
		submit(ctx, job)
		hub.expectState(ctx, job, api.ConditionComplete, "AllJobsCompleted")
		Expect(hub.kubectl("trainyard", "logs", "-n", team, job.Name)).To(Equal("hello from west\n"))

		Expect(hub.Delete(ctx, job)).To(Succeed())
	})

	It("shares an archive with east, which has all of a long log", archivesALongLog)

	It("leaves the hub", func() {
		hub.kubectl("trainyard", "leave", west.name)
		Eventually(hub.tryKubectl).WithArguments("get", "workerclusters", "-o", "name").ShouldNot(ContainSubstring(west.name))
	})

	It("goes back to Trainer with a job running", func(ctx SpecContext) {
		job := startJob(ctx, "returning")
		west.helm("uninstall", api.WorkerName, "-n", api.DefaultNamespace)
		installTrainer("--set", "jobset.install=false", "--take-ownership", "--force-conflicts")
		Expect(west.containers(ctx, job)).To(Equal(containers))

		west.finish(ctx, job)
		Eventually(func() ([]metav1.Condition, error) {
			err := west.Get(ctx, client.ObjectKeyFromObject(job), job)
			return job.Status.Conditions, err
		}).Should(ContainElement(And(HaveField("Type", api.ConditionComplete), HaveField("Status", metav1.ConditionTrue))))
	})
})
