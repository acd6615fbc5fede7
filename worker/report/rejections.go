package report

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	// A namespace avoids the cluster while nodes have rejected this many of its pods within the window.
	// A node that rejects pods looks empty, and so draws every new one.
	rejectionsToAvoid = 3
	rejectionWindow   = 5 * time.Minute
)

// rejections remembers the latest pods that nodes turned away, since those go with their jobs.
type rejections struct {
	mu          sync.Mutex
	byNamespace map[string][]rejection
}

type rejection struct {
	pod    types.UID
	at     time.Time
	reason string
}

func (r *rejections) see(pod *corev1.Pod) {
	if pod.Labels[jobset.JobSetUIDKey] == "" || !pods.Rejected(pod) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	latest := r.byNamespace[pod.Namespace]
	if slices.ContainsFunc(latest, func(known rejection) bool { return known.pod == pod.UID }) {
		return
	}
	if r.byNamespace == nil {
		r.byNamespace = map[string][]rejection{}
	}
	// The pod's own time keeps a restart from taking old rejections for new.
	at := ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp).Time
	latest = append(latest, rejection{pod.UID, at, text.Line(pod.Status.Reason, 64) + " on " + pod.Spec.NodeName})
	slices.SortStableFunc(latest, func(a, b rejection) int { return a.at.Compare(b.at) })
	r.byNamespace[pod.Namespace] = latest[max(0, len(latest)-rejectionsToAvoid):]
}

func (r *rejections) addTo(all policies, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for namespace, latest := range r.byNamespace {
		switch last := latest[len(latest)-1]; {
		case now.Sub(last.at) > rejectionWindow:
			delete(r.byNamespace, namespace)
		case len(latest) == rejectionsToAvoid && now.Sub(latest[0].at) <= rejectionWindow && all[namespace] != nil:
			all[namespace].Rejection = last.reason
		}
	}
}
