package progress

import (
	"context"
	"sync"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

const (
	// writePeriod is the least time between two writes of one job's progress.
	writePeriod  = diagnosis.ReportDelay
	writeTimeout = 10 * time.Second
)

// Reports keeps each job's latest report, and writes it to the job's status every few seconds.
type Reports struct {
	Client client.Client
	Live   client.Reader

	mu      sync.Mutex
	streams map[types.UID]*stream
	writers sync.WaitGroup
	closing bool
}

type stream struct {
	latest report
	// hurry cuts the wait for the next write short.
	hurry requeue.Signal
	// hurried keeps a job that reaches 100% again and again from being written each time.
	hurried bool
}

type report struct {
	status   *upstream.TrainerStatus
	received metav1.MicroTime
}

func (r report) done() bool { return ptr.Deref(r.status.ProgressPercentage, 0) == 100 }

// applyTo tells whether the report was news. Another replica may have written a later one.
func (r report) applyTo(job *trainerv1.TrainJob) bool {
	execution := ptr.Deref(job.Status.Execution, trainerv1.Execution{})
	if execution.LastReportTime != nil && !execution.LastReportTime.Before(&r.received) {
		return false
	}
	execution.LastReportTime = r.received.DeepCopy()
	job.Status.Execution, job.Status.TrainerStatus = &execution, r.status.DeepCopy()
	return true
}

// Merge gives a job any report that is still waiting, so that its result carries the last one.
func (r *Reports) Merge(job *trainerv1.TrainJob) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.streams[job.UID]; s != nil {
		s.latest.applyTo(job)
	}
}

func (r *Reports) add(ctx context.Context, job *trainerv1.TrainJob, status *upstream.TrainerStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	latest := report{status, metav1.NewMicroTime(time.Now().Truncate(time.Microsecond))}
	if s := r.streams[job.UID]; s != nil {
		// The job is about to end, and may be collected before this replica's next write.
		if latest.done() && !s.latest.done() && !s.hurried {
			s.hurried = true
			s.hurry.Raise()
		}
		s.latest = latest
		return
	}
	if r.streams == nil {
		r.streams = map[types.UID]*stream{}
	}
	s := &stream{latest: latest, hurry: requeue.NewSignal()}
	r.streams[job.UID] = s
	key, uid := client.ObjectKeyFromObject(job), job.UID
	r.writers.Go(func() { r.follow(context.WithoutCancel(ctx), key, uid, s) })
}

// follow writes a job's reports until one period brings no new one.
func (r *Reports) follow(ctx context.Context, key client.ObjectKey, uid types.UID, s *stream) {
	var written report
	for {
		r.mu.Lock()
		latest, closing := s.latest, r.closing
		if latest == written {
			delete(r.streams, uid)
		}
		r.mu.Unlock()
		if latest == written {
			return
		}
		if err := r.write(ctx, key, uid, latest); err != nil {
			log.FromContext(ctx).Error(err, "Cannot store a progress report yet", "job", key.String())
		} else {
			written = latest
		}
		if closing {
			return
		}
		select {
		case <-time.After(writePeriod):
		case <-s.hurry:
		}
	}
}

func (r *Reports) write(ctx context.Context, key client.ObjectKey, uid types.UID, latest report) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	reader := client.Reader(r.Client)
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var job trainerv1.TrainJob
		err := reader.Get(ctx, key, &job)
		reader = r.Live
		if err != nil || job.UID != uid || !latest.applyTo(&job) {
			return err
		}
		return r.Client.Status().Update(ctx, &job)
	}))
}

// flush writes what is waiting. No report may be added during or after it.
func (r *Reports) flush() {
	r.mu.Lock()
	r.closing = true
	for _, s := range r.streams {
		s.hurry.Raise()
	}
	r.mu.Unlock()
	r.writers.Wait()
}
