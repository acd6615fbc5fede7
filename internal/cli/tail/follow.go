package tail

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/cli/remote"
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
	seen         map[source]bool
	open         int
	ended        chan error
	streams      sync.WaitGroup
	lastNote     string
}

func (p *Printer) follow(ctx context.Context) error {
	f := &following{Printer: p, seen: map[source]bool{}, ended: make(chan error)}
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
	f.job = &jobs[0]
	for {
		// One pod's log is followed to its end before the next is opened.
		if !f.over && (f.open == 0 || p.Options.All) {
			if err := f.look(ctx); err != nil {
				return err
			}
		}
		if f.over && f.open == 0 {
			return nil
		}
		if err := f.wait(ctx, updates); err != nil {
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
			if apierrors.IsNotFound(err) {
				// The pod went between the list and the request.
				return nil
			}
			return err
		case <-timeout:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// look opens the logs that are new.
func (f *following) look(ctx context.Context) error {
	if f.gone {
		if f.over = true; len(f.seen) == 0 {
			return fmt.Errorf("job %s was deleted before it had a log to read; it was %s", f.job.Name, stateOf(f.job))
		}
		return nil
	}
	f.over = lifecycle.Finished(f.job)
	list, err := f.Hub.Pods(ctx, f.Job)
	switch {
	case err == nil:
	case f.looked && apierrors.IsNotFound(err):
		// The watch is about to say what became of the job.
		f.over = f.over && len(f.seen) > 0
		return nil
	case f.looked && !f.over && apierrors.IsServiceUnavailable(err):
		f.noteOnce("Waiting: " + err.Error())
		return nil
	default:
		return err
	}

	options := f.Options.LogOptions
	if f.looked {
		// --tail skips old lines, and a log that began after the command has none.
		options.TailLines = nil
	}
	f.looked = true
	// An initializer stands in only for a trainer that never ran.
	chosen := f.Options.choose(list.Pods, f.over && len(f.seen) == 0)
	if err := f.Options.mistake(f.job, list.Pods, chosen); err != nil && len(f.seen) == 0 {
		return err
	}
	for _, from := range f.Options.sources(chosen) {
		if f.seen[from] {
			continue
		}
		if len(f.seen) > 0 && !f.Options.All {
			f.note("Now following %s on cluster %s.", from.pod, list.Cluster)
		}
		f.seen[from] = true
		f.open++
		f.streams.Go(func() {
			select {
			case f.ended <- f.print(ctx, from, options):
			case <-ctx.Done():
			}
		})
	}

	if f.Options.Pod != "" && len(f.seen) > 0 {
		f.over = f.over || len(chosen) == 0 || chosen[0].Phase == corev1.PodSucceeded || chosen[0].Phase == corev1.PodFailed
	}
	switch {
	case f.over && len(f.seen) == 0:
		return f.Options.absence(f.job, chosen)
	case !f.over && f.open == 0 && len(f.Options.sources(chosen)) == 0:
		f.noteOnce(fmt.Sprintf("Waiting: job %s is %s", f.job.Name, stateOf(f.job)))
	}
	return nil
}

func (f *following) noteOnce(note string) {
	if note != f.lastNote {
		f.lastNote = note
		f.note("%s", note)
	}
}
