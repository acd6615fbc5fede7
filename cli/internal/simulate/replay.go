package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// Options are the settings to try.
type Options struct {
	Policy placement.Policy
	// GPUsPerPod divides a larger job into pods. The default is the fleet's largest node.
	GPUsPerPod int64
	// Only what lies from From up to To, in the trace's seconds, is measured. A To of zero is the end.
	From, To float64
}

// run is a job that has been submitted.
type run struct {
	Job
	key        types.NamespacedName
	request    *placement.Request
	pods, each int64
	worker     *worker
	nodes      []int
	end        float64
}

type replay struct {
	Options
	scheduler *placement.Scheduler
	workers   map[string]*worker
	// empty is the fleet without jobs.
	empty    []*placement.View
	requests map[requestKey]*placement.Request

	now     float64
	waiting map[types.NamespacedName]*run
	woken   []types.NamespacedName
	// running is by falling end.
	running []*run
	meter   *meter
}

type requestKey struct {
	gpus      int64
	namespace string
}

// Replay runs the jobs, which are in order of submission, to their end. Nothing takes time but a job.
func Replay(ctx context.Context, jobs []Job, fleet []Cluster, options Options) (*Result, error) {
	r := &replay{Options: options, workers: map[string]*worker{}, requests: map[requestKey]*placement.Request{}, waiting: map[types.NamespacedName]*run{}}
	r.scheduler = placement.NewScheduler(func(job types.NamespacedName) { r.woken = append(r.woken, job) })
	r.scheduler.SetPolicy(options.Policy)
	var total, largest int64
	for i, cluster := range fleet {
		w := newWorker(i, cluster)
		r.workers[w.object.Name], r.empty = w, append(r.empty, placement.NewView(w.report()))
		r.scheduler.SetCluster(w.object.Name, w.report())
		for _, gpus := range cluster.Nodes {
			total, largest = total+gpus, max(largest, gpus)
		}
	}
	if total == 0 {
		return nil, errors.New("the fleet has no GPUs; describe one, as in --fleet 16x8,8x8")
	}
	r.GPUsPerPod, r.meter = cmp.Or(r.GPUsPerPod, largest), newMeter(total, options)
	r.scheduler.Open()

	for next := 0; next < len(jobs) || len(r.running) > 0; {
		if r.now = math.Inf(1); next < len(jobs) {
			r.now = jobs[next].Submitted
		}
		if len(r.running) > 0 {
			r.now = min(r.now, r.running[len(r.running)-1].end)
		}
		r.meter.advance(r.now)
		r.scheduler.Advance(timeOf(r.now))
		err := cmp.Or(ctx.Err(), r.endJobs())
		for ; err == nil && next < len(jobs) && jobs[next].Submitted == r.now; next++ {
			err = r.submit(next, jobs[next])
		}
		if err != nil {
			return nil, err
		}
	}
	if len(r.waiting) > 0 {
		return nil, fmt.Errorf("%s never started on the empty fleet, which is a bug in placement", text.Count(len(r.waiting), "job"))
	}
	return r.meter.result()
}

func timeOf(seconds float64) time.Time { return time.UnixMilli(int64(min(seconds, 1e15) * 1000)) }

func (r *replay) submit(index int, job Job) error {
	pods := max((job.GPUs+r.GPUsPerPod-1)/r.GPUsPerPod, 1)
	j := &run{Job: job, key: types.NamespacedName{Namespace: job.Namespace, Name: fmt.Sprintf("%07d", index)}, pods: pods, each: (job.GPUs + pods - 1) / pods}
	request, known := r.requests[requestKey{job.GPUs, job.Namespace}]
	if !known {
		demand := placement.NewDemand(placement.Pods{Count: pods, Requests: corev1.ResourceList{gpu: *resource.NewQuantity(j.each, resource.DecimalSI)}})
		request = &placement.Request{Load: placement.Load{Demand: demand, Namespace: job.Namespace}, Selector: labels.Everything(), Pack: r.Policy.Pack}
		if placement.Choose(r.empty, request) == nil {
			request = nil
		}
		r.requests[requestKey{job.GPUs, job.Namespace}] = request
	}
	if j.request = request; request == nil {
		r.meter.tooLarge++
		return nil
	}
	r.meter.waiting[j.pods*j.each]++
	// An offer to the job that asks is the first of its pass, and wakes nobody.
	if r.waiting[j.key] = j; r.ask(j) && !slices.Contains(r.woken, j.key) {
		r.woken = slices.Insert(r.woken, 0, j.key)
	}
	return r.startJobs()
}

func (r *replay) endJobs() error {
	changed := sets.New[*worker]()
	for last := len(r.running) - 1; last >= 0 && r.running[last].end <= r.now; last-- {
		j := r.running[last]
		j.worker.release(j.nodes, j.each)
		r.scheduler.Unbook(j.key)
		r.meter.used -= j.pods * j.each
		r.running = r.running[:last]
		changed.Insert(j.worker)
	}
	r.report(changed)
	return r.startJobs()
}

func (r *replay) report(changed sets.Set[*worker]) {
	reports := map[string]*placement.Cluster{}
	for w := range changed {
		reports[w.object.Name] = w.report()
	}
	if len(reports) > 0 {
		r.scheduler.SetClusters(reports)
	}
}

// startJobs takes up every offer in the order of their making, and has the workers report, until there is none.
func (r *replay) startJobs() error {
	for len(r.woken) > 0 {
		woken, changed := r.woken, sets.New[*worker]()
		// A job may be woken for a new reason first, but never after its offer.
		last := map[types.NamespacedName]int{}
		for i, key := range woken {
			last[key] = i
		}
		r.woken = nil
		for i, key := range woken {
			if j := r.waiting[key]; j != nil && last[key] == i && r.ask(j) {
				if err := r.start(j); err != nil {
					return err
				}
				changed.Insert(j.worker)
			}
		}
		r.report(changed)
	}
	return nil
}

// ask tells whether the job has an offer.
func (r *replay) ask(j *run) bool {
	j.worker = r.workers[r.scheduler.Seek(j.key, placement.Rank{Priority: j.Priority, Created: timeOf(j.Submitted)}, j.request).Cluster]
	return j.worker != nil
}

func (r *replay) start(j *run) (err error) {
	if j.nodes, err = j.worker.schedule(j.pods, j.each); err != nil {
		return fmt.Errorf("a job of %d GPUs was sent to a cluster where %w, which is a bug in placement", j.GPUs, err)
	}
	r.scheduler.Book(j.key, j.worker.object.Name, counted, j.request.Load)
	delete(r.waiting, j.key)
	j.end = r.now + j.Duration
	at, _ := slices.BinarySearchFunc(r.running, j, func(a, b *run) int { return cmp.Compare(b.end, a.end) })
	r.running = slices.Insert(r.running, at, j)
	r.meter.start(j.Job, j.pods*j.each)
	return nil
}
