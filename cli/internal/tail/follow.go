package tail

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// lookInterval is how often the pods are listed when nothing else hints at a change.
const lookInterval = 2 * time.Second

// following is the state of one `logs -f`.
type following struct {
	*Printer
	job  *trainerv1.TrainJob
	gone bool

	// looked is true after the first list of pods, and over once no new log can appear.
	looked, over bool
	lookedAt     time.Time
	// archived is what the archive had when the command began.
	archived attempt
	// seen has a channel for each log that was opened, which is closed once its container has stopped.
	seen     map[source]chan struct{}
	open     int
	ended    chan error
	streams  sync.WaitGroup
	lastNote string
}

func (p *Printer) follow(ctx context.Context) error {
	f := &following{Printer: p, seen: map[source]chan struct{}{}, ended: make(chan error)}
	ctx, cancel := context.WithCancel(ctx)
	defer f.streams.Wait()
	defer cancel()
	jobs, updates, err := p.Hub.Follow(ctx, p.Job.Namespace, p.Job.Name)
	if err != nil {
		return err
	}
	if len(jobs) == 0 {
		return remote.NoSuchJob(p.Job)
	}
	if f.job = &jobs[0]; len(f.job.Status.Attempts) > 0 && p.Options.TailLines == nil {
		// Without it, the log starts where its node's file does.
		f.archived, _, _ = p.find(ctx, f.job.Status.Attempts[len(f.job.Status.Attempts)-1].Number, false, true)
	}
	for {
		// While a trainer's log flows and its job runs, there is nothing to look for.
		if f.open == 0 || p.Options.All || p.Options.Pod != "" || f.gone || !f.training() {
			if err := f.look(ctx); err != nil {
				return err
			}
		}
		if f.over && f.open == 0 {
			return nil
		}
		if err := f.wait(ctx, updates); err != nil || f.over && f.open == 0 {
			return err
		}
	}
}

// wait returns when it is worth looking at the pods again.
func (f *following) wait(ctx context.Context, updates <-chan remote.Update) error {
	timeout := time.After(lookInterval)
	for {
		select {
		case update := <-updates:
			if update.Err != nil {
				return update.Err
			}
			if update.Job.UID != f.job.UID {
				continue
			}
			was := lifecycle.Current(f.job)
			// A progress report changes no pod.
			if f.job, f.gone = update.Job, update.Gone; f.gone || !lifecycle.Current(f.job).Is(was.Type, was.Reason) {
				return nil
			}
		case err := <-f.ended:
			f.open--
			if err == nil && f.over && f.open > 0 {
				continue
			}
			return err
		case <-timeout:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// look lists the pods, opens the logs that are new, and decides whether more can come.
func (f *following) look(ctx context.Context) error {
	if f.gone {
		if f.over = true; len(f.seen) == 0 && (len(f.job.Status.Attempts) == 0 || f.printExisting(ctx, f.job, true) != nil) {
			return fmt.Errorf("job %s was deleted before it had a log to read; it was %s", f.job.Name, stateOf(f.job))
		}
		f.markStopped(nil)
		return nil
	}
	finished := lifecycle.Finished(f.job)
	list, err := f.Hub.Pods(ctx, f.Job)
	switch {
	case err == nil:
	case f.looked && apierrors.IsNotFound(err):
		// The job or its cluster has gone. If the job has, the watch is about to say so.
		if f.markStopped(nil); finished && len(f.seen) == 0 {
			return err
		}
		f.over = finished
		return nil
	case f.looked && transient(err) && (!finished || time.Since(f.lookedAt) < giveUpAfter):
		f.noteOnce("Waiting: " + err.Error())
		return nil
	default:
		return err
	}

	// An initializer stands in only for a trainer that never ran.
	chosen := f.Options.choose(list.Pods, finished && len(f.seen) == 0)
	if err := f.Options.mistake(f.job, list.Pods, chosen); err != nil && len(f.seen) == 0 {
		return err
	}
	sources := f.Options.sources(chosen)
	// One pod's log is followed to its end before the next is opened.
	if f.open == 0 || f.Options.All {
		for _, from := range sources {
			f.start(ctx, from, list)
		}
		f.over = finished || f.Options.Pod != "" && len(f.seen) > 0 && !slices.ContainsFunc(chosen, alive)
	}
	f.looked, f.lookedAt = true, time.Now()
	f.markStopped(list.Pods)

	switch {
	case f.over && len(f.seen) == 0:
		return f.printExisting(ctx, f.job, false)
	case !f.over && f.open == 0 && len(sources) == 0:
		f.noteOnce(fmt.Sprintf("Waiting: job %s is %s", f.job.Name, stateOf(f.job)))
	}
	return nil
}

// start opens a log, unless it was opened before.
func (f *following) start(ctx context.Context, from source, list *logsv1.JobPods) {
	if f.seen[from] != nil {
		return
	}
	if len(f.seen) > 0 && !f.Options.All {
		f.note("Now following %s on cluster %s.", from.pod, list.Cluster)
	}
	tail, found := f.Options.TailLines, attempt{f.archived.number, list.Pods, f.archived.archived}
	if f.looked {
		// --tail skips old lines, and a log that began after the command has none.
		tail = nil
	}
	stopped := make(chan struct{})
	f.seen[from] = stopped
	f.open++
	f.streams.Go(func() {
		select {
		case f.ended <- f.print(ctx, from, found.whereabouts(from), tail, stopped):
		case <-ctx.Done():
		}
	})
}

// markStopped tells the logs whose containers do not run in these pods.
func (f *following) markStopped(pods []logsv1.Pod) {
	for from, stopped := range f.seen {
		select {
		case <-stopped:
		default:
			if !from.whereabouts(pods).running {
				close(stopped)
			}
		}
	}
}

func (f *following) training() bool {
	state := lifecycle.Current(f.job)
	return state.Type == api.ConditionRunning && state.Reason != api.ReasonWorkerUnreachable
}

func (f *following) noteOnce(note string) {
	if note != f.lastNote {
		f.lastNote = note
		f.note("%s", note)
	}
}
