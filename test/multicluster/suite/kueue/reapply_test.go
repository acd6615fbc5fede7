package kueue_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/retry"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// manifest has what tools stumble on: quantities as numbers, an empty list, and a list that others add to.
const manifest = `
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: %s
  labels: {kueue.x-k8s.io/queue-name: %s}
  annotations: {trainyard.dev/cluster-selector: trainyard.dev/name=%s}
spec:
  %s
  runtimeRef: {name: torch-distributed}
  runtimePatches:
    - manager: example.com/me
      trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}}}}}}]}}}
  trainer:
    args: []
    resourcesPerNode: {limits: {%s}}
    env: [{name: FLEET_RUN_SECONDS, value: "3600"}]
`

// applyWith gives the hub a manifest, which is in a chart's folder, by one tool.
func applyWith(ctx context.Context, tool, chart string, again bool) {
	GinkgoHelper()
	args := map[string][]string{"apply": {"apply"}, "server-side": {"apply", "--server-side", "--force-conflicts"}, "replace": {"create"}}[tool]
	if tool == "replace" && again {
		args = []string{"replace"}
	}
	if tool != "helm" {
		// kubectl replace conflicts with any write between its read and its own.
		Expect(retry.OnError(retry.DefaultBackoff, func(err error) bool { return strings.Contains(err.Error(), "has been modified") }, func() error {
			_, err := hub.Kubectl(ctx, append(args, "-n", space.Name, "-f", filepath.Join(chart, "templates"))...)
			return err
		})).To(Succeed())
		return
	}
	helm, err := tools.Path(ctx, tools.Helm)
	Expect(err).NotTo(HaveOccurred())
	command := exec.CommandContext(ctx, helm, "upgrade", "--install", filepath.Base(chart), chart, "--force-conflicts", "-n", space.Name, "--kubeconfig", hub.Kubeconfig)
	command.Env = append(os.Environ(), "KUBECACHEDIR="+filepath.Join(filepath.Dir(chart), "cache"))
	out, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", out)
}

// reapplySpec applies a manifest again, by each tool, to a job in each state. Queue is that of the
// jobs that run, and queuedOn are the clusters whose Kueue they pass.
func reapplySpec(queue, worker string, queuedOn ...string) {
	It("is not changed by the same manifest again", func(ctx SpecContext) {
		dir, onHub := GinkgoT().TempDir(), slices.Contains(queuedOn, fleet.HubName)
		empty := "none-" + space.Name
		for _, name := range queuedOn {
			addQueue(ctx, running.Cluster(name), empty, 0, "default")
		}
		var cases []func()
		for _, tool := range []string{"apply", "server-side", "replace", "helm"} {
			for _, state := range []string{"waiting", "running", "suspended", "finished"} {
				name, queue, worker, suspend, resources := tool+"-"+state, queue, worker, "", "cpu: 0.5"
				switch {
				case state == "waiting" && len(queuedOn) > 0:
					queue, suspend, resources = empty, "suspend: false", "nvidia.com/gpu: 1"
				case state == "waiting":
					worker = "nowhere"
				case state == "running" && onHub:
					suspend = "suspend: true"
				}
				chart := filepath.Join(dir, name)
				Expect(os.CopyFS(chart, fstest.MapFS{
					"Chart.yaml":         {Data: []byte("{apiVersion: v2, name: job, version: 1.0.0}")},
					"templates/job.yaml": {Data: fmt.Appendf(nil, manifest, name, queue, worker, suspend, resources)},
				})).To(Succeed())
				cases = append(cases, func() {
					applyWith(ctx, tool, chart, false)
					before := bringTo(ctx, kit.Job(space.Name, name), state, onHub)
					applyWith(ctx, tool, chart, true)
					after := kit.Get[trainerv1.TrainJob](ctx, hub, before)
					Expect(after).To(And(HaveField("Generation", before.Generation), HaveField("Labels", before.Labels), HaveField("Annotations", before.Annotations)),
						"%s changed: %s", name, cmp.Diff(before, after))
				})
			}
		}
		kit.Together(cases...)
	})
}

// bringTo returns the job once it rests in a state, with something of someone else's added.
func bringTo(ctx context.Context, job *trainerv1.TrainJob, state string, queuedOnHub bool) *trainerv1.TrainJob {
	GinkgoHelper()
	if state == "waiting" {
		kit.Until(ctx, hub, job, func(g Gomega, job *trainerv1.TrainJob) {
			g.Expect(lifecycle.Current(job).Reason).To(HavePrefix("WaitingFor"))
		})
	} else {
		awaitRunning(ctx, job)
		// Under MultiKueue the pods can be ready before the hub's Kueue has made its two writes to start the job.
		kit.Until(ctx, hub, job, func(g Gomega, job *trainerv1.TrainJob) { g.Expect(lifecycle.IsSuspended(job)).To(BeFalse()) })
	}
	switch {
	case state == "finished":
		for _, worker := range running.Workers() {
			if len(kit.Pods(ctx, worker, job)) > 0 {
				finish(ctx, worker, job)
			}
		}
		kit.Await(ctx, hub, job, api.ConditionComplete, "")
	case state == "suspended" && queuedOnHub:
		setActive(ctx, hub, job, false)
		// Kueue's last write to an evicted job empties its patch.
		kit.Until(ctx, hub, job, func(g Gomega, job *trainerv1.TrainJob) {
			g.Expect(patches.Parts(job.Spec.RuntimePatches[patches.Index(job.Spec.RuntimePatches, patches.KueueManager)])).To(BeEmpty())
		})
	case state == "suspended":
		kit.Pause(ctx, running, job)
		kit.Edit(ctx, hub, job, func(job *trainerv1.TrainJob) {
			job.Spec.RuntimePatches = append(job.Spec.RuntimePatches, upstream.RuntimePatch{Manager: "example.com/site"})
		})
	}
	kit.Edit(ctx, hub, job, kit.Labelled("example.com/theirs", "true"))
	return kit.Get[trainerv1.TrainJob](ctx, hub, job)
}
