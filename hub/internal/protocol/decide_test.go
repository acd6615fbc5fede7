package protocol

import (
	"errors"
	"fmt"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

var (
	complete = lifecycle.State{Type: api.ConditionComplete, Reason: "Done"}
	missing  = reports(lifecycle.Pending(api.ReasonMissingDependency, "missing x"))

	errRefused  = errors.New("no way")
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "job", errors.New("changed"))
	errInvalid  = apierrors.NewInvalid(schema.GroupKind{}, "job", nil)
)

const (
	starting = api.ReasonStarting
	waiting  = api.ReasonWaitingForCluster
	unheard  = api.ReasonWorkerUnreachable
	departs  = "Record(attempt-2) Seek"
)

func TestPlacing(t *testing.T) {
	const dispatched = "Seek Create(east) Record(east) Supply Patch(release)"
	obstacle := func(err error) change { return func(s *scene) { s.Info.Obstacle = err } }
	heldCopy, foreign := has(copyOn("east", "held", 1, api.HoldDispatch)), has(marked(copyOn("west", "x", 1, ""), "other", "job"))
	secondAttempt := func(s *scene) { s.Job.Status.Placement = &trainerv1.Placement{Attempt: 2} }
	takenBy := func(hub, job string) change {
		return func(s *scene) { s.taken = marked(copyOn("east", "x", 1, ""), hub, job).TrainJob }
	}
	slowly := func(s *scene) { s.slow = createRetryWindow }
	check(t, map[string]expectation{
		"a copy is created held, recorded and released": {given(roomOn("east")), dispatched, starting, "on east"},
		"without room the job says why":                 {nil, "Seek", waiting, "no room"},
		"a failed record releases nothing":              {given(roomOn("east"), fails("Record(east)", errRefused)), "Seek Create(east) Record(east)", "", ""},
		"an offer of a closed cluster is not taken":     {given(roomOn("east"), draining), "Seek", "", ""},

		"a deadline ends the wait":      {given(overdue, heldCopy), "Record(result) Delete(held)", api.ReasonDeadlineExceeded, ""},
		"so does a job that is invalid": {given(obstacle(lifecycle.Permanent(errRefused)), suspended), "Record(result)", api.ReasonResourcesCreationFailed, "no way"},
		"an obstacle is shown":          {given(obstacle(errRefused), heldCopy), "", api.ReasonResourcesCreationFailed, "no way; retrying"},
		"a suspended job seeks nothing": {given(suspended, roomOn("east")), "", api.ReasonSuspended, ""},

		"a held copy is recorded":              {given(heldCopy), "Record(east) Supply Patch(release)", starting, ""},
		"but given up by a suspended job":      {given(heldCopy, suspended), "Record(attempt-2) Delete(held)", api.ReasonSuspended, ""},
		"or on a cluster that is closed":       {given(heldCopy, draining), departs + " Record(attempt-2) Delete(held)", waiting, earlierCopy},
		"and left on one that is connecting":   {given(heldCopy, func(s *scene) { s.Workers[0].NotReady = api.ReasonConnecting }), "Seek", waiting, ""},
		"a released copy is always recorded":   {given(heldCopy, has(copyOn("west", "lost", 1, "")), draining), "Record(west) Supply Delete(held)", starting, "on west"},
		"another hub's copy blocks the name":   {given(foreign, roomOn("east")), "", api.ReasonNameInUse, "west holds a job"},
		"and gives a held copy up":             {given(foreign, heldCopy), "Record(attempt-2) Delete(held)", api.ReasonNameInUse, ""},
		"the last attempt's copy goes first":   {given(secondAttempt, has(copyOn("west", "old", 1, "")), roomOn("east")), "Record(attempt-2) Delete(old)", api.ReasonRestarting, "removed from west"},
		"a namesake's copy blocks its cluster": {given(has(marked(copyOn("east", "old", 1, ""), "hub", "earlier")), roomOn("east")), "Seek Record(attempt-1) Delete(old)", waiting, earlierCopy},

		"a refused create is tried again":       {given(roomOn("east", "west"), fails("Create(east)", errRefused)), "Seek Create(east)", "", ""},
		"until it has lasted, and then avoided": {given(roomOn("east", "west"), fails("Create(east)", errRefused), slowly), "Seek Create(east) Seek Create(west) Record(west) Supply Patch(release)", starting, ""},
		"with its reason":                       {given(roomOn("east"), fails("Create(east)", errRefused), slowly), "Seek Create(east) Seek", api.ReasonResourcesCreationFailed, "east:no way"},
		"an invalid copy fails the job":         {given(roomOn("east"), fails("Create(east)", errInvalid)), "Seek Create(east) Record(result)", api.ReasonResourcesCreationFailed, "on east"},
		"a worker's own job is avoided at once": {given(roomOn("east"), takenBy("", "")), "Seek Create(east) Seek", api.ReasonNameInUse, "not this hub's"},
		"a namesake's copy is not recorded":     {given(roomOn("east"), takenBy("hub", "earlier")), "Seek Create(east)", "", ""},
	}, unplaced)
}

