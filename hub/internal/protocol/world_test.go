package protocol

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const modelFenceAfter = 2 * time.Minute

// Promises that a history can break. The world checks them by its own account of what has run.
var (
	errRanTwice   = errors.New("a job ran twice")
	errRunDeleted = errors.New("the hub deleted a run that its job still needed")
	errWrongEnd   = errors.New("a job ended with a result that is not its run's")
	errStuck      = errors.New("a job did not finish once the faults had stopped")
)

// stored is one name in one API server: every version, with nil for none. No version is ever changed.
type stored struct{ versions []*trainerv1.TrainJob }

func (s *stored) now() *trainerv1.TrainJob { return s.versions[len(s.versions)-1] }

// site is a worker cluster, with a controller that runs a copy only while it is released.
type site struct {
	stored
	name          string
	cut, draining bool
	lastContact   time.Time
	// running is true while the copy's pods are.
	running bool
	// lacking keeps the worker from making a JobSet, and rejecting has its nodes fail every pod.
	lacking, rejecting bool
}

// world is one job's name on a hub and two workers.
type world struct {
	random     *rand.Rand
	now        time.Time
	serial     int
	reschedule bool
	job        stored
	sites      []*site
	// ran holds the copies that have had pods, by job. Vandalised holds those that a person deleted.
	ran        map[types.UID][]types.UID
	vandalised []types.UID
	// asked holds the copies that a user has asked to move.
	asked  []types.UID
	broken error
}

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), now: now, ran: map[types.UID][]types.UID{}, job: stored{[]*trainerv1.TrainJob{nil}}}
	for _, name := range []string{"east", "west"} {
		w.sites = append(w.sites, &site{stored: stored{[]*trainerv1.TrainJob{nil}}, name: name, lastContact: now})
	}
	w.reschedule = w.chance(40)
	w.submit()
	return w
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func (w *world) fail(promise error, format string, args ...any) {
	if w.broken == nil {
		w.broken = fmt.Errorf("%w: %s", promise, fmt.Sprintf(format, args...))
	}
}

// put stores a new version, which it owns from now on.
func (w *world) put(s *stored, object *trainerv1.TrainJob) *trainerv1.TrainJob {
	if w.serial++; object != nil {
		if object.ResourceVersion = strconv.Itoa(w.serial); object.UID == "" {
			object.UID, object.CreationTimestamp = types.UID("uid-"+object.ResourceVersion), *lifecycle.Stamp(w.now)
		}
	}
	s.versions = append(s.versions, object)
	return object
}

func (w *world) edit(s *stored, change func(*trainerv1.TrainJob)) {
	if s.now() != nil {
		next := s.now().DeepCopy()
		change(next)
		w.put(s, next)
	}
}

func (w *world) submit() { w.put(&w.job, &trainerv1.TrainJob{}) }

func (w *world) site(name string) *site {
	return w.sites[slices.IndexFunc(w.sites, func(s *site) bool { return s.name == name })]
}

// disturb plays one act of a user, an administrator or the network.
func (w *world) disturb() {
	switch s, n := w.sites[w.random.IntN(len(w.sites))], w.random.IntN(100); {
	case n < 15:
		w.edit(&w.job, func(job *trainerv1.TrainJob) { job.Spec.Suspend = new(w.chance(40)) })
	case n < 25:
		if w.put(&w.job, nil); w.chance(80) {
			w.submit()
		}
	case n < 28:
		w.reschedule = true
	case n < 34 && w.job.now() != nil && lifecycle.IsPlaced(w.job.now()):
		w.asked = append(w.asked, w.job.now().Status.Placement.CopyUID)
	case n < 40:
		s.lacking, s.rejecting = w.chance(40), w.chance(40)
	case n < 55:
		s.draining = !s.draining
	case n < 70:
		s.cut = !s.cut
	case n < 73 && s.now() != nil:
		w.vandalised = append(w.vandalised, s.now().UID)
		w.edit(&s.stored, func(c *trainerv1.TrainJob) { c.DeletionTimestamp = lifecycle.Stamp(w.now) })
	default:
		w.wait(time.Duration(w.random.IntN(200)) * time.Second)
	}
}

