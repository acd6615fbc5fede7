package tail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// AllAttempts is a value of Options.Attempt.
const AllAttempts = -1

// attempt is where one attempt's logs are.
type attempt struct {
	number         int32
	live, archived []logsv1.Pod
}

// printExisting prints the logs that the job has now.
func (p *Printer) printExisting(ctx context.Context, job *trainerv1.TrainJob, gone bool) error {
	numbers, current := []int32{}, int32(0)
	for _, a := range job.Status.Attempts {
		numbers = append(numbers, a.Number)
	}
	ran := slices.Clone(numbers)
	if !gone && lifecycle.IsPlaced(job) {
		current = job.Status.Placement.Attempt
	}
	// A worker of the last release, or a pod that has just started, may have logs that the status does not show.
	if !gone && (len(numbers) == 0 || current > 0 && p.Options.Attempt == current) {
		numbers = append(numbers, current)
	}
	switch wanted := p.Options.Attempt; {
	case len(numbers) == 0:
		return fmt.Errorf("job %s never ran, so it has no logs; it was %s", job.Name, stateOf(job))
	case wanted == 0:
		numbers = numbers[len(numbers)-1:]
	case slices.Contains(numbers, wanted):
		numbers = []int32{wanted}
	case wanted != AllAttempts:
		return fmt.Errorf("job %s has no attempt %d that ran; those that did are %v", job.Name, wanted, ran)
	}
	var errs []error
	for _, number := range numbers {
		a, archives, err := p.find(ctx, number, number == current, slices.Contains(ran, number))
		if err == nil && !archives && number != current {
			err = fmt.Errorf("the pods of attempt %d of job %s are gone, and the hub has no archive of their logs; the job is %s", number, job.Name, stateOf(job))
		} else if err == nil {
			err = p.printAttempt(ctx, job, a)
		}
		if errs = append(errs, err); archives && p.Options.Attempt == 0 && len(ran) > 1 {
			p.note("This is attempt %d. Add --attempt all for the earlier ones too.", number)
		}
	}
	return errors.Join(errs...)
}

// find does with either the worker or the archive, if the other fails.
func (p *Printer) find(ctx context.Context, number int32, current, ran bool) (a attempt, archives bool, _ error) {
	var liveErr, archiveErr error
	if a.number = number; current {
		var list *logsv1.JobPods
		if list, liveErr = p.Hub.Pods(ctx, p.Job); liveErr == nil {
			a.live = list.Pods
		}
	}
	if ran {
		var list *logsv1.ArchivedLogs
		if list, archiveErr = p.Hub.ArchivedLogs(ctx, p.Job, logsv1.ArchiveOptions{Attempt: number, ID: p.Options.ID}); archiveErr == nil && list.Enabled {
			a.archived, archives = list.Pods, true
		}
	}
	switch {
	case len(a.live)+len(a.archived) == 0:
		return a, archives, cmp.Or(liveErr, archiveErr)
	case liveErr != nil:
		p.note("This is only what the archive has: %v", liveErr)
	case archiveErr != nil:
		p.note("This is only what the nodes still have: %v", archiveErr)
	}
	return a, archives, nil
}

func (p *Printer) printAttempt(ctx context.Context, job *trainerv1.TrainJob, a attempt) error {
	pods := a.pods()
	chosen := p.Options.choose(pods, true)
	if err := p.Options.mistake(job, pods, chosen); err != nil {
		return err
	}
	sources := a.sources(p.Options, chosen)
	if len(sources) == 0 {
		return p.Options.absence(job, chosen)
	}
	if !p.Options.All && p.Options.Pod == "" && initializes(chosen[0]) {
		p.note("The job has no trainer pod. This is the log of %s.", chosen[0].Name)
	}
	var errs []error
	for i, from := range sources {
		if !p.Options.All && (len(sources) > 1 || p.Options.Attempt == AllAttempts) {
			p.note("Attempt %d, pod %s (%d of %s):", a.number, from.pod, i+1, text.Count(len(sources), "log"))
		}
		errs = append(errs, p.print(ctx, from, a.whereabouts(from), p.Options.TailLines, nil))
	}
	return errors.Join(errs...)
}

// pods has those that are gone first.
func (a attempt) pods() []logsv1.Pod {
	return append(slices.DeleteFunc(slices.Clone(a.archived), func(pod logsv1.Pod) bool { return slices.ContainsFunc(a.live, named(pod.Name)) }), a.live...)
}

func named(name string) func(logsv1.Pod) bool {
	return func(pod logsv1.Pod) bool { return pod.Name == name }
}

// sources returns the chosen logs. With an archive, those of the same rank's earlier pods and runs come before each.
func (a attempt) sources(o Options, chosen []logsv1.Pod) (sources []source) {
	if len(a.archived) == 0 {
		return o.sources(chosen)
	}
	pods := slices.SortedStableFunc(slices.Values(a.pods()), func(x, y logsv1.Pod) int { return x.Created.Compare(y.Created.Time) })
	sameRank := func(x, y logsv1.Pod) bool { return x.Step == y.Step && x.Replica == y.Replica && x.Index == y.Index }
	for i, last := range pods {
		if !slices.ContainsFunc(chosen, named(last.Name)) || o.All && slices.ContainsFunc(pods[i+1:], func(pod logsv1.Pod) bool { return sameRank(pod, last) }) {
			continue
		}
		var runs []source
		for _, pod := range pods[:i+1] {
			if sameRank(pod, last) && (o.Pod == "" || pod.Name == o.Pod) {
				runs = append(runs, a.runs(o, pod)...)
			}
		}
		if o.Previous {
			runs = runs[:max(len(runs)-1, 0)]
		}
		if o.Previous || o.TailLines != nil {
			runs = runs[max(len(runs)-1, 0):]
		}
		sources = append(sources, runs...)
	}
	return sources
}

// runs returns each run of the pod's chosen container, the first first.
func (a attempt) runs(o Options, pod logsv1.Pod) (runs []source) {
	wanted, _ := o.container(pod)
	containers := pod.Containers
	if i := slices.IndexFunc(a.archived, named(pod.Name)); i >= 0 {
		containers = slices.Concat(a.archived[i].Containers, containers)
	}
	for _, c := range containers {
		if run := (source{pod.Name, pod.UID, c.Name, c.Restarts}); c.Name == wanted.Name && c.Started && !slices.Contains(runs, run) {
			runs = append(runs, run)
		}
	}
	return runs
}

func (a attempt) whereabouts(from source) whereabouts {
	at := from.whereabouts(a.live)
	if i := slices.IndexFunc(a.archived, named(from.pod)); i >= 0 {
		for _, c := range a.archived[i].Containers {
			if c.Name == from.container && c.Restarts == from.restarts {
				at.attempt, at.partial = a.number, c.Partial
			}
		}
	}
	return at
}