func TestABusyWorkerCostsNoStatusWrite(t *testing.T) {
	s := newScene(unplaced, roomOn("east"), fails("Create(east)", ErrBusy), func(s *scene) { s.Job.Status.StartTime = nil })
	_, p := s.run(t)
	NewWithT(t).Expect(p).To(And(HaveField("Status", BeZero()), HaveField("Booking", Booking{Line: true}), HaveField("Memory.Eligible", now)))
}

func TestAWaitingJobIsNotRewrittenWhileAWorkerConnects(t *testing.T) {
	waited := func(s *scene) {
		s.Job.Status.Refusals = []trainerv1.Refusal{{Cluster: "west"}}
		lifecycle.Enter(s.Job, lifecycle.Pending(waiting, "as the last leader said"), now)
	}
	connecting := func(s *scene) { s.Workers[1].NotReady = api.ReasonConnecting }
	check(t, map[string]expectation{
		"it keeps its reason":        {given(waited, connecting), "Seek", waiting, "last leader"},
		"until all have answered":    {given(waited), "Seek", waiting, "no room"},
		"a new job gets one at once": {given(connecting), "Seek", waiting, "no room"},
		"and room is taken at once":  {given(waited, connecting, roomOn("east")), "Seek Create(east) Record(east) Supply Patch(release)", starting, ""},
	}, unplaced)
}

func TestRefusalsLastAsLongAsTheWait(t *testing.T) {
	g, s := NewWithT(t), newScene(unplaced)
	_, p := s.run(t)
	g.Expect(p.Status.Refusals).To(ConsistOf(HaveField("Cluster", "east")))
	_, p = newScene(func(s *scene) { s.Job.Status, s.Copies = p.Status, nil }, roomOn("east")).run(t)
	g.Expect(p.Status.Refusals).To(BeEmpty())
}

func TestAClusterThatWasLeftIsAvoidedOrPreferred(t *testing.T) {
	left := func(cluster, reason string, ago time.Duration) trainerv1.Departure {
		return trainerv1.Departure{Cluster: cluster, Reason: reason, Message: "why", Time: *lifecycle.Stamp(now.Add(-ago))}
	}
	type departures = []trainerv1.Departure
	for want, list := range map[string]departures{
		"map[east:why] ":     {left("east", api.MoveStartTimeout, 29*time.Second)},
		"map[] ":             {left("east", api.MoveMissingDependency, 30*time.Second)},
		"map[west:why] ":     {left("east", api.MoveNameInUse, 59*time.Second), left("west", api.MoveNameInUse, 59*time.Second)},
		"map[] east":         {left("east", api.MoveDrain, 0)},
		"map[east:why] west": {left("east", api.MoveStartTimeout, 0), left("west", api.MoveFenced, 0)},
	} {
		s := newScene(absent, func(s *scene) { s.Job.Status.Placement = &trainerv1.Placement{Attempt: 3, Departures: list} })
		seek := Decide(s.Input).Next.(Seek)
		NewWithT(t).Expect(fmt.Sprint(seek.Refusals, " ", seek.Previous)).To(Equal(want))
	}
}

