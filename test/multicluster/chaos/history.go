package chaos

import (
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Event is one write to a cluster's storage.
type Event struct {
	Cluster string
	// Revision orders the events of one cluster, whatever their kinds.
	Revision int64
	// The write happened between Earliest and Latest.
	Earliest, Latest time.Time
	// Object is what was stored, or if Gone its last version.
	Object client.Object
	Gone   bool
}

// History holds every write in one namespace of the fleet. Each cluster's events are in order.
type History []*Event

// Before tells whether e certainly happened before other. Nil stands for an event that never happened.
func (e *Event) Before(other *Event) bool {
	switch {
	case e == nil || other == nil:
		return e != nil
	case e.Cluster == other.Cluster:
		return e.Revision < other.Revision
	}
	return e.Latest.Before(other.Earliest)
}

// String says where and when the event happened.
func (e *Event) String() string {
	if e == nil {
		return "never"
	}
	return fmt.Sprintf("%s@%d %s", e.Cluster, e.Revision, e.Latest.Format("15:04:05.000"))
}
