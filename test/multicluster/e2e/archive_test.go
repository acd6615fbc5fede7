//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// chatty writes 12 MiB of numbered lines, which a kubelet rotates, and then one a second until it is stopped.
const chatty = `n=0
trap 'echo "last $n"; exit 143' TERM
until [ -e /finish ]; do
  count=1; [ $n -ge 49152 ] || count=4096
  awk -v n=$n -v count=$count 'BEGIN { while (count--) printf "%09d %0245d\n", ++n, 0 }'
  n=$((n + count)); sleep 1
done
echo "last $n"`

const burstLines = 49152

// useArchive follows docs/archive.md, with a server that only kind's network can reach.
func useArchive(ctx context.Context) *fleet.Archive {
	GinkgoHelper()
	gateways := run("docker", "network", "inspect", "kind", "--format", "{{range .IPAM.Config}}{{.Gateway}} {{end}}")
	archive, err := fleet.NewArchive(ctx, GinkgoT().TempDir(), regexp.MustCompile(`\d+(\.\d+){3}`).FindString(gateways))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(archive.Close)
	workers := map[string]types.UID{}
	for _, c := range []*cluster{east, west} {
		workers[c.name] = types.UID(c.kubectl("get", "namespace", "kube-system", "-o", "jsonpath={.metadata.uid}"))
	}
	Expect(archive.Admit(workers)).To(Succeed())
	Expect(archive.Start(ctx)).To(Succeed())
	for _, c := range []*cluster{hub, east, west} {
		keys, err := archive.Keys(c.name)
		Expect(err).NotTo(HaveOccurred())
		c.kubectl("delete", "secret", "-n", api.DefaultNamespace, "trainyard-archive", "--ignore-not-found")
		c.kubectl("create", "secret", "generic", "-n", api.DefaultNamespace, "trainyard-archive", "--from-file", keys)
	}
	values := fmt.Sprintf("--set=archive.endpoint=%s,archive.bucket=%s,archive.credentialsSecret=trainyard-archive", archive.Endpoint, fleet.ArchiveBucket)
	kit.Together(func() { installHub(values) }, func() { east.installWorker(values) }, func() { west.installWorker(values) })
	DeferCleanup(func() {
		kit.Together(func() { installHub("--reset-values") }, func() { east.installWorker("--reset-values") })
	})
	return archive
}

// archivesALongLog needs both workers in the fleet.
func archivesALongLog(ctx SpecContext) {
	archive, member := useArchive(ctx), newUser(ctx, team, "edit")
	job := shellJob("chatty", east, chatty)
	job.Annotations = map[string]string{api.AnnotationClusterPreference: api.LabelClusterName + "=" + east.name}
	job.Spec.TTLSecondsAfterFinished = new(int32(0))
	submit(ctx, job)
	var pod corev1.Pod
	// afterBurst waits until the node has rotated the log, and returns the first line that it still has.
	afterBurst := func(c *cluster) (first float64) {
		GinkgoHelper()
		Eventually(func(g Gomega) {
			g.Expect(c.pods(ctx, job)).To(ContainElement(And(HaveField("DeletionTimestamp", BeNil()), HaveField("Status.Phase", corev1.PodRunning)), &pod))
			for _, flag := range []string{"--tail=1", "--limit-bytes=9"} {
				out, err := c.tryKubectl("logs", "-n", team, pod.Name, flag)
				g.Expect(out, err).To(MatchRegexp(`^\d{9}`))
				first = number(out[:9])
				g.Expect(first > burstLines || flag != "--tail=1" && first > 1).To(BeTrue())
			}
		}).Should(Succeed())
		return first
	}

	By("killing the S3 server while the first pod writes")
	hub.expectState(ctx, job, api.ConditionRunning, api.ReasonPodsReady)
	archive.Stop()
	afterBurst(east)
	run("kubectl", "trainyard", member, "suspend", job.Name)
	Eventually(east.pods).WithArguments(ctx, job).Should(BeEmpty())
	Expect(archive.Start(ctx)).To(Succeed())
	run("kubectl", "trainyard", member, "resume", job.Name)

	By("killing the worker's leader while the second writes, once the node has the last line that is archived")
	first := afterBurst(east)
	Eventually(func(g Gomega) {
		line, err := try("kubectl", "get", member, "--raw", logsv1.Path(team, job.Name, logsv1.SubresourceLog)+"?attempt=1&tailLines=1&pod="+pod.Name)
		g.Expect(strings.Fields(line), err).To(HaveLen(3))
		g.Expect(number(strings.Fields(line)[1])).To(BeNumerically(">", max(first, burstLines)))
	}).Should(Succeed())
	leader, err := east.leader(ctx, api.WorkerName)
	Expect(err).NotTo(HaveOccurred())
	east.kubectl("delete", "pod", "-n", api.DefaultNamespace, leader, "--grace-period=0", "--force")

	By("moving and collecting the job")
	run("kubectl", "trainyard", member, "move", job.Name, "--to", west.name)
	afterBurst(west)
	west.finish(ctx, job)
	Eventually(hub.tryKubectl).WithArguments("get", "trainjobs", "-n", team, "-o", "name").ShouldNot(ContainSubstring(job.Name))
	Eventually(west.pods).WithArguments(ctx, job).Should(BeEmpty())

	log, next, pods := run("kubectl", "trainyard", member, "logs", job.Name, "--attempt", "all"), 1, 0
	for line := range strings.Lines(log) {
		if line == fmt.Sprintf("last %d\n", next-1) && next > burstLines {
			next, pods = 1, pods+1
		} else if want := fmt.Sprintf("%09d %0245d\n", next, 0); line != want {
			Fail(fmt.Sprintf("line %d of pod %d is %.40q", next, pods+1, line))
		} else {
			next++
		}
	}
	Expect([]int{pods, next}).To(Equal([]int{3, 1}))
	GinkgoWriter.Printf("%.1f MiB read back\n%s", float64(len(log))/(1<<20), run("kubectl", "trainyard", member, "history"))
}
