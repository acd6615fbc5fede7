package board

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

const frameInterval = 200 * time.Millisecond

// Errors that wrap these say how a watched job ended.
var (
	ErrFailed  = errors.New("failed")
	ErrDeleted = errors.New("was deleted before it finished")
)

// Watch shows the named jobs until each has ended, and returns nil if all are Complete. Without
// names it shows every job of the namespace, or of all if that is empty, until the context ends.
func Watch(ctx context.Context, hub *remote.Cluster, namespace string, names []string, display Display) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	only := ""
	if len(names) == 1 {
		only = names[0]
	}
	jobs, updates, err := hub.Follow(ctx, namespace, only)
	if err != nil {
		return err
	}
	w := &watcher{hub: hub, namespace: namespace, names: names, display: display, board: newBoard(namespace == "")}
	if err := w.begin(ctx, jobs); err != nil {
		return err
	}
	err = w.follow(ctx, updates)
	if drawErr := display.end(w.board, time.Now()); err == nil {
		err = drawErr
	}
	if err != nil || len(names) == 0 {
		return err
	}
	return outcome(w.board.sorted())
}

type watcher struct {
	hub       *remote.Cluster
	namespace string
	names     []string
	display   Display
	board     *board
}

func (w *watcher) begin(ctx context.Context, jobs []trainerv1.TrainJob) error {
	for _, name := range w.names {
		if slices.ContainsFunc(jobs, func(job trainerv1.TrainJob) bool { return job.Name == name }) {
			continue
		}
		key := client.ObjectKey{Namespace: w.namespace, Name: name}
		collected := recall(ctx, w.hub, key, "")
		if collected == nil {
			return remote.NoSuchJob(key)
		}
		if err := w.observe(ctx, collected, true); err != nil {
			return err
		}
	}
	for i := range jobs {
		if err := w.observe(ctx, &jobs[i], false); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) follow(ctx context.Context, updates <-chan remote.Update) error {
	frames := time.NewTicker(frameInterval)
	defer frames.Stop()
	for len(w.names) == 0 || len(w.unfinished()) > 0 {
		var err error
		select {
		case update := <-updates:
			if update.Err == nil {
				err = w.observe(ctx, update.Job, update.Gone)
			} else if ctx.Err() == nil {
				err = update.Err
			}
		case now := <-frames.C:
			if len(w.names) == 0 {
				w.board.forget(now)
			}
			err = w.display.refresh(w.board, now)
		case <-ctx.Done():
			if err = ctx.Err(); errors.Is(err, context.DeadlineExceeded) {
				if len(w.names) == 0 {
					return nil
				}
				err = fmt.Errorf("%w waiting for %s to finish", remote.ErrTimeout, strings.Join(w.unfinished(), ", "))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) observe(ctx context.Context, job *trainerv1.TrainJob, gone bool) error {
	key := client.ObjectKeyFromObject(job)
	if len(w.names) > 0 {
		// A new job under the name of one that was deleted is not the job that was asked for.
		if known := w.board.rows[key]; !slices.Contains(w.names, job.Name) || known != nil && known.job.UID != job.UID {
			return nil
		}
		if gone && !lifecycle.Finished(job) {
			if collected := recall(ctx, w.hub, key, job.UID); collected != nil {
				job = job.DeepCopy()
				job.Status.Conditions = collected.Status.Conditions
			}
		}
	}
	now := time.Now()
	return w.display.changed(w.board, w.board.observe(job, gone, now), now)
}

func (w *watcher) unfinished() []string {
	var names []string
	for _, r := range w.board.sorted() {
		if !r.ended() {
			names = append(names, r.job.Name)
		}
	}
	return names
}

func outcome(rows []*row) error {
	var errs []error
	for _, r := range rows {
		switch state := r.state(); state.Type {
		case api.ConditionFailed:
			errs = append(errs, fmt.Errorf("job %s %w: %s", r.job.Name, ErrFailed, cause(state)))
		case stateDeleted:
			errs = append(errs, fmt.Errorf("job %s %w", r.job.Name, ErrDeleted))
		}
	}
	return errors.Join(errs...)
}
