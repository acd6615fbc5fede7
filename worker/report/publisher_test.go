package report

import (
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/apiserver"
)

var server *apiserver.Server

func TestMain(m *testing.M) { apiserver.Main(m, &server, "worker") }

func TestTheHeartbeatDependsOnNeitherTheStoredReportNorTheRoom(t *testing.T) {
	g, report := NewWithT(t), &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}}
	beat := func(found *room) *yardv1.WorkerReportStatus {
		before, p := report.Status.HeartbeatTime, &Publisher{Client: server.Client, Live: server.Client, Interval: time.Second}
		p.room.Store(found)
		g.Expect(p.publish(t.Context(), true)).To(BeTrue())
		g.Expect(server.Client.Get(t.Context(), client.ObjectKeyFromObject(report), report)).To(Succeed())
		g.Expect(report.Status.HeartbeatTime.Time).NotTo(BeTemporally("==", before.Time))
		return &report.Status
	}
	beat(&room{})
	g.Expect(server.Client.Patch(t.Context(), report, client.RawPatch(types.MergePatchType, []byte(`{"status": {"heartbeatInterval": "soon"}}`)))).To(Succeed())
	g.Expect(report.Status.Omitted).To(ConsistOf(ContainSubstring(`status.heartbeatInterval is "soon"`)))
	g.Expect(beat(&room{}).Omitted).To(BeEmpty())

	// Past etcd's limit, its client's, and the API server's.
	for _, size := range []int{1800 << 10, 2500 << 10, 4 << 20} {
		g.Expect(beat(&room{Room: yardv1.Room{OmittedLabels: []string{strings.Repeat("x", size)}}}).Omitted).To(ConsistOf(ContainSubstring("all nodes")))
	}
	g.Expect(beat(&room{problem: errors.New("no cache")}).Stalled).To(Equal("no cache"))
}
