package recovery

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// leastLapse outlasts a change of leader, in which a living hub renews no Lease.
const leastLapse = 20 * time.Second

type leaseKey struct {
	cluster string
	hub     types.UID
}

// sighting is what this process has seen of an earlier hub's Lease.
type sighting struct {
	// renewed is the first renewal seen. Another one proves that the hub lives.
	renewed time.Time
	// marked is when the Lease was first seen superseded.
	marked time.Time
}

// lapsed tells whether a hub has stopped echoing the worker's heartbeats. Both times are the worker's.
func lapsed(lease *coordinationv1.Lease, report *yardv1.WorkerReportStatus) bool {
	return lease.Spec.RenewTime == nil ||
		report != nil && report.HeartbeatTime.Sub(lease.Spec.RenewTime.Time) > max(4*report.HeartbeatInterval.Duration, leastLapse)
}

// takeOver supersedes each predecessor on the workers that answer, and returns how each stands.
func (c *Controller) takeOver(ctx context.Context, s State, members []*clusters.Member, now time.Time) []yardv1.RecoveryCluster {
	found := make([]yardv1.RecoveryCluster, len(members))
	for i, m := range members {
		takenOver, _ := s.On(m.Name())
		if found[i] = (yardv1.RecoveryCluster{Name: m.Name(), TakenOver: slices.Clone(takenOver)}); m.Connection == nil {
			found[i].Message = m.Health.Message
		}
	}
	maps.DeleteFunc(c.seen, func(key leaseKey, _ sighting) bool { return !s.takesOver(key.hub) })
	for _, predecessor := range s.Spec.TakeOver {
		// A hub that lives on one worker is taken over on none, so all are read first.
		leases, mayLive := make([]*coordinationv1.Lease, len(members)), false
		for i, m := range members {
			if !slices.Contains(found[i].TakenOver, predecessor.Hub) {
				var may bool
				leases[i], may = c.look(ctx, s, m, predecessor, &found[i])
				mayLive = mayLive || may
			}
		}
		for i, lease := range leases {
			switch {
			case lease == nil:
			case mayLive && !predecessor.Force:
				found[i].Message = cmp.Or(found[i].Message, fmt.Sprintf("waiting to see whether hub %s is alive", predecessor.Hub))
			default:
				c.supersede(ctx, members[i], predecessor, lease, &found[i], now)
			}
		}
	}
	for i := range found {
		found[i].Answered = members[i].Connection != nil && found[i].Message == ""
		found[i].Pending = !found[i].Answered && (members[i].Connection != nil || members[i].NotReady() == api.ReasonConnecting)
	}
	return found
}

// look returns a predecessor's Lease, or nil if there is nothing to do with it yet.
func (c *Controller) look(ctx context.Context, s State, m *clusters.Member, predecessor yardv1.Predecessor, found *yardv1.RecoveryCluster) (_ *coordinationv1.Lease, mayLive bool) {
	switch {
	case predecessor.Hub == c.Fleet.Hub:
		found.TakenOver = append(found.TakenOver, predecessor.Hub)
		return nil, false
	case m.Connection == nil:
		return nil, m.NotReady() == api.ReasonConnecting
	}
	lease, err := m.Connection.LeaseOf(ctx, predecessor.Hub)
	if err != nil {
		found.Message = "reading the earlier hub's Lease: " + describe(m, err)
		return nil, true
	}
	key := leaseKey{m.Name(), predecessor.Hub}
	switch successor := types.UID(lease.Annotations[api.AnnotationSupersededBy]); {
	case successor != "" && successor != c.Fleet.Hub && !s.takesOver(successor) && !predecessor.Force:
		found.Alive = append(found.Alive, predecessor.Hub)
		found.Message = fmt.Sprintf("hub %s has taken over from hub %s already; take over from that one first", line(successor), predecessor.Hub)
		return lease, true
	// A superseded hub renews its Lease each time that it tries to connect.
	case successor != "" || lapsed(lease, m.Report):
		return lease, false
	}
	if first, known := c.seen[key]; !known {
		c.seen[key] = sighting{renewed: lease.Spec.RenewTime.Time}
	} else if !first.renewed.Equal(lease.Spec.RenewTime.Time) && !predecessor.Force {
		found.Alive, found.Message = append(found.Alive, predecessor.Hub), fmt.Sprintf("hub %s is alive", predecessor.Hub)
	}
	return lease, true
}

func (c *Controller) supersede(ctx context.Context, m *clusters.Member, predecessor yardv1.Predecessor, lease *coordinationv1.Lease, found *yardv1.RecoveryCluster, now time.Time) {
	key := leaseKey{m.Name(), predecessor.Hub}
	if lease.Annotations[api.AnnotationSupersededBy] == "" {
		if err := m.Connection.Supersede(ctx, lease, c.Fleet.Hub, predecessor.Force); err != nil {
			found.Message = "marking the earlier hub's Lease: " + describe(m, err)
			return
		}
	}
	seen := c.seen[key]
	seen.marked = cmp.Or(seen.marked, now)
	c.seen[key] = seen
	// A living hub learns of the mark at its next renewal, or else stops for want of heartbeats.
	if !lapsed(lease, m.Report) && (m.Report == nil || now.Sub(seen.marked) < 3*m.Report.HeartbeatInterval.Duration+2*time.Second) {
		found.Message = fmt.Sprintf("waiting for hub %s to notice that it is superseded, which takes the worker's heartbeats", predecessor.Hub)
		return
	}
	found.TakenOver = append(found.TakenOver, predecessor.Hub)
	delete(c.seen, key)
	log.FromContext(ctx).Info("Took over from an earlier hub", "cluster", m.Name(), "hub", predecessor.Hub)
}

func describe(m *clusters.Member, err error) string {
	return text.Line(m.Connection.Redact(err.Error()), 300)
}