// wait passes time, in which a worker that is cut off fences its copy.
func (w *world) wait(d time.Duration) {
	w.now = w.now.Add(d)
	for _, s := range w.sites {
		if !s.cut {
			s.lastContact = w.now
		} else if c := s.now(); c != nil && jobsync.MarksOf(c).FenceAfter > 0 && !lifecycle.ExecutionOf(c).Fenced &&
			w.now.Sub(s.lastContact) >= modelFenceAfter && w.now.Sub(c.CreationTimestamp.Time) >= modelFenceAfter {
			s.running = false
			w.edit(&s.stored, func(c *trainerv1.TrainJob) { c.Status.Execution.Fenced = true })
		}
	}
}

// work is one step of a worker's controller and its pods.
func (w *world) work(s *site, mayFinish bool) {
	c := s.now()
	if c == nil {
		return
	}
	marks, execution := jobsync.MarksOf(c), lifecycle.ExecutionOf(c)
	switch {
	case c.DeletionTimestamp != nil:
		s.running = false
		w.put(&s.stored, nil)
	case lifecycle.Finished(c):
	case marks.FenceAfter > 0 && !execution.FenceArmed:
		w.edit(&s.stored, func(c *trainerv1.TrainJob) { c.Status.Execution.FenceArmed = true })
	case (marks.Hold == "" || marks.Hold == api.HoldRoom) && !execution.Scheduled && s.lacking != lacks(lifecycle.Current(c)):
		state := map[bool]string{true: api.ReasonMissingDependency, false: api.ReasonStarting}[s.lacking]
		w.edit(&s.stored, func(c *trainerv1.TrainJob) { lifecycle.Enter(c, lifecycle.Pending(state, ""), w.now) })
	case s.running && mayFinish:
		s.running = false
		w.edit(&s.stored, func(c *trainerv1.TrainJob) { lifecycle.Enter(c, complete, w.now) })
	case s.running && marks.HeldForMove() && !marks.MayStop(execution):
	case marks.Hold != "" || execution.Fenced:
		if s.running = false; marks.HeldForMove() && execution.StoppedFor != marks.Hold {
			w.edit(&s.stored, func(c *trainerv1.TrainJob) { c.Status.Execution.StoppedFor = marks.Hold })
		}
	case !execution.Scheduled && s.lacking:
	case !execution.Scheduled && s.rejecting:
		w.edit(&s.stored, func(c *trainerv1.TrainJob) {
			c.Status.Execution.Scheduled, c.Status.Execution.Stuck = true, api.ReasonPodRejected
			lifecycle.Enter(c, lifecycle.Failed("FailedJobs", ""), w.now)
		})
	case !s.running:
		w.start(s, marks.Job)
	}
}

func (w *world) start(s *site, job types.UID) {
	for _, other := range w.sites {
		if other.running && jobsync.MarksOf(other.now()).Job == job {
			w.fail(errRanTwice, "on %s and %s at once", other.name, s.name)
		}
	}
	if !slices.Contains(w.ran[job], s.now().UID) {
		if slices.ContainsFunc(w.ran[job], w.mustStay) {
			w.fail(errRanTwice, "as copies %v and %s", w.ran[job], s.now().UID)
		}
		w.ran[job] = append(w.ran[job], s.now().UID)
	}
	s.running = true
	w.edit(&s.stored, func(c *trainerv1.TrainJob) {
		c.Status.Execution.Scheduled, c.Status.Execution.StoppedFor = true, ""
		lifecycle.Enter(c, lifecycle.Running(api.ReasonPodsReady, ""), w.now)
	})
}

