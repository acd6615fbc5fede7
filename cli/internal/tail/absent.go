package tail

import (
	"fmt"
	"strings"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// namesShown bounds a list of pods in an error.
const namesShown = 8

// mistake returns an error if the options name something that waiting will not bring.
func (o Options) mistake(job *trainerv1.TrainJob, pods, chosen []logsv1.Pod) error {
	if trainer := job.Spec.Trainer; o.Node != nil && trainer != nil && trainer.NumNodes != nil && *o.Node >= int(*trainer.NumNodes) {
		return fmt.Errorf("job %s has %s, numbered from 0", job.Name, text.Count(int(*trainer.NumNodes), "node"))
	}
	state := lifecycle.Current(job)
	complete := state.Final() || state.Type == api.ConditionRunning
	if len(chosen) == 0 && len(pods) > 0 && (o.Pod != "" || o.Node != nil && complete) {
		var names []string
		for _, pod := range pods {
			names = append(names, pod.Name)
		}
		return fmt.Errorf("job %s has no such pod; it has %s", job.Name, text.List(names, namesShown))
	}
	if len(chosen) != 1 || o.All {
		return nil
	}
	if _, found := o.container(chosen[0]); !found {
		var names []string
		for _, container := range chosen[0].Containers {
			names = append(names, container.Name)
		}
		return fmt.Errorf("pod %s has no container %s; it has %s", chosen[0].Name, o.Container, strings.Join(names, ", "))
	}
	return nil
}

// absence says why the chosen pods have no log.
func (o Options) absence(job *trainerv1.TrainJob, chosen []logsv1.Pod) error {
	state := lifecycle.Current(job)
	switch {
	case len(chosen) > 0 && o.Previous:
		return fmt.Errorf("no container of %s has restarted, so there is no previous log", podsOf(job, chosen))
	case len(chosen) > 0 && state.Final():
		return fmt.Errorf("job %s is %s, and no such container ran in %s", job.Name, stateOf(job), podsOf(job, chosen))
	case state.Final():
		return fmt.Errorf("job %s has no pods left, so no logs; it is %s", job.Name, stateOf(job))
	}
	return fmt.Errorf("job %s has no log yet; it is %s; add -f to wait for one", job.Name, stateOf(job))
}

func podsOf(job *trainerv1.TrainJob, chosen []logsv1.Pod) string {
	if len(chosen) == 1 {
		return "pod " + chosen[0].Name
	}
	return "the pods of " + job.Name
}

func stateOf(job *trainerv1.TrainJob) string {
	state := lifecycle.Current(job)
	if state.Type == "" {
		return "new"
	}
	return fmt.Sprintf("%s (%s: %s)", state.Type, state.Reason, state.Message)
}
