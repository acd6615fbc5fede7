// Package recovery carries out a hub's Recovery: it takes over from earlier hubs, and lists the runs
// that have no job. What that means for each job is in hub/internal/protocol.
package recovery

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// State is the hub's Recovery, which is empty if it has none.
type State struct{ *yardv1.Recovery }

// Read returns the cached state. It must not be changed.
func Read(ctx context.Context, cached client.Reader) (State, error) {
	s := State{&yardv1.Recovery{}}
	return s, client.IgnoreNotFound(cached.Get(ctx, client.ObjectKey{Name: yardv1.RecoveryName}, s.Recovery, client.UnsafeDisableDeepCopy))
}

// Orders returns what holds for every job.
func (s State) Orders() protocol.Recovery {
	return protocol.Recovery{Paused: s.Spec.Paused || s.Spec.Restoring, Restoring: s.Spec.Restoring, Unanswered: s.Spec.Unanswered}
}

// On returns the earlier hubs that have been taken over on a cluster, and whether any has yet to be.
func (s State) On(cluster string) (takenOver []types.UID, takingOver bool) {
	if i := slices.IndexFunc(s.Status.Clusters, func(c yardv1.RecoveryCluster) bool { return c.Name == cluster }); i >= 0 {
		takenOver = s.Status.Clusters[i].TakenOver
	}
	return takenOver, slices.ContainsFunc(s.Spec.TakeOver, func(p yardv1.Predecessor) bool { return !slices.Contains(takenOver, p.Hub) })
}

func (s State) takesOver(hub types.UID) bool {
	return slices.ContainsFunc(s.Spec.TakeOver, func(p yardv1.Predecessor) bool { return p.Hub == hub })
}

// OnChange calls changed when Orders or On may give another answer.
func OnChange(ctx context.Context, cached cache.Cache, changed func()) error {
	var last string
	return watch.OnChange(ctx, cached, &yardv1.Recovery{}, func(*yardv1.Recovery) {
		s, _ := Read(ctx, cached)
		now := fmt.Sprint(s.Orders(), s.Spec.TakeOver)
		for _, cluster := range s.Status.Clusters {
			now += fmt.Sprint(cluster.Name, cluster.TakenOver)
		}
		if now != last {
			last = now
			changed()
		}
	})
}
