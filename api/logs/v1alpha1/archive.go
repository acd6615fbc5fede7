package v1alpha1

import (
	"errors"
	"net/url"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ArchivedLogsKind is that of the answer of the pods subresource to ArchiveOptions.
const ArchivedLogsKind = "ArchivedLogs"

// ArchivedLogs is what the archive has of one attempt.
type ArchivedLogs struct {
	metav1.TypeMeta `json:",inline"`

	// Enabled is false if the hub has no archive.
	Enabled bool   `json:"enabled"`
	Attempt int32  `json:"attempt,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	// Pods have the oldest first, and neither a UID, node nor status. A container is listed once for each of its runs.
	Pods []Pod `json:"pods,omitempty"`
}

// ArchiveOptions turn the pods and log subresources to the archive, where a log always has timestamps.
type ArchiveOptions struct {
	// Attempt is one of the job's status.attempts. It is 0 for the pods that are there now.
	Attempt int32
	// ID starts that of a past job. Without it, the name means the job that the hub has, or else the latest.
	ID string
	// Restart is the run of the container.
	Restart int32
}

// AddTo encodes the options.
func (o ArchiveOptions) AddTo(query url.Values) url.Values {
	if o.Attempt > 0 {
		query.Set("attempt", strconv.Itoa(int(o.Attempt)))
		query.Set("restart", strconv.Itoa(int(o.Restart)))
	}
	if o.ID != "" {
		query.Set("id", o.ID)
	}
	return query
}

// ParseArchiveOptions decodes and checks a query.
func ParseArchiveOptions(query url.Values) (ArchiveOptions, error) {
	o := ArchiveOptions{ID: query.Get("id")}
	for key, value := range map[string]*int32{"attempt": &o.Attempt, "restart": &o.Restart} {
		n, err := strconv.ParseUint(query.Get(key), 10, 31)
		if err != nil && query.Has(key) {
			return o, errors.New("the parameter " + key + " must be 0 or more")
		}
		*value = int32(n)
	}
	return o, nil
}
