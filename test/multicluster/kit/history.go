package kit

import (
	"context"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// Change is one event of a watch.
type Change[T client.Object] struct {
	Cluster string
	Type    watch.EventType
	Object  T
	// Seen is when the test received it.
	Seen time.Time
}

// History is every version of some objects, including those that polling would miss.
type History[T client.Object] struct {
	mu      sync.Mutex
	changes []Change[T]
}

// Record watches a namespace in some clusters until the spec ends. List is an empty list of T.
func Record[T client.Object](list client.ObjectList, namespace string, clusters ...*fleet.Cluster) *History[T] {
	GinkgoHelper()
	history := &History[T]{}
	ctx, cancel := context.WithCancel(context.Background())
	DeferCleanup(cancel)
	for _, cluster := range clusters {
		// From the watch cache, which need not wait for a write to learn that it is up to date.
		watcher, err := cluster.Client.Watch(ctx, list, &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		Expect(err).NotTo(HaveOccurred())
		go func() {
			for event := range watcher.ResultChan() {
				if object, ok := event.Object.(T); ok {
					history.mu.Lock()
					history.changes = append(history.changes, Change[T]{cluster.Name, event.Type, object, time.Now()})
					history.mu.Unlock()
				}
			}
		}()
	}
	return history
}

// Changes returns the events so far, in the order they arrived.
func (h *History[T]) Changes() []Change[T] {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.changes)
}

// UIDs returns each object that has existed under a name, or with "" under any.
func (h *History[T]) UIDs(name string) (uids []types.UID) {
	for _, change := range h.Changes() {
		if (name == "" || change.Object.GetName() == name) && !slices.Contains(uids, change.Object.GetUID()) {
			uids = append(uids, change.Object.GetUID())
		}
	}
	return uids
}

// ExpectNoOverlap checks that a job has had pods of two JobSets, and that each pod of the first had
// ended before any of the second existed.
func ExpectNoOverlap(pods *History[*corev1.Pod], job string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		live, jobSets := map[types.UID]string{}, map[string]bool{}
		for _, change := range pods.Changes() {
			pod := change.Object
			if pod.Labels[jobset.JobSetNameKey] != job {
				continue
			}
			delete(live, pod.UID)
			if change.Type != watch.Deleted && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded {
				live[pod.UID], jobSets[pod.Labels[jobset.JobSetUIDKey]] = pod.Labels[jobset.JobSetUIDKey], true
				Expect(live).To(HaveEach(live[pod.UID]), "pod %s on %s runs beside those of another attempt", pod.Name, change.Cluster)
			}
		}
		g.Expect(jobSets).To(HaveLen(2))
	}).Should(Succeed())
}
