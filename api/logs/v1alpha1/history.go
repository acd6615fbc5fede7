package v1alpha1

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// What the API says of past jobs. Both are listed in a namespace, or in all.
const (
	// ResourceHistory is also read by a job's name, and then gives its latest Record.
	ResourceHistory = "history"
	ResourceUsage   = "usage"

	HistoryKind = "History"
	UsageKind   = "Usage"

	// RecordVersion is the format of what the hub writes to the archive.
	RecordVersion = 1
	// StateDeleted is that of a job that was deleted before it had a result.
	StateDeleted = "Deleted"
	// MaxHistory bounds one answer.
	MaxHistory = 100_000
	// MaxSteps bounds the parts of a period.
	MaxSteps = 366
)

// PastJob is what the history lists of a job.
type PastJob struct {
	Version int `json:"version"`
	// ID tells jobs of one name apart, and stays the same when a hub is restored.
	ID          string `json:"id"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	SubmittedBy string `json:"submittedBy,omitempty"`
	// State is Complete, Failed or Deleted.
	State   string      `json:"state"`
	Reason  string      `json:"reason,omitempty"`
	Created metav1.Time `json:"created"`
	Ended   metav1.Time `json:"ended,omitzero"`
	// GPUs is what the job asked for.
	GPUs     int64               `json:"gpus,omitempty"`
	Attempts []trainerv1.Attempt `json:"attempts,omitempty"`
}

// Record is all that is kept of a job.
type Record struct {
	PastJob `json:",inline"`

	// Job is its last version.
	Job *trainerv1.TrainJob `json:"job"`
}

// History lists past jobs, the latest first.
type History struct {
	metav1.TypeMeta `json:",inline"`

	Jobs []PastJob `json:"jobs"`
	// More is true if the limit left some out.
	More bool `json:"more,omitempty"`
	// Archived is false if the hub has no archive, and so knows only the jobs that it still has.
	Archived bool `json:"archived"`
}

// Usage is the GPU time of a period.
type Usage struct {
	metav1.TypeMeta `json:",inline"`

	From metav1.Time `json:"from"`
	To   metav1.Time `json:"to"`
	By   string      `json:"by"`
	// Rows have the largest first.
	Rows []UsageRow `json:"rows"`
	// Archived is as in History.
	Archived bool `json:"archived"`
}

// UsageRow is that of one namespace, user, cluster or model.
type UsageRow struct {
	Name       string `json:"name"`
	Jobs       int    `json:"jobs"`
	GPUSeconds int64  `json:"gpuSeconds"`
	// Steps has the GPU-seconds of each of HistoryOptions.Steps equal parts of the period.
	Steps []int64 `json:"steps,omitempty"`
}

// Values of HistoryOptions.By.
const (
	ByNamespace = "namespace"
	ByUser      = "user"
	ByCluster   = "cluster"
	ByModel     = "model"
)

// HistoryOptions are the query of history and usage. Each that is empty matches all.
type HistoryOptions struct {
	// From and To bound when a job ended, or for usage the time that is counted.
	From, To time.Time
	// Name is a pattern, in which * stands for anything.
	Name, User, Cluster, State string
	// Limit is only for history, and By and Steps only for usage.
	Limit int
	Steps int
	By    string
}

func (o *HistoryOptions) texts() map[string]*string {
	return map[string]*string{"name": &o.Name, "user": &o.User, "cluster": &o.Cluster, "state": &o.State, "by": &o.By}
}

func (o *HistoryOptions) times() map[string]*time.Time {
	return map[string]*time.Time{"from": &o.From, "to": &o.To}
}

// Query encodes the options.
func (o HistoryOptions) Query() url.Values {
	query := url.Values{}
	for key, value := range o.texts() {
		if *value != "" {
			query.Set(key, *value)
		}
	}
	for key, at := range o.times() {
		if !at.IsZero() {
			query.Set(key, at.UTC().Format(time.RFC3339))
		}
	}
	if o.Limit > 0 {
		query.Set("limit", strconv.Itoa(o.Limit))
	}
	if o.Steps > 0 {
		query.Set("steps", strconv.Itoa(o.Steps))
	}
	return query
}

// ParseHistoryOptions decodes and checks a query.
func ParseHistoryOptions(query url.Values) (o HistoryOptions, err error) {
	for key, value := range o.texts() {
		*value = query.Get(key)
	}
	for key, at := range o.times() {
		if *at, err = parseTime(query, key); err != nil {
			return o, err
		}
	}
	if o.Limit = MaxHistory; query.Has("limit") {
		if o.Limit, err = strconv.Atoi(query.Get("limit")); err != nil || o.Limit < 1 || o.Limit > MaxHistory {
			return o, fmt.Errorf("the parameter limit must be from 1 to %d", MaxHistory)
		}
	}
	if query.Has("steps") {
		if o.Steps, err = strconv.Atoi(query.Get("steps")); err != nil || o.Steps < 1 || o.Steps > MaxSteps || o.From.IsZero() {
			return o, fmt.Errorf("the parameter steps must be from 1 to %d, and needs from", MaxSteps)
		}
	}
	switch o.By {
	case "":
		o.By = ByNamespace
	case ByNamespace, ByUser, ByCluster, ByModel:
	default:
		return o, errors.New("the parameter by must be namespace, user, cluster or model")
	}
	return o, nil
}

func parseTime(query url.Values, key string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, query.Get(key))
	if err != nil && query.Has(key) {
		return at, fmt.Errorf("the parameter %s must be a time such as 2026-01-31T12:00:00Z", key)
	}
	return at, nil
}
