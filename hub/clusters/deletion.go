package clusters

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// forceGrace covers a pod's default grace period. A job that is seen to stop need not wait out the fence.
const forceGrace = 45 * time.Second

// obstacleToDeletion returns nil once a cluster may go, given this hub's copies there and its
// unfinished jobs. The dispatcher removes the copies on a cluster that is forced.
func obstacleToDeletion(m *Member, copies []metav1.PartialObjectMetadata, jobs int, forcedFor time.Duration) *Finding {
	var names []string
	for i := range copies {
		// Force does not wait for copies that are on their way out, or that the hub may no longer delete.
		item := &copies[i]
		if !m.Forced() || item.DeletionTimestamp == nil && (m.Report == nil || slices.Contains(m.Report.Namespaces, item.Namespace)) {
			names = append(names, item.Namespace+"/"+item.Name)
		}
	}
	force := fmt.Sprintf("to give them up, run kubectl trainyard leave %s --force", m.Name())
	switch {
	case m.Object.Status.Identity == "", m.Connection == nil && m.Forced() && m.Health.Reason != api.ReasonConnecting:
		return nil
	case m.Connection == nil:
		return &Finding{api.ReasonUnreachable, "the worker cannot be asked whether it still holds jobs of this hub; " + force}
	case len(names) > 0:
		return &Finding{api.ReasonCopiesRemain, fmt.Sprintf("the worker still holds %s of this hub (%s), which go when the jobs are deleted; %s",
			text.Count(len(names), "job"), text.Line(text.List(names, 5), 700), force)}
	case jobs > 0 && !m.Forced():
		return &Finding{api.ReasonCopiesRemain, fmt.Sprintf("waiting for %s to leave; %s", text.Count(jobs, "job"), force)}
	case jobs > 0 && forcedFor < forceGrace:
		return &Finding{api.ReasonCopiesRemain, fmt.Sprintf("waiting up to %s for the pods of %s to stop", forceGrace, text.Count(jobs, "job"))}
	}
	return nil
}
