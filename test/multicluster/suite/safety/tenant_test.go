package safety_test

import (
	"fmt"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func tenantSpecs() {
	It("refuses each way past admission", func(ctx SpecContext) {
		s := kit.NewSpace(ctx, running, kit.Suspend(true))
		kit.Create(ctx, hub, &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "tenant"},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "admin"}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "tenant"}},
		})
		s.Submit(ctx, "bare", func(job *trainerv1.TrainJob) { job.Spec.Trainer = nil })
		s.Submit(ctx, "whole")
		kit.Create(ctx, hub, s.NewRuntime(ctx, "own"))
		const container = "/spec/template/spec/replicatedJobs/0/template/spec/template/spec/containers/0"
		for _, c := range []struct{ object, op, path, value, want string }{
			{"trainjob/bare", "add", "/spec/trainer", `{"numNodes": 7}`, "cannot be added or removed"},
			{"trainjob/bare", "add", "/spec/initializer", `{}`, "cannot be added or removed"},
			{"trainjob/whole", "remove", "/spec/trainer", `null`, "cannot be added or removed"},
			{"trainjob/whole", "remove", "/spec", `null`, "cannot be added or removed"},
			{"trainjob/bare", "add", "/spec/trainer", `{"resourcesPerNode": {"requests": {"cpu": "1e1.5"}}}`, "requests.cpu"},
			{"trainjob/bare", "add", "/spec/trainer", `{"resourcesPerNode": {"requests": {"cpu": "1e999999999"}}}`, "requests.cpu"},
			{"trainjob/whole", "add", "/spec/ttlSecondsAfterFinished", `3000000000`, "ttlSecondsAfterFinished"},
			{"trainjob/whole", "add", "/metadata/labels", `{"kueue.x-k8s.io/multikueue-origin": "x"}`, "marks the copy"},
			{"trainingruntime/own", "add", container + "/resources", `{"limits": {"cpu": "1e-999999999"}}`, "limits.cpu"},
			{"trainingruntime/own", "add", container + "/livenessProbe", `{"tcpSocket": {"port": 3000000000}}`, "tcpSocket.port"},
		} {
			Expect(refused(ctx, hub, "patch", c.object, "-n", s.Name, "--as=tenant", "--type=json", "-p",
				fmt.Sprintf(`[{"op": %q, "path": %q, "value": %s}]`, c.op, c.path, c.value))).To(ContainSubstring(c.want))
		}

		exempt := s.NewRuntime(ctx, "exempt")
		exempt.Labels, exempt.Annotations = map[string]string{"trainer.kubeflow.org/webhook-validation": "disabled"}, map[string]string{api.AnnotationReschedule: "maybe"}
		Expect(hub.Client.Create(ctx, exempt)).To(MatchError(ContainSubstring(api.AnnotationReschedule)))
	})

	It("gives each bad object that is stored a reason, and serves the others, also after a restart", func(ctx SpecContext) {
		hostile, s := kit.NewSpace(ctx, running), kit.NewSpace(ctx, running)
		for _, cluster := range []*fleet.Cluster{hub, east} {
			for _, name := range []string{"trainer.kubeflow.org", api.HubName, api.WorkerName} {
				kit.Create(ctx, cluster, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: hostile.Name, Name: name}, Spec: coordinationv1.LeaseSpec{
					HolderIdentity: new("tenant"), LeaseDurationSeconds: new(int32(1 << 20)), RenewTime: new(metav1.NowMicro()),
				}})
			}
			kit.Create(ctx, cluster, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: hostile.Name, Name: api.HubName}})
			runtime := kit.Create(ctx, cluster, hostile.NewRuntime(ctx, "own"))
			var jobs []*trainerv1.TrainJob
			amounts := []string{"1e1.5", "1e999999999", "1e-999999999"}
			for i := range amounts {
				jobs = append(jobs, kit.Create(ctx, cluster, kit.Job(hostile.Name, fmt.Sprint("bad-", i), kit.CPUs("7531m"), kit.Runtime(trainerv1.TrainingRuntimeKind, "later"))))
			}
			later := hostile.NewRuntime(ctx, "later")
			for i, amount := range amounts {
				Expect(cluster.Corrupt(ctx, "trainjobs", jobs[i], "7531m", amount)).To(Succeed())
			}
			Expect(cluster.Corrupt(ctx, "trainingruntimes", runtime, `"numNodes":1`, `"numNodes":3000000000`)).To(Succeed())
			Expect(cluster.Controller().Restart(ctx)).To(Succeed())
			kit.Create(ctx, cluster, later)
			for i, amount := range amounts {
				kit.Await(ctx, cluster, jobs[i], api.ConditionFailed, api.ReasonResourcesCreationFailed, "resourcesPerNode.requests.cpu", amount)
			}
			user := kit.Create(ctx, cluster, kit.Job(hostile.Name, "user", kit.Runtime(trainerv1.TrainingRuntimeKind, "own")))
			kit.Await(ctx, cluster, user, api.ConditionPending, api.ReasonMissingDependency, "spec.mlPolicy.numNodes is 3000000000")
		}
		kit.Await(ctx, hub, hostile.Submit(ctx, "huge", kit.CPUs("9e99")), api.ConditionPending, api.ReasonWaitingForCluster, "too small")

		kit.Await(ctx, hub, s.Submit(ctx, "other", kit.On("east"), kit.RunFor(0.1)), api.ConditionComplete, "")
		Expect(trainyard(ctx, hub, "describe", "bad-0", "-n", hostile.Name)).To(ContainSubstring("1e1.5"))
		Expect(trainyard(ctx, hub, "drain", "east", "--dry-run")).To(ContainSubstring("1 finished job"))
		Expect(trainyard(ctx, hub, "watch", "-n", hostile.Name, "--timeout=3s")).To(And(ContainSubstring("bad-2"), ContainSubstring("huge")))
		Expect(trainyard(ctx, hub, "backup", filepath.Join(GinkgoT().TempDir(), "backup"), "--include-credentials")).
			To(And(ContainSubstring("Left out TrainJob "+hostile.Name+"/bad-1"), ContainSubstring("Wrote 3 jobs")))
	})
}
