package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/internal/logarchive"
	"github.com/trainyard-dev/trainyard/internal/logstream"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	// loadWait is the part of a job's wait that the bucket can cause, just after a restart.
	loadWait = time.Second
	// giveUpAfter is how long a node may refuse the log of a container that has stopped.
	giveUpAfter = 15 * time.Minute
)

var errFull = errors.New("the job has reached the archive's limit")

// follower reads one run of one container.
type follower struct {
	*Archiver
	attempt   *attempt
	namespace string
	podUID    types.UID
	run       logarchive.Run
	began     time.Time

	stopped chan struct{}
	stop    func()
	// loaded, opened and done say how far it has come.
	loaded, opened, done atomic.Bool
}

func runs(pod *corev1.Pod, status corev1.ContainerStatus, restart int32) bool {
	return status.RestartCount == restart && status.State.Running != nil && !pods.Ended(pod.Status.Phase)
}

func (a *Archiver) follow(t *attempt, pod *corev1.Pod, run logarchive.Run, running bool) *follower {
	f := &follower{Archiver: a, attempt: t, namespace: pod.Namespace, podUID: pod.UID, run: run, began: time.Now(), stopped: make(chan struct{})}
	f.stop = sync.OnceFunc(func() { close(f.stopped) })
	go func() {
		defer f.done.Store(true)
		if !running && a.inherited.Has(f.podUID) {
			if a.catchingUp.Acquire(a.running, 1) != nil {
				return
			}
			defer a.catchingUp.Release(1)
		}
		f.read(a.running)
	}()
	return f
}

// unread tells whether lines would be lost if the pod went now. An open stream lasts until the container ends.
func (f *follower) unread(running bool) bool {
	waitsForBucket := !f.loaded.Load() && time.Since(f.began) > loadWait
	return !f.done.Load() && !waitsForBucket && (!running || !f.opened.Load())
}

func (f *follower) read(ctx context.Context) {
	w := newWriter(ctx, f)
	// A new pod's log can be read while the bucket is down.
	if f.inherited.Has(f.podUID) {
		var ended bool
		f.health.waiting(w, f.began)
		f.persist(ctx, func() (err error) {
			ended, err = f.resume(ctx, w)
			return err
		})
		if f.health.waiting(w, time.Time{}); ended || ctx.Err() != nil {
			return
		}
	}
	// This waits while the buffer is full, so that an outage cannot fill the memory.
	if f.buffered.Acquire(ctx, logarchive.ChunkSize) != nil {
		return
	}
	f.buffered.Release(logarchive.ChunkSize)
	f.loaded.Store(true)
	go w.upload(ctx)

	err := w.read.Follow(ctx, logstream.Source{Open: f.open, Stopped: f.stopped, Retry: f.retry}, w)
	switch {
	case ctx.Err() != nil:
		return
	case errors.Is(err, errFull):
		_ = w.Gap(fmt.Sprintf("the job's logs have reached the limit of %sB, so the rest is not archived", resource.NewQuantity(f.MaxJobBytes, resource.BinarySI)))
	case err != nil:
		_ = w.Gap("the rest of the log could not be read: " + text.Line(err.Error(), 300))
	}
	w.close()
}

// resume puts the writer where an earlier leader stopped.
func (f *follower) resume(ctx context.Context, w *writer) (ended bool, _ error) {
	stored, err := f.attempt.load(ctx, f.Store)
	log := stored[f.run]
	if err != nil || log == nil || log.Ended {
		return log != nil, err
	}
	last, err := log.ReadChunk(ctx, f.Store, f.attempt.folder, log.Chunks[0])
	if err != nil {
		return false, err
	}
	if err := json.Unmarshal([]byte(last.Note), &w.read); err != nil {
		return false, fmt.Errorf("%s was not written by Trainyard; delete it", log.ChunkKey(f.attempt.folder, last.Offset))
	}
	w.written, w.offset, w.lineOpen = w.read, last.Offset+int64(len(last.Text)), len(last.Text) > 0 && last.Text[len(last.Text)-1] != '\n'
	f.attempt.bytes.Add(int64(len(last.Text)))
	return false, nil
}

// open reads the pod first, as the container may have restarted, and its log would then be another.
func (f *follower) open(ctx context.Context, since *time.Time) (io.ReadCloser, bool, error) {
	client := f.core.Pods(f.namespace)
	pod, err := client.Get(ctx, f.run.Pod, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && pod.UID != f.podUID {
		return nil, false, logstream.ErrGone
	} else if err != nil {
		return nil, false, err
	}
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == f.run.Container })
	if i < 0 || statuses[i].RestartCount > f.run.Restart+1 || statuses[i].RestartCount > f.run.Restart && statuses[i].State.Waiting != nil {
		return nil, false, logstream.ErrGone
	}
	options := &corev1.PodLogOptions{Container: f.run.Container, Timestamps: true, Follow: runs(pod, statuses[i], f.run.Restart), Previous: statuses[i].RestartCount > f.run.Restart}
	if since != nil {
		options.SinceTime = &metav1.Time{Time: *since}
	}
	stream, err := client.GetLogs(f.run.Pod, options).Stream(ctx)
	if err != nil {
		return nil, options.Follow, err
	}
	f.opened.Store(true)
	return stream, options.Follow, nil
}

func (f *follower) retry(cause error, failing time.Duration) error {
	log.Log.V(1).Info("Cannot read a log for the archive", "pod", f.namespace+"/"+f.run.Pod, "cause", cause.Error())
	select {
	case <-f.stopped:
		if failing > giveUpAfter {
			return cause
		}
	default:
	}
	return nil
}

// persist repeats a call to the bucket until it succeeds, or the leader stops.
func (f *follower) persist(ctx context.Context, call func() error) {
	for pause := f.interval / 20; !f.health.note(ctx, call()); pause = min(2*pause, f.interval) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}
