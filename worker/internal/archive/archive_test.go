package archive

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/logarchive"
	"github.com/trainyard-dev/trainyard/internal/logstream"
	"github.com/trainyard-dev/trainyard/test/bucket"
)

// rig is one pod, on a node that ends every stream at the end of its file.
type rig struct {
	*WithT
	t      *testing.T
	bucket *bucket.Bucket
	job    *trainerv1.TrainJob
	limit  int64
	url    string

	mu  sync.Mutex
	pod corev1.Pod
	// file is what the node has, and all is what the container has written.
	file, all string
	lines     int
}

func newRig(t *testing.T) *rig {
	r := &rig{WithT: NewWithT(t), t: t, bucket: bucket.New(t), limit: 1 << 30}
	r.SetDefaultEventuallyTimeout(time.Minute)
	r.job = &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "job", UID: "copy", Labels: map[string]string{api.LabelHub: "hub"}}}
	r.pod = corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "pod", UID: "pod", CreationTimestamp: metav1.Unix(1, 0), Labels: map[string]string{jobset.JobSetUIDKey: "set"}},
		Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "node", ContainerID: "id", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}},
	}
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		answer, _ := json.Marshal(&r.pod)
		if w.Header().Set("Content-Type", "application/json"); strings.HasSuffix(request.URL.Path, "/log") {
			answer = []byte(r.file)
		}
		r.mu.Unlock()
		_, _ = w.Write(answer)
	}))
	t.Cleanup(node.Close)
	r.url = node.URL
	return r
}

func (r *rig) write(lines int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text []byte
	for range lines {
		r.lines++
		text = logstream.AppendText(text, time.Unix(int64(r.lines/3), 0).UTC(), fmt.Appendf(nil, "line %d\n", r.lines), true)
	}
	r.file, r.all = r.file+string(text), r.all+string(text)
}

func (r *rig) pods() []corev1.Pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return []corev1.Pod{*r.pod.DeepCopy()}
}

// lead starts a leader, which knows the pod from the start if it inherits it.
func (r *rig) lead(inherits bool) (_ *Archiver, kill func()) {
	ctx, kill := context.WithCancel(r.t.Context())
	a := &Archiver{Client: fake.NewClientBuilder().Build(), Store: r.bucket.Store, MaxJobBytes: r.limit}
	a.init(corev1client.NewForConfigOrDie(&rest.Config{Host: r.url, QPS: -1}), "cluster")
	a.interval = 20 * time.Millisecond
	add := func() { r.Expect(a.Client.(client.Client).Create(ctx, &r.pods()[0])).To(Succeed()) }
	if inherits {
		add()
	}
	go func() { _ = a.Start(ctx) }()
	if <-a.started; !inherits {
		add()
	}
	a.see(ctx, r.job, &r.pods()[0])
	return a, kill
}

func (r *rig) exit(a *Archiver) {
	r.mu.Lock()
	r.pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}
	r.mu.Unlock()
	r.Eventually(a.Awaits).WithArguments(r.t.Context(), r.job, r.pods()).Should(BeFalse())
}

const folder = "logs/v1/cluster/team/job/copy/"

func (r *rig) read(tail *int64) (string, error) {
	var text strings.Builder
	logs, err := logarchive.List(r.t.Context(), r.bucket.Store, folder)
	if err == nil && len(logs) == 1 {
		if err = logs[0].Copy(r.t.Context(), r.bucket.Store, folder, tail, &text); logs[0].Ended {
			_, _ = io.WriteString(&text, "END")
		}
	}
	return text.String(), err
}

func (r *rig) expect(want string) {
	r.t.Helper()
	r.Eventually(func() bool {
		got, _ := r.read(nil)
		return got == want
	}).Should(BeTrue())
}

func TestALogSurvivesRestartsAndAnOutage(t *testing.T) {
	r := newRig(t)
	r.write(10)
	_, kill := r.lead(false)
	r.expect(r.all)
	r.write(10)
	r.expect(r.all)
	r.Expect(logarchive.List(t.Context(), r.bucket.Store, folder)).To(ConsistOf(HaveField("Chunks", HaveLen(1))), "a slow log grows in place")
	kill()

	r.write(20_000)
	r.bucket.Down.Store(true)
	a, _ := r.lead(true)
	r.Eventually(r.bucket.Refused.Load).Should(BeNumerically(">", 1))
	r.Expect(a.health.lag()).To(BeNumerically(">", 0))
	r.bucket.Down.Store(false)
	r.exit(a)
	r.expect(r.all + "END")
	r.Eventually(a.health.lag).Should(BeZero())

	lines := strings.SplitAfter(r.all, "\n")
	for _, tail := range []int64{0, 1, 7000, 30_000} {
		got, err := r.read(&tail)
		r.Expect(got, err).To(Equal(strings.Join(lines[max(len(lines)-1-int(tail), 0):], "")+"END"), "tail %d", tail)
	}

	puts := r.bucket.Puts.Load()
	a, _ = r.lead(true)
	r.exit(a)
	r.Expect(r.bucket.Puts.Load()).To(Equal(puts), "a log that has its end is left alone")
}

func TestAJobEndsWhileTheBucketIsDown(t *testing.T) {
	r := newRig(t)
	r.bucket.Down.Store(true)
	r.write(20_000)
	a, _ := r.lead(false)
	r.exit(a)
	r.Eventually(func() bool { return a.see(t.Context(), r.job, &r.pods()[0]) }).Should(BeFalse(), "it reads without the bucket")
	r.mu.Lock()
	r.file = ""
	r.mu.Unlock()
	r.bucket.Down.Store(false)
	r.expect(r.all + "END")
}

func TestGapsAreRecorded(t *testing.T) {
	r := newRig(t)
	r.limit = 512 << 10
	r.write(3)
	_, kill := r.lead(false)
	before := r.all
	r.expect(before)
	kill()
	r.write(30)
	r.mu.Lock()
	r.file = ""
	r.mu.Unlock()
	r.write(20_000)
	r.lead(true)
	r.Eventually(r.read).WithArguments(new(int64(1))).Should(Equal("! the job's logs have reached the limit of 512KiB, so the rest is not archived\nEND"))
	got, err := r.read(nil)
	r.Expect(got[:len(before)+200], err).To(HavePrefix(before + logstream.GapLine(logstream.Rotated) + r.file[:40]))

	r.Expect(r.bucket.Delete(t.Context(), folder+"1__0_0_pod/node/0/000000000000000.gz")).To(Succeed())
	got, err = r.read(nil)
	r.Expect(got[:100], err).To(HavePrefix("! the bucket no longer has this part"))
}