// mustStay tells whether nobody has allowed a copy that has run to restart.
func (w *world) mustStay(copyUID types.UID) bool {
	return !w.reschedule && !slices.Contains(w.asked, copyUID)
}

// locked is an API server's check of a write's preconditions.
func locked(current, read *trainerv1.TrainJob, byVersion bool) error {
	switch {
	case current == nil:
		return apierrors.NewNotFound(schema.GroupResource{}, "")
	case current.UID != read.UID || byVersion && current.ResourceVersion != read.ResourceVersion:
		return errConflict
	}
	return nil
}

// serve is what the API servers do with a step.
func (w *world) serve(in Input, p Plan) (o Outcome) {
	switch step := p.Next.(type) {
	case Seek:
		o.Offer.Why = "no room"
		for _, i := range w.random.Perm(len(w.sites)) {
			if s := w.sites[i]; !s.cut && (!s.draining || step.Resumes && step.Previous == s.name) && step.allows(s.name) {
				o.Offer = Offer{Cluster: s.name}
			}
		}
	case CheckJob:
		if live := w.job.now(); (live == nil) != (in.Job == nil) || live != nil && live.ResourceVersion != in.Job.ResourceVersion {
			o.Err = ErrStale
		}
	case Record:
		if o.Err = locked(w.job.now(), in.Job, true); o.Err == nil {
			o.Object = w.put(&w.job, in.jobWith(*p.Status.DeepCopy()))
			w.checkResult(o.Object)
		}
	case ReadLive:
		if c := w.site(step.Cluster).now(); c != nil && c.UID == step.CopyUID {
			o.Object = c
		}
	case Create:
		s := w.site(step.Cluster)
		if o.Object = s.now(); o.Object == nil {
			c := jobsync.CopyOf(in.Job, jobsync.Target{Hub: in.Info.Hub, Attempt: step.Attempt, FenceAfter: step.FenceAfter})
			c.Status.Execution = &trainerv1.Execution{}
			o.Object = w.put(&s.stored, c)
		}
	case Patch:
		s := w.site(step.From.Cluster)
		if o.Err = locked(s.now(), step.From.TrainJob, true); o.Err == nil {
			o.Object = w.put(&s.stored, step.To.DeepCopy())
		}
	case Delete:
		s := w.site(step.Copy.Cluster)
		if o.Err = locked(s.now(), step.Copy.TrainJob, step.AsRead); o.Err == nil {
			w.checkDeletion(s)
			w.edit(&s.stored, func(c *trainerv1.TrainJob) { c.DeletionTimestamp = &metav1.Time{Time: w.now} })
		}
	}
	return o
}

func (w *world) checkDeletion(s *site) {
	job, c := w.job.now(), s.now()
	if job == nil || job.UID != jobsync.MarksOf(c).Job || lifecycle.Finished(job) || c.DeletionTimestamp != nil {
		return
	}
	recorded := lifecycle.IsPlaced(job) && job.Status.Placement.CopyUID == c.UID
	switch moving := recorded && job.Status.Placement.Move != nil; {
	case recorded && lifecycle.Current(c).Type == api.ConditionComplete:
		w.fail(errRunDeleted, "%s had a result", c.UID)
	case recorded && !moving, w.mustStay(c.UID) && slices.Contains(w.ran[job.UID], c.UID):
		w.fail(errRunDeleted, "%s was neither moving nor free to", c.UID)
	}
}

func (w *world) checkResult(job *trainerv1.TrainJob) {
	switch state := lifecycle.Current(job); {
	case !state.Final():
	case state.Type == api.ConditionComplete && slices.Contains(w.ran[job.UID], job.Status.Placement.CopyUID):
	case state.Reason == api.ReasonWorkerCopyDeleted && slices.Contains(w.vandalised, job.Status.Placement.CopyUID):
	default:
		w.fail(errWrongEnd, "%v", state)
	}
}
