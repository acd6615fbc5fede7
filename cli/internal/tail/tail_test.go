package tail

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

func pod(name, step string, index int) logsv1.Pod {
	return logsv1.Pod{Name: name, Step: step, Index: index, Containers: []logsv1.Container{{Name: "node", Started: true}, {Name: "idle"}}}
}

func TestSources(t *testing.T) {
	node0, node1, launcher := pod("node0", "node", 0), pod("node1", "node", 1), pod("launcher", "launcher", 0)
	dataset, model := pod("dataset", "dataset-initializer", 0), pod("model", "model-initializer", 0)
	dataset.Phase = corev1.PodFailed
	retry := pod("retry", "node", 0)
	retry.Created, retry.Containers[0].Restarts = metav1.NewTime(time.Now()), 1

	for name, c := range map[string]struct {
		options Options
		settle  bool
		pods    []logsv1.Pod
		want    string
	}{
		"node 0 by default":                  {pods: []logsv1.Pod{dataset, node0, node1}, want: "node0"},
		"the launcher before node 0":         {pods: []logsv1.Pod{node0, launcher}, want: "launcher"},
		"a trainer step of another name":     {pods: []logsv1.Pod{dataset, pod("custom", "workers", 0)}, want: "custom"},
		"the newest pod of a rank":           {pods: []logsv1.Pod{node0, retry}, want: "retry"},
		"no initializer while one may wait":  {pods: []logsv1.Pod{model, dataset}},
		"else the initializer that failed":   {settle: true, pods: []logsv1.Pod{model, dataset}, want: "dataset"},
		"a rank":                             {options: Options{Node: new(1)}, pods: []logsv1.Pod{launcher, node0, node1}, want: "node1"},
		"a missing rank is not another":      {options: Options{Node: new(2)}, settle: true, pods: []logsv1.Pod{node0, node1}},
		"a pod by name":                      {options: Options{LogOptions: logsv1.LogOptions{Pod: "model"}}, pods: []logsv1.Pod{model, node0}, want: "model"},
		"all":                                {options: Options{All: true}, pods: []logsv1.Pod{model, node0, retry}, want: "model node0 retry"},
		"previous, only where one restarted": {options: Options{All: true, LogOptions: logsv1.LogOptions{Previous: true}}, pods: []logsv1.Pod{node1, retry}, want: "retry"},
		"no container that has not started":  {options: Options{LogOptions: logsv1.LogOptions{Container: "idle"}}, pods: []logsv1.Pod{node0}},
	} {
		var got []string
		for _, from := range c.options.sources(c.options.choose(c.pods, c.settle)) {
			got = append(got, from.pod)
		}
		NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(c.want), name)
	}
}

func TestSharedOutputHasWholeLinesWithTheirBytesUnchanged(t *testing.T) {
	g := NewWithT(t)
	long := strings.Repeat("x", maxLine)
	var printed bytes.Buffer
	out := &output{Printer: &Printer{Out: &printed, Options: Options{All: true}}, pod: "a"}
	for _, piece := range []string{"\x1b[1mo", "ne\r\n", "\n", long, "rest\n", "last"} {
		g.Expect(out.Text(time.Time{}, []byte(piece), false)).To(Succeed())
	}
	g.Expect(out.flush()).To(Succeed())
	g.Expect(printed.String()).To(Equal("[a] \x1b[1mone\r\n[a] \n[a] " + long + "\n[a] rest\n[a] last\n"))
}

func TestAnArchiveAddsTheEarlierRunsOfARank(t *testing.T) {
	at := func(p logsv1.Pod, second int64, restarts ...int32) logsv1.Pod {
		p.Created, p.Containers = metav1.Unix(second, 0), nil
		for _, n := range restarts {
			p.Containers = append(p.Containers, logsv1.Container{Name: "node", Started: true, Restarts: n})
		}
		return p
	}
	a := attempt{
		archived: []logsv1.Pod{at(pod("old", "node", 0), 1, 0), at(pod("peer", "node", 1), 1, 0), at(pod("new", "node", 0), 2, 0)},
		live:     []logsv1.Pod{at(pod("new", "node", 0), 2, 1)},
	}
	for want, o := range map[string]Options{
		"old0 new0 new1 ":       {},
		"peer0 ":                {Node: new(1)},
		"peer0 old0 new0 new1 ": {All: true},
		"new1 ":                 {LogOptions: logsv1.LogOptions{TailLines: new(int64(5))}},
		"new0 ":                 {LogOptions: logsv1.LogOptions{Previous: true}},
		"old0 ":                 {LogOptions: logsv1.LogOptions{Pod: "old"}},
	} {
		got := ""
		for _, from := range a.sources(o, o.choose(a.pods(), true)) {
			got += fmt.Sprint(from.pod, from.restarts, " ")
		}
		NewWithT(t).Expect(got).To(Equal(want))
	}
}

func TestPodsOfOneSecondAreAllPrinted(t *testing.T) {
	a := attempt{archived: []logsv1.Pod{pod("a", "node", 0), pod("b", "node", 0), pod("c", "node", 0)}, live: []logsv1.Pod{pod("a", "node", 0)}}
	NewWithT(t).Expect(a.sources(Options{}, Options{}.choose(a.pods(), true))).To(Equal([]source{
		{pod: "b", container: "node"}, {pod: "c", container: "node"}, {pod: "a", container: "node"},
	}))
}