func TestFollowingAndReleasing(t *testing.T) {
	active := func(s *scene) { s.Job.Status.JobsStatus = []upstream.JobStatus{{Name: "node", Active: new(int32(1))}} }
	leftWest := func(s *scene) {
		s.Job.Status.Placement.Departures = []trainerv1.Departure{{Cluster: "west", Reason: api.MoveMissingDependency, Message: "missing y"}}
	}
	check(t, map[string]expectation{
		"a copy's state is the job's":         {given(reports(lifecycle.Running(api.ReasonTraining, "x"))), "Supply", api.ReasonTraining, "on east: x"},
		"and so is its result":                {given(reports(complete), overdue, suspended, draining), "Record(result)", "Done", ""},
		"under its cluster's new name":        {given(func(s *scene) { s.Workers[0].Name, s.Copies[0].Cluster = "north", "north" }), "Supply", starting, "on north"},
		"with what other clusters said":       {given(missing, leftWest), "Supply(runtime) Seek", api.ReasonMissingDependency, "missing x; on west: missing y"},
		"a copy from before a write is left":  {given(suspended, func(s *scene) { s.Copies[0].Stale = true }), "", api.ReasonSuspended, ""},
		"a release follows a read of the job": {given(held(api.HoldDispatch)), "Supply CheckJob Patch(release)", starting, ""},
		"and stops if that has changed":       {given(held(api.HoldDispatch), fails("CheckJob", ErrStale)), "Supply CheckJob", "", ""},
		"or the worker is busy":               {given(held(api.HoldDispatch), fails("CheckJob", ErrBusy)), "Supply CheckJob", starting, ""},
		"a suspended job's copy is held":      {given(suspended), "CheckJob Patch(suspend)", api.ReasonSuspended, ""},
		"or said to be out of reach":          {given(suspended, active, cutOff, silentFor(time.Minute)), "", api.ReasonSuspended, "may still be running"},

		"a failed supply holds the release back": {given(held(api.HoldDispatch), fails("Supply", errRefused)), "Supply", api.ReasonResourcesCreationFailed, "on east: no way"},
		"an invalid release is no result": {given(held(api.HoldDispatch), fails("Patch(release)", errInvalid)),
			"Supply CheckJob Patch(release) Supply(runtime)", api.ReasonResourcesCreationFailed, "invalid"},
		"a conflict ends the reconcile": {given(held(api.HoldDispatch), fails("Patch(release)", errConflict), has(copyOn("west", "stray", 1, ""))), "Supply CheckJob Patch(release)", "", ""},
		"a failed hold is told":         {given(suspended, fails("Patch(suspend)", errRefused)), "CheckJob Patch(suspend) Supply(runtime)", api.ReasonSuspended, "east has not been told yet: no way"},
		"and so is a failed delete":     {given(underMove, confirmed, echoes(token), fails("Delete(copy)", errRefused)), "ReadLive CheckJob Delete(copy)", waiting, "not been told yet"},
	})

	_, p := newScene(fails("Supply", errRefused)).run(t)
	NewWithT(t).Expect([]string{stateOf(p).Reason, p.Warning.Message}).To(HaveExactElements(starting, ContainSubstring("on east: no way")))
}

