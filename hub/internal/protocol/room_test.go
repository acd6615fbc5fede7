package protocol

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const (
	intends      = "Record(intent) Patch(" + token + ")"
	requestToken = api.HoldRequestedMovePrefix + "7"
)

func revised(s *scene)   { s.Workers[0].Revised, s.Workers[1].Revised = true, true }
func unrevised(s *scene) { s.Workers[0].Revised = false }

func pending(reason string) change { return reports(lifecycle.Pending(reason, "why")) }

func executes(change func(*trainerv1.Execution)) change {
	return func(s *scene) { change(s.Copies[0].Status.Execution) }
}

func placedFor(d time.Duration) change {
	return func(s *scene) {
		s.Job.Status.Placement.Time, s.Job.Status.StartTime = lifecycle.Stamp(now.Add(-d)), lifecycle.Stamp(now.Add(-d))
	}
}

func TestAJobThatCannotUseItsRoomGivesItBack(t *testing.T) {
	autoscales := func(s *scene) { s.Workers[0].Autoscales = true }
	for name, c := range map[string]struct {
		changes []change
		keeps   bool
	}{
		"it is starting":              {nil, true},
		"its worker is silent":        {given(cutOff), true},
		"its nodes are being bought":  {given(pending(api.ReasonUnschedulable), autoscales), true},
		"a Secret is missing":         {given(missing), false},
		"its name is taken":           {given(pending(api.ReasonNameInUse)), false},
		"its pods are refused":        {given(pending(api.ReasonPodCreationFailed)), false},
		"its JobSet is refused":       {given(pending(api.ReasonResourcesCreationFailed)), false},
		"no node will do":             {given(pending(api.ReasonUnschedulable)), false},
		"Kueue has no quota":          {given(executes(func(e *trainerv1.Execution) { e.QuotaRefused = true })), false},
		"its pods are gated":          {given(func(s *scene) { s.Info.Gated, s.Copies[0].Status.Execution.JobSetUID = true, "set" }), false},
		"it waits to resume":          {given(held(api.HoldSuspend)), false},
		"the worker's admin holds it": {given(reports(lifecycle.Suspended(api.ReasonSuspended, ""))), false},
	} {
		_, p := newScene(append(given(revised), c.changes...)...).run(t)
		NewWithT(t).Expect([]bool{p.Booking.Room, p.Booking.Idle}).To(Equal([]bool{c.keeps, !c.keeps}), name)
	}
}

func TestAwaitingRoom(t *testing.T) {
	const releases = "Seek Supply CheckJob Patch(release)"
	roomless, resumed := held(api.HoldRoom), held(api.HoldSuspend)
	check(t, map[string]expectation{
		"a blocked copy is held":             {given(missing), "Supply(runtime) Seek CheckJob Patch(room)", api.ReasonMissingDependency, "on east"},
		"so is one that meets an error":      {given(pending(api.ReasonResourcesCreationFailed), placedFor(0)), "CheckJob Patch(room)", api.ReasonResourcesCreationFailed, ""},
		"unless its worker is too old":       {given(missing, unrevised), "Supply(runtime) Seek", api.ReasonMissingDependency, ""},
		"for as long as it is blocked":       {given(missing, roomless, roomOn("east")), "Supply(runtime) Seek", api.ReasonMissingDependency, ""},
		"and then asks for room":             {given(roomless), "Seek", waiting, "no room"},
		"which lets it go":                   {given(roomless, roomOn("east")), releases, starting, ""},
		"a resumed job waits":                {given(resumed, scheduled, roomOn("west")), "Seek", waiting, "no room"},
		"until its own cluster has room":     {given(resumed, scheduled, roomOn("west", "east")), releases, starting, ""},
		"or moves if it may":                 {given(resumed, scheduled, reschedulable, roomOn("west")), "Seek " + intends, api.ReasonRestarting, "no room to start again"},
		"but not while its old pods may end": {given(resumed, scheduled, reschedulable, roomOn("west"), placedFor(time.Second)), "Seek", waiting, ""},
	}, revised)
}

