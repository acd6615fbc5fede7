package meter

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const page = `# TYPE apiserver_request_total counter
apiserver_request_total{code="201",dry_run="",group="",resource="events",subresource="",verb="POST"} 3
apiserver_request_total{code="201",dry_run="",group="events.k8s.io",resource="events",subresource="",verb="POST"} 4
apiserver_request_total{code="409",dry_run="",group="trainer.kubeflow.org",resource="trainjobs",subresource="status",verb="APPLY"} 2
apiserver_request_total{code="201",dry_run="All",group="kueue.x-k8s.io",resource="workloads",subresource="",verb="POST"} 1e+06
apiserver_request_total{code="200",dry_run="",group="",resource="pods",subresource="",verb="LIST"} 50
apiserver_request_total{code="201",dry_run="",group="authorization.k8s.io",resource="subjectaccessreviews",subresource="",verb="POST"} 9
apiserver_request_total_other{verb="POST"} 70
`

func TestWritesAreCountedByKind(t *testing.T) {
	g, writes := NewWithT(t), Writes{}
	g.Expect(writes.add("hub", []byte(page))).To(Succeed())
	g.Expect(writes.ByName()).To(Equal(map[string]int{
		"hub: POST events": 7, "hub: APPLY trainjobs/status (refused)": 2, "hub: POST workloads (dry run)": 1_000_000,
	}))
	g.Expect(writes.Total()).To(Equal(9))
	g.Expect(writes.Without("trainjobs").Total()).To(Equal(7))

	events := Write{Side: "hub", Resource: "events", Verb: "POST"}
	earlier := writes.Without()
	writes[events] += 5
	g.Expect(writes.Since(earlier)).To(Equal(Writes{events: 5}))
}

func TestMetricsWithoutTheCounterAreNotZeroWrites(t *testing.T) {
	NewWithT(t).Expect(Writes{}.add("hub", []byte("up 1\n"))).To(MatchError(ContainSubstring("no counter")))
}

func TestKueueCountsAmongTheControllers(t *testing.T) {
	var u Usage
	*u.share(fleet.Kueue, true) += 2
	*u.share(fleet.Controller, true) += 4
	*u.share(fleet.Kueue, false) += 8
	*u.share(fleet.APIServer, true) += 16
	*u.share(fleet.Etcd, false) += 32
	*u.share(fleet.ControllerManager, false) += 64
	NewWithT(t).Expect(u.PerJob(Usage{Hub: 2}, 2)).To(Equal(Usage{Hub: 2, Workers: 4, APIServers: 8, Etcd: 16, Other: 32}))
}

func TestMemoryIsReadInMebibytes(t *testing.T) {
	g := NewWithT(t)
	if _, err := os.Stat("/proc/self"); err != nil {
		g.Expect(ThisMachine()).Error().To(MatchError(ContainSubstring("needs Linux")))
		return
	}
	var r Reading
	g.Expect(r.addProcess(os.Getpid(), func(u *Usage) *float64 { return &u.Driver })).To(Succeed())
	g.Expect(r.Memory.Driver).To(And(BeNumerically(">", 1), BeNumerically("<", 1000), BeNumerically("<=", r.Peak.Driver)))
}
