package chaos

import (
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// life is all the events of one object.
type life struct {
	uid    types.UID
	events History
	// children are the objects that this one controls. Those of a hub's job include its copies.
	children []*life
	parent   *life
}

// livesOf sorts a history by object, in order of first appearance, and links the objects. A lost job
// goes on as the restored job of its name, from when that has its status.
func livesOf(history History, lost sets.Set[types.UID]) (lives []*life) {
	byUID, awaited := map[types.UID]*life{}, map[string]*life{}
	for _, event := range history {
		uid := event.Object.GetUID()
		job := event.hubJob()
		switch restored := job != nil && job.Labels[api.LabelRestore] != ""; {
		case lost.Has(uid) && event.Gone:
			awaited[job.Name] = byUID[uid]
		case restored && job.Status.AdoptedUID == "":
			continue
		case restored && awaited[job.Name] != nil:
			earlier := awaited[job.Name]
			byUID[uid], earlier.events = earlier, earlier.events[:len(earlier.events)-1]
			delete(awaited, job.Name)
		}
		if byUID[uid] == nil {
			byUID[uid] = &life{uid: uid}
			lives = append(lives, byUID[uid])
		}
		byUID[uid].events = append(byUID[uid].events, event)
	}
	for _, l := range lives {
		if l.parent = byUID[parentOf(l.events[0].Object)]; l.parent != nil {
			l.parent.children = append(l.parent.children, l)
		}
	}
	return lives
}

func parentOf(object client.Object) types.UID {
	// Beside the hub, the hub's job owns the JobSet of its copy.
	if set, ok := object.(*jobset.JobSet); ok && set.Annotations[api.AnnotationMadeFor] != "" {
		return types.UID(set.Annotations[api.AnnotationMadeFor])
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	if _, isJob := object.(*trainerv1.TrainJob); isJob {
		return types.UID(object.GetAnnotations()[api.AnnotationJobUID])
	}
	return ""
}

func (l *life) last() *Event { return l.events[len(l.events)-1] }

func (l *life) String() string {
	object := l.last().Object
	return fmt.Sprintf("%s %s (%.8s) on %s", reflect.TypeOf(object).Elem().Name(), object.GetName(), l.uid, l.last().Cluster)
}

// hubJob returns the event's object if that is a hub's job, and not a copy beside it.
func (e *Event) hubJob() *trainerv1.TrainJob {
	if job, ok := e.Object.(*trainerv1.TrainJob); ok && e.Cluster == fleet.HubName && job.Kind != yardv1.TrainJobCopyKind {
		return job
	}
	return nil
}

func is[T client.Object](l *life) bool {
	_, ok := l.last().Object.(T)
	return ok
}

// first returns the first event whose object is a T that passes the test, or nil.
func first[T client.Object](l *life, test func(T) bool) *Event {
	for _, event := range l.events {
		if object, ok := event.Object.(T); ok && test(object) {
			return event
		}
	}
	return nil
}

// deletion returns the first sign that the object was deleted, or nil.
func (l *life) deletion() *Event {
	if i := slices.IndexFunc(l.events, func(e *Event) bool { return e.Gone || e.Object.GetDeletionTimestamp() != nil }); i >= 0 {
		return l.events[i]
	}
	return nil
}

// below returns the descendants of type T.
func below[T client.Object](l *life) (found []*life) {
	for _, child := range l.children {
		if is[T](child) {
			found = append(found, child)
		}
		found = append(found, below[T](child)...)
	}
	return found
}

// onNode returns when a pod got its node and when it stopped. Either is nil if it never did.
func onNode(pod *life) (from, until *Event) {
	from = first(pod, func(p *corev1.Pod) bool { return p.Spec.NodeName != "" })
	until = first(pod, func(p *corev1.Pod) bool {
		return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
	})
	if until == nil && pod.last().Gone {
		until = pod.last()
	}
	return from, until
}

// recording returns the event in which the hub recorded a copy, or nil.
func recording(job, jobCopy *life) *Event {
	return first(job, func(j *trainerv1.TrainJob) bool {
		return j.Status.Placement != nil && j.Status.Placement.CopyUID == jobCopy.uid
	})
}

// givenUpAsLost tells whether the hub decided to do without a copy because its worker was silent. A
// result that shows while the copy is being deleted ends such a move before it becomes a departure.
func givenUpAsLost(job, jobCopy *life) bool {
	return departure(job, jobCopy) == api.MoveWorkerLost || first(job, func(job *trainerv1.TrainJob) bool {
		placed := job.Status.Placement
		return placed != nil && placed.CopyUID == jobCopy.uid && placed.Move != nil && placed.Move.Confirmed && placed.Move.Reason == api.MoveWorkerLost
	}) != nil
}

// departure returns the reason for which the hub gave up a recorded copy, or "".
func departure(job, jobCopy *life) string {
	recorded := false
	for _, event := range job.events {
		switch placed := event.Object.(*trainerv1.TrainJob).Status.Placement; {
		case placed == nil:
		case placed.CopyUID == jobCopy.uid:
			recorded = true
		case recorded && len(placed.Departures) > 0:
			return placed.Departures[len(placed.Departures)-1].Reason
		}
	}
	return ""
}