func TestLeavingAClusterWhereAJobCannotStart(t *testing.T) {
	const removes = "ReadLive Record(confirmed) ReadLive CheckJob Delete(copy)"
	unschedulable, failed := pending(api.ReasonUnschedulable), reports(lifecycle.Failed("FailedJobs", "rejected"))
	stuck := func(reason string) change {
		return executes(func(e *trainerv1.Execution) { e.Scheduled, e.NeverRan, e.Stuck = true, true, reason })
	}
	halfStarted := func(s *scene) {
		unschedulable(s)
		lifecycle.Enter(s.Job, lifecycle.Current(s.Copies[0].TrainJob), now.Add(-time.Minute))
		s.Workers[0].StartTimeout, s.Copies[0].Status.Execution.Scheduled, s.Copies[0].Status.Execution.IdleGPUs = time.Minute, true, 2
	}
	noQuota := func(s *scene) {
		reports(lifecycle.Suspended(api.ReasonWaitingForQuota, "no quota"))(s)
		s.Copies[0].Status.Execution.QuotaRefused = true
	}
	noImage, wanted := pending(api.ReasonImagePullFailed), func(s *scene) { s.Info.Wanted = true }
	check(t, map[string]expectation{
		"a queue is left for a cluster with room": {given(noQuota, placedFor(0), roomOn("west")), "Seek " + intends, waiting, "no quota"},
		"and for no other":                        {given(noQuota), "Seek Supply", api.ReasonWaitingForQuota, ""},
		"a scheduler gets 30 seconds":             {given(unschedulable, placedFor(29*time.Second), roomOn("west")), "Supply", api.ReasonUnschedulable, ""},
		"and no more":                             {given(unschedulable, placedFor(30*time.Second), roomOn("west")), "Seek " + intends, waiting, "within 30s"},
		"an autoscaler gets startTimeout":         {given(unschedulable, roomOn("west"), func(s *scene) { s.Workers[0].Autoscales = true }), "Supply", api.ReasonUnschedulable, ""},
		"refused pods try elsewhere":              {given(pending(api.ReasonPodCreationFailed), roomOn("west")), "Seek " + intends, waiting, "why"},

		"a job whose pods were rejected has not run": {given(failed, stuck(api.ReasonPodRejected)), removes, waiting, "rejected"},
		"any other failure is its result":            {given(failed, scheduled), "Record(result)", "FailedJobs", ""},
		"a job without an image keeps idle nodes":    {given(noImage, stuck(api.ReasonImagePullFailed)), "Supply", api.ReasonImagePullFailed, ""},
		"until another wants them":                   {given(noImage, stuck(api.ReasonImagePullFailed), wanted), intends, waiting, "why"},

		"half a job says what it holds": {given(halfStarted, roomOn("west")), "Supply", api.ReasonUnschedulable, "it holds 2 GPUs meanwhile; to restart it elsewhere, run kubectl trainyard move"},
		"and lets go if it may":         {given(halfStarted, reschedulable), intends, api.ReasonRestarting, "within 1m"},
	}, revised)
}

func TestMovingAtAUsersWord(t *testing.T) {
	const requests = "Seek Record(intent) Patch(" + requestToken + ")"
	asked := func(move settings.Move) change { return func(s *scene) { s.Info.Settings.Move = move } }
	underWay := func(s *scene) {
		s.Job.Status.Placement.Move = &trainerv1.Move{Token: requestToken, Reason: api.MoveRequested}
	}
	check(t, map[string]expectation{
		"a job that has run moves":          {given(roomOn("east", "west")), requests, api.ReasonRestarting, "a user asked"},
		"once there is room":                {given(roomOn("east")), "Seek Supply", api.ReasonTraining, "it was asked to move, but no room"},
		"where it was asked to go":          {given(roomOn("west"), asked(settings.Move{CopyUID: "copy", To: "north"})), "Seek Supply", api.ReasonTraining, "asked to move"},
		"only in the attempt that is named": {given(roomOn("west"), asked(settings.Move{CopyUID: "earlier"})), "Supply", api.ReasonTraining, ""},
		"and from a worker that can":        {given(roomOn("west"), unrevised), "Supply", api.ReasonTraining, "until that worker is upgraded"},
		"its copy goes only once echoed":    {given(underWay, held(requestToken)), "", api.ReasonRestarting, ""},
		"and then does":                     {given(underWay, echoes(requestToken)), "Record(confirmed) ReadLive CheckJob Delete(copy)", api.ReasonRestarting, ""},
		"unless it has ended":               {given(underWay, confirmed, echoes(requestToken), jobSet(JobSet{Result: complete})), "ReadLive Record(result)", "Done", ""},
	}, revised, scheduled, reports(lifecycle.Running(api.ReasonTraining, "x")), asked(settings.Move{CopyUID: "copy"}))
}

func TestALateFenceCountsOnlyOnceTheWorkerHasArmedIt(t *testing.T) {
	g := NewWithT(t)
	late := given(revised, scheduled, draining, func(s *scene) { s.Info.Settings.Reschedule = true })
	s := newScene(late...)
	_, p := s.run(t)
	g.Expect(jobsync.MarksOf(last[Patch](s.Input).Object).FenceAfter).To(Equal(5 * time.Minute))
	g.Expect(p.Status.Placement).To(And(HaveField("FenceAfter", BeNil()), HaveField("Move", BeNil())))

	late = append(late, func(s *scene) { s.Copies[0].TrainJob = jobsync.WithFence(s.Copies[0].TrainJob, time.Minute) })
	_, p = newScene(late...).run(t)
	g.Expect(p.Status.Placement.FenceAfter).To(BeNil())
	_, p = newScene(append(late, executes(func(e *trainerv1.Execution) { e.FenceArmed = true }))...).run(t)
	g.Expect(p.Status.Placement).To(And(HaveField("FenceAfter.Duration", time.Minute), HaveField("Move.Reason", api.MoveDrain)))
}