func TestLosing(t *testing.T) {
	const fence = 5*time.Minute + 30*time.Second + time.Minute
	const removes = "ReadLive Record(confirmed) ReadLive CheckJob Delete(copy)"
	hiddenFor := func(d time.Duration) change {
		return func(s *scene) { s.jobSet.Hidden, s.Memory.missingSince = true, now.Add(-d) }
	}
	lostSet := reports(lifecycle.Failed(api.ReasonJobSetDeleted, ""))
	check(t, map[string]expectation{
		"the deadline looks first":     {given(overdue), "ReadLive Record(result) Delete(copy)", api.ReasonDeadlineExceeded, ""},
		"and waits if it cannot":       {given(overdue, fails("ReadLive", errRefused)), "ReadLive", "", ""},
		"a JobSet's result beats it":   {given(overdue, jobSet(JobSet{Result: complete})), "ReadLive Record(result)", "Done", ""},
		"a silent worker defers it":    {given(overdue, cutOff, silentFor(4*time.Minute)), "", unheard, ""},
		"until the worker counts lost": {given(overdue, cutOff, silentFor(5*time.Minute)), "Record(result)", api.ReasonDeadlineExceeded, ""},

		"a short silence changes nothing":      {given(cutOff, silentFor(10*time.Second)), "", "", ""},
		"no silence moves an ordinary job":     {given(cutOff, silentFor(time.Hour)), "", unheard, "(Unreachable); the job stays"},
		"nor a silent controller":              {given(silentFor(time.Hour)), "Supply", unheard, "(NoHeartbeat)"},
		"the fence is waited out":              {given(reschedulable, cutOff, silentFor(fence-time.Second)), "", unheard, "restarts elsewhere"},
		"to its end":                           {given(reschedulable, cutOff, silentFor(fence)), departs, waiting, ""},
		"from the last renewal that was tried": {given(reschedulable, cutOff, silentFor(time.Hour), func(s *scene) { s.Info.LastRenewal = now }), "", unheard, ""},
		"an API that answers is not timed out": {given(reschedulable, silentFor(time.Hour)), removes, waiting, "no heartbeat"},

		"a removed cluster fails the job":    {given(removed), "Record(result)", api.ReasonWorkerLost, ""},
		"even if another has its name":       {given(func(s *scene) { s.Workers[0].ID = "other" }, absent), "Record(result)", api.ReasonWorkerLost, ""},
		"or has it wait out the fence":       {given(reschedulable, removed), "", unheard, "its WorkerCluster was removed"},
		"a forced cluster fails the job":     {given(forced), "ReadLive Record(result) Delete(copy)", api.ReasonWorkerLost, ""},
		"or moves it":                        {given(reschedulable, forced), removes, waiting, "by force"},
		"a deleted JobSet fails the job":     {given(lostSet), "Record(result)", api.ReasonJobSetDeleted, ""},
		"or restarts it":                     {given(reschedulable, lostSet), removes, waiting, "JobSet or namespace was deleted"},
		"a copy being deleted fails the job": {given(deleting), "ReadLive Record(result)", api.ReasonWorkerCopyDeleted, ""},
		"or is waited for":                   {given(reschedulable, deleting), "ReadLive Record(confirmed) ReadLive", waiting, "copy was deleted"},

		"absence is confirmed live":        {given(absent), "ReadLive Record(result)", api.ReasonWorkerCopyDeleted, ""},
		"even if a move was only intended": {given(underMove, absent), "ReadLive Record(result)", api.ReasonWorkerCopyDeleted, ""},
		"but ends a confirmed move":        {given(underMove, confirmed, absent), "ReadLive " + departs, waiting, ""},
		"once the old pods are gone":       {given(reschedulable, underMove, confirmed, absent, jobSet(JobSet{Remains: true})), "ReadLive", api.ReasonRestarting, "to be gone"},
		"or, where they are hidden":        {given(reschedulable, underMove, confirmed, absent, hiddenFor(89*time.Second)), "ReadLive", api.ReasonRestarting, "to be gone"},
		"must be gone":                     {given(reschedulable, underMove, confirmed, absent, hiddenFor(90*time.Second)), "ReadLive " + departs, waiting, ""},
	})
}

func TestAFailureThatOnlyTheJobSetShowsHasItsPod(t *testing.T) {
	failure := &trainerv1.PodFailure{Time: *lifecycle.Stamp(now), Pod: "p", Output: "KeyError"}
	for name, changes := range map[string][]change{
		"at a deadline":          {overdue},
		"on a silent worker":     {reschedulable, silentFor(time.Hour)},
		"as the copy is deleted": {reschedulable, underMove, confirmed, deleting},
		"once the copy is gone":  {absent},
	} {
		_, p := newScene(append(changes, jobSet(JobSet{Result: lifecycle.Failed("FailedJobs", "x"), Failure: failure}))...).run(t)
		NewWithT(t).Expect(stateOf(p).Reason).To(Equal("FailedJobs"), name)
		NewWithT(t).Expect(p.Status.LastFailure).To(Equal(failure), name)
	}
}

