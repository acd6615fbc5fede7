package v1alpha1

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// LogOptions are the query of the log subresource. But for Pod, they are those of a pod's log.
type LogOptions struct {
	// Pod is required, and must be one of the job's.
	Pod        string
	Container  string
	Follow     bool
	Previous   bool
	Timestamps bool
	// TailLines is nil for the whole log.
	TailLines *int64
	// SinceTime is nil for the log from its start. It is sent in whole seconds.
	SinceTime *time.Time
}

func (o *LogOptions) switches() map[string]*bool {
	return map[string]*bool{"follow": &o.Follow, "previous": &o.Previous, "timestamps": &o.Timestamps}
}

// Query encodes the options.
func (o LogOptions) Query() url.Values {
	query := url.Values{}
	for key, value := range map[string]string{"pod": o.Pod, "container": o.Container} {
		if value != "" {
			query.Set(key, value)
		}
	}
	for key, on := range o.switches() {
		if *on {
			query.Set(key, "true")
		}
	}
	if o.TailLines != nil {
		query.Set("tailLines", strconv.FormatInt(*o.TailLines, 10))
	}
	if o.SinceTime != nil {
		query.Set("sinceTime", o.SinceTime.UTC().Format(time.RFC3339))
	}
	return query
}

// ParseLogOptions decodes and checks a query.
func ParseLogOptions(query url.Values) (LogOptions, error) {
	o := LogOptions{Pod: query.Get("pod"), Container: query.Get("container")}
	if len(validation.IsDNS1123Subdomain(o.Pod)) > 0 {
		return LogOptions{}, errors.New("the parameter pod must name one of the job's pods, as listed by trainjobs/pods")
	}
	if o.Container != "" && len(validation.IsDNS1123Label(o.Container)) > 0 {
		return LogOptions{}, errors.New("the parameter container must name one of the pod's containers")
	}
	for key, on := range o.switches() {
		if !query.Has(key) {
			continue
		}
		var err error
		if *on, err = strconv.ParseBool(query.Get(key)); err != nil {
			return LogOptions{}, fmt.Errorf("the parameter %s must be true or false", key)
		}
	}
	if query.Has("tailLines") {
		lines, err := strconv.ParseInt(query.Get("tailLines"), 10, 64)
		if err != nil || lines < 0 {
			return LogOptions{}, errors.New("the parameter tailLines must be 0 or more")
		}
		o.TailLines = &lines
	}
	if since, err := parseTime(query, "sinceTime"); err != nil {
		return LogOptions{}, err
	} else if !since.IsZero() {
		o.SinceTime = &since
	}
	return o, nil
}
