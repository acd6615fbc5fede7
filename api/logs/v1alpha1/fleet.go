package v1alpha1

import (
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// What the API says of the whole fleet. None is in discovery, where it would pass for something stored.
const (
	// ResourceQueue is listed in a namespace, or in all.
	ResourceQueue = "queue"
	// ResourceClusters is listed in a namespace, and gives a WorkerClusterList without what only administrators may see.
	ResourceClusters = "clusters"
	// ResourceReports is read by a cluster's name, and gives its WorkerReport.
	ResourceReports = "reports"

	QueueKind = "Queue"
)

// FleetPath returns the URL path of one of those. The namespace may be empty.
func FleetPath(namespace string, resource ...string) string {
	if namespace != "" {
		namespace = "namespaces/" + namespace
	}
	return path.Join("/apis", GroupVersion.String(), namespace, path.Join(resource...))
}

// Queue is the jobs that wait, as one namespace may see them.
type Queue struct {
	metav1.TypeMeta `json:",inline"`

	// Length counts the jobs of all namespaces that wait for room.
	Length int `json:"length"`
	// Entries are those in order, and then the namespace's jobs that wait for something else.
	Entries []QueueEntry `json:"entries"`
}

// QueueEntry is one job, or some jobs in a row of other namespaces.
type QueueEntry struct {
	// Position counts from 1. It is 0 for a job that waits for something other than room.
	Position int   `json:"position,omitempty"`
	Jobs     int   `json:"jobs"`
	GPUs     int64 `json:"gpus"`
	// RoomHeldOn is the cluster where other jobs are being kept out for this one.
	RoomHeldOn string `json:"roomHeldOn,omitempty"`

	// The rest is empty for other namespaces.
	Namespace string      `json:"namespace,omitempty"`
	Name      string      `json:"name,omitempty"`
	Priority  int32       `json:"priority,omitempty"`
	Since     metav1.Time `json:"since,omitzero"`
	Reason    string      `json:"reason,omitempty"`
	Message   string      `json:"message,omitempty"`
}