func TestMoving(t *testing.T) {
	late := func(s *scene) { s.Workers[0].StartTimeout = time.Minute }
	unschedulable := lifecycle.Pending(api.ReasonUnschedulable, "full")
	pendingFor := func(d time.Duration) change {
		return func(s *scene) { lifecycle.Enter(s.Job, unschedulable, now.Add(-d)) }
	}
	hasRun := func(s *scene) { scheduled(s); reports(unschedulable)(s); late(s); roomOn("west")(s) }
	check(t, map[string]expectation{
		"drain holds a job that never started": {given(draining), intends, waiting, "leaving east"},
		"and leaves one that has":              {given(draining, scheduled), "Supply", starting, ""},
		"a fenced copy moves at once":          {given(reschedulable, scheduled, fenced), intends, api.ReasonRestarting, ""},
		"an old echo confirms nothing":         {given(underMove, echoes(api.HoldMovePrefix+"6")), "CheckJob Patch(" + token + ")", waiting, ""},
		"the echo confirms the move":           {given(underMove, echoes(token)), "Record(confirmed) ReadLive CheckJob Delete(copy)", waiting, ""},
		"unless a pod was scheduled":           {given(underMove, echoes(token), scheduled), "Record(east) Supply Patch(release)", starting, ""},
		"even after the confirmation":          {given(underMove, confirmed, echoes(token), scheduled), "ReadLive Record(east) Supply Patch(release)", starting, ""},
		"a lost echo takes that back":          {given(underMove, confirmed, held(token)), "ReadLive Record(intent)", waiting, ""},
		"a result beats a confirmed move":      {given(reschedulable, underMove, confirmed, echoes(token), jobSet(JobSet{Result: complete})), "ReadLive Record(result)", "Done", ""},
		"the end of a drain ends its move":     {given(underMove, held(token), func(s *scene) { s.Workers[0].Draining = false }), "Record(east) Supply Patch(release)", starting, ""},

		"a missing dependency is supplied again": {given(missing), "Supply(runtime) Seek", api.ReasonMissingDependency, "on east"},
		"and given time to be noticed":           {given(missing, roomOn("west"), func(s *scene) { s.wrote = true }), "Supply(runtime)", api.ReasonMissingDependency, "on east"},
		"before the job moves":                   {given(missing, roomOn("east", "west")), "Supply(runtime) Seek " + intends, api.ReasonMissingDependency, "leaving east"},
		"startTimeout moves a job":               {given(late, roomOn("west")), "Seek " + intends, waiting, "did not start within 1m"},
		"only if there is room":                  {given(late), "Seek Supply", starting, ""},
		"and it could be placed":                 {given(late, roomOn("west"), func(s *scene) { s.Info.Obstacle = errRefused }), "Supply", starting, ""},
		"but not one that has run":               {given(hasRun, pendingFor(time.Hour)), "Supply", api.ReasonUnschedulable, ""},
		"unless it may be rescheduled":           {given(hasRun, reschedulable, pendingFor(time.Minute)), "Seek " + intends, api.ReasonRestarting, ""},
		"and has waited that long again":         {given(hasRun, reschedulable, pendingFor(59*time.Second)), "Supply", api.ReasonUnschedulable, ""},
	})
}

func TestAMoveKeepsItsRoomOnlyWhileItMakesHeadway(t *testing.T) {
	offered := func(ago time.Duration) change { return func(s *scene) { s.Memory.offeredAt = now.Add(-ago) } }
	for name, c := range map[string]struct {
		changes []change
		want    Booking
	}{
		"a move under way":            {given(offered(59 * time.Second)), Booking{Room: true, Line: true}},
		"one that waits for a slot":   {given(offered(59*time.Second), confirmed, fails("ReadLive", ErrBusy)), Booking{Room: true, Line: true}},
		"one that has taken too long": {given(offered(time.Minute)), Booking{Room: true}},
		"a worker that is cut off":    {given(offered(0), cutOff), Booking{Room: true}},
		"a controller that is down":   {given(offered(0), silentFor(time.Second)), Booking{Room: true}},
		"a job that was suspended":    {given(offered(0), suspended), Booking{}},
		"a job that has ended":        {given(offered(0), reports(complete)), Booking{}},
	} {
		_, p := newScene(append(given(underMove), c.changes...)...).run(t)
		NewWithT(t).Expect(p.Booking).To(Equal(c.want), name)
		if c.want.Line {
			NewWithT(t).Expect(p.WakeAt).To(Equal(now.Add(time.Second)), "nothing would give the room back")
		}
	}
}

