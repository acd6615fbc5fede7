// Package settings reads the trainyard.dev/ annotations that users put on jobs and runtimes.
package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// MaxValue bounds the value of an annotation, in bytes.
const MaxValue = 1024

// Keys are the annotations that users may set.
var Keys = []string{
	api.AnnotationClusterPreference, api.AnnotationClusterSelector, api.AnnotationMove, api.AnnotationPriorityClass,
	api.AnnotationReschedule, api.AnnotationStallTimeout, api.AnnotationSuspend,
}

// OnlyOnJobs tells whether an annotation is a command to one job, and so no default of a runtime.
func OnlyOnJobs(key string) bool { return key == api.AnnotationMove || key == api.AnnotationSuspend }

// Settings are a job's annotations over its runtime's.
type Settings struct {
	// Selector matches the clusters that both the job and its runtime allow.
	Selector labels.Selector
	// Preferences order those clusters, best first.
	Preferences  []labels.Selector
	Reschedule   bool
	StallTimeout time.Duration
	// PriorityClass is empty to leave the pods theirs.
	PriorityClass string
	// Suspend takes the job out of the hub's Kueue.
	Suspend bool
	Move    Move
}

// Move is a user's wish that one attempt restart elsewhere.
type Move struct {
	CopyUID types.UID
	// To is empty for any other cluster.
	To string
}

// String returns the annotation's value.
func (m Move) String() string { return strings.TrimSuffix(string(m.CopyUID)+","+m.To, ",") }

// Of returns the job's settings. The runtime may be nil. With an error, they hold what could be read.
func Of(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) (Settings, error) {
	s := Settings{Selector: labels.NewSelector()}
	var errs []error
	read := func(whose string, annotations map[string]string) {
		for _, key := range Keys {
			if value, set := annotations[key]; set && (whose == "job" || !OnlyOnJobs(key)) {
				if err := s.Set(key, value); err != nil {
					errs = append(errs, fmt.Errorf("the %s's annotation %s %w", whose, key, err))
				}
			}
		}
	}
	if runtime != nil {
		read("runtime", runtime.Annotations)
	}
	read("job", job.Annotations)
	return s, errors.Join(errs...)
}

// Set reads one annotation as people type it: in any case, and with spaces around it.
func (s *Settings) Set(key, value string) error {
	if len(value) > MaxValue {
		return fmt.Errorf("must be at most %d bytes", MaxValue)
	}
	value = strings.TrimSpace(value)
	switch key {
	case api.AnnotationClusterSelector:
		requirements, err := labels.ParseToRequirements(value)
		if err != nil {
			return fmt.Errorf("must be a label selector such as region=us-east,tier in (a,b): %w", err)
		}
		if s.Selector == nil {
			s.Selector = labels.NewSelector()
		}
		s.Selector = s.Selector.Add(requirements...)
	case api.AnnotationClusterPreference:
		s.Preferences = nil
		for part := range strings.SplitSeq(value, ";") {
			selector, err := labels.Parse(part)
			if err != nil {
				return fmt.Errorf("must be label selectors separated by semicolons, such as gpu=h100;gpu=a100: %w", err)
			}
			if !selector.Empty() {
				s.Preferences = append(s.Preferences, selector)
			}
		}
	case api.AnnotationMove:
		copyUID, to, _ := strings.Cut(value, ",")
		if s.Move = (Move{types.UID(strings.TrimSpace(copyUID)), strings.TrimSpace(to)}); uuid.Validate(string(s.Move.CopyUID)) != nil || len(validation.IsValidLabelValue(s.Move.To)) > 0 {
			return errors.New("must be the job's status.placement.copyUID, and then perhaps a comma and a cluster; use kubectl trainyard move")
		}
	case api.AnnotationReschedule:
		return setBool(&s.Reschedule, value)
	case api.AnnotationSuspend:
		return setBool(&s.Suspend, value)
	case api.AnnotationPriorityClass:
		if value = strings.ToLower(value); value != "" && len(validation.IsDNS1123Subdomain(value)) > 0 {
			return errors.New("must be the name of a PriorityClass")
		}
		s.PriorityClass = value
	case api.AnnotationStallTimeout:
		timeout, known := Duration(value)
		if !known || timeout > 0 && timeout < time.Second {
			return errors.New("must be a duration of at least 1s, such as 90s, 1h30m or 1d, or 0 for none")
		}
		s.StallTimeout = timeout
	}
	return nil
}

func setBool(setting *bool, value string) error {
	var known bool
	if *setting, known = Bool(value); !known {
		return errors.New(`must be "true" or "false"`)
	}
	return nil
}

// Propagates tells whether a Secret or ConfigMap with these labels travels with the jobs that use it.
func Propagates(labels map[string]string) bool {
	on, _ := Bool(labels[api.LabelPropagate])
	return on
}

// Bool reads a yes or no as people type it.
func Bool(value string) (on, known bool) {
	value = strings.ToLower(strings.TrimSpace(value))
	on = slices.Contains([]string{"true", "yes", "on", "1"}, value)
	return on, on || slices.Contains([]string{"false", "no", "off", "0"}, value)
}
