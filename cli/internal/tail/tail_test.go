package tail

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/synctest"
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
	var out bytes.Buffer
	g.Expect((&Printer{Out: &out}).copyLines("[a] ", strings.NewReader("\x1b[1mone\r\n\n"+long+"rest\nlast"))).To(Succeed())
	g.Expect(out.String()).To(Equal("[a] \x1b[1mone\r\n[a] \n[a] " + long + "\n[a] rest\n[a] last\n"))
}

func TestLogThatNeverEndsIsEndedOnceItsContainerHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, container := io.Pipe()
		stopped := make(chan struct{})
		go func() {
			// The bubble's clock is fake. Silence alone ends nothing, and nor does a stop.
			time.Sleep(time.Hour)
			close(stopped)
			time.Sleep(quietPeriod / 2)
			_, _ = io.WriteString(container, "last words")
		}()
		NewWithT(t).Expect(io.ReadAll(&untilQuiet{log: log, stopped: stopped})).To(BeEquivalentTo("last words"))
	})
}