func TestSweepingAndCollecting(t *testing.T) {
	gone := func(s *scene) { s.Job = nil }
	between := func(s *scene) { s.Job.Status.Placement = &trainerv1.Placement{Attempt: 2}; suspended(s) }
	ttl := func(d time.Duration) change {
		return func(s *scene) { s.Info.Policy.TTL = lifecycle.Limit{Duration: d, Source: lifecycle.FromJob} }
	}
	lastReport := func(s *scene) {
		s.Copies[0].Status.TrainerStatus = &upstream.TrainerStatus{LastUpdatedTime: *lifecycle.Stamp(now)}
	}
	second := has(copyOn("west", "x", 1, api.HoldDispatch))
	check(t, map[string]expectation{
		"a copy whose job is gone":                 {given(gone), "CheckJob Delete(copy)", "", ""},
		"unless that is old news":                  {given(gone, fails("CheckJob", ErrStale)), "CheckJob", "", ""},
		"or it is another hub's":                   {given(gone, func(s *scene) { marked(s.Copies[0], "other", "job") }), "", "", ""},
		"or is going already":                      {given(gone, deleting), "", "", ""},
		"one failure does not spare the next":      {given(gone, second, fails("Delete(copy)", errRefused)), "CheckJob Delete(copy) Delete(x)", "", ""},
		"a second copy of the attempt":             {given(second), "Supply Record(east) Delete(x)", starting, ""},
		"even if the status cannot be written":     {given(second, fails("Record(east)", errRefused)), "Supply Record(east) CheckJob Delete(x)", "", ""},
		"not the one that a restored status names": {given(func(s *scene) { s.Job.UID = "restored" }), "CheckJob Patch(release) Supply", starting, ""},
		"not a copy of a later attempt":            {given(has(copyOn("west", "x", 2, api.HoldDispatch))), "Supply", starting, ""},
		"a copy of an attempt that is over":        {given(between), "Record(attempt-2) Delete(copy)", api.ReasonSuspended, ""},
		"not that of a job that ended itself":      {given(ended("FailedJobs")), "", "FailedJobs", ""},
		"but on a cluster removed by force":        {given(ended("FailedJobs"), forced), "CheckJob Delete(copy)", "FailedJobs", ""},

		"a job is kept until its TTL":    {given(ended("FailedJobs"), ttl(61*time.Second)), "", "FailedJobs", ""},
		"and gets its last report first": {given(ended("FailedJobs"), ttl(time.Minute), lastReport), "Record(result) Collect", "FailedJobs", ""},
		"MultiKueue's gets only its TTL": {given(unplaced, ended("FailedJobs"), ttl(0), func(s *scene) { s.Job.Spec.ManagedBy = new(kueue.MultiKueueControllerName) }), "Collect", "FailedJobs", ""},
	})
}

func TestInheritingAStandaloneJob(t *testing.T) {
	joined := func(s *scene) { s.Workers[1].ID = s.Info.Hub }
	standalone := func(s *scene) { s.Job.Status.Execution = &trainerv1.Execution{JobSetUID: "set"} }
	check(t, map[string]expectation{
		"it goes to no other cluster":       {given(roomOn("east")), "", unheard, "join NAME --beside-hub"},
		"it needs no room where it runs":    {given(joined), "Create(west) Record(west) Supply Patch(release)", starting, "on west"},
		"an obstacle does not stop it":      {given(joined, func(s *scene) { s.Info.Obstacle = errRefused }), "", unheard, "no way"},
		"nor does a namespace that is shut": {given(joined, fails("Create(west)", errRefused)), "Create(west)", unheard, api.LabelHubAccess},
	}, unplaced, standalone)
}
