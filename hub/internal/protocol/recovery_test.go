package protocol

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

const (
	inRecovery = api.ReasonRecovering
	adopts     = "CheckJob Patch(release) Record(east) Supply"
)

func restored(s *scene) {
	s.Job.UID, s.Job.Labels = "restored", map[string]string{api.LabelRestoreName: "monday"}
}
func withoutStatus(s *scene) { s.Job.Status = trainerv1.TrainJobStatus{} }
func westSilent(s *scene)    { s.Workers[1].Reachable = false }
func ofOldHub(s *scene)      { s.Copies[0].Labels[api.LabelHub] = "old" }
func takenOver(s *scene)     { s.Workers[0].TakenOver = []types.UID{"old"} }
func takingOver(s *scene)    { s.Workers[0].TakingOver = true }
func withoutEast(s *scene)   { s.Info.Recovery.Unanswered = []string{"east"} }
func noJob(s *scene)         { s.Job = nil }

func TestAdopting(t *testing.T) {
	justNow := func(s *scene) { s.Job.CreationTimestamp = *lifecycle.Stamp(now) }
	expired := func(s *scene) { s.Info.Policy.TTL.Source = lifecycle.FromJob }
	check(t, map[string]expectation{
		"a job with its status keeps its copy": {nil, adopts, starting, "on east"},
		"and so does one without":              {given(withoutStatus, westSilent), adopts, starting, "on east"},
		"or takes its result":                  {given(withoutStatus, reports(complete)), "CheckJob Patch(release) Record(east) Record(result)", "Done", ""},
		"a finished job keeps its pods":        {given(ended("FailedJobs")), "CheckJob Patch(release) Record(result)", "FailedJobs", ""},
		"and is not collected before":          {given(ended("FailedJobs"), expired, cutOff), "", "FailedJobs", ""},
		"the latest attempt wins":              {given(has(copyOn("west", "later", 2, ""))), "CheckJob Patch(release) Record(west) Supply Record(west) Delete(copy)", starting, "on west"},
		"a refused mark deletes nothing":       {given(fails("Patch(release)", errRefused)), "CheckJob Patch(release)", api.ReasonResourcesCreationFailed, "no way"},
		"a restore under way is left alone":    {given(func(s *scene) { s.Info.Recovery = Recovery{Paused: true, Restoring: true} }), "", "", ""},

		"an earlier hub's run needs a takeover": {given(ofOldHub, roomOn("west")), "", inRecovery, "take-over old"},
		"which must be complete":                {given(ofOldHub, takingOver), "", inRecovery, "may be running on east"},
		"and is then taken":                     {given(ofOldHub, takenOver), adopts, starting, "on east"},

		"a silent worker may have the run":     {given(withoutStatus, cutOff, roomOn("west")), "", inRecovery, "may be running on east"},
		"unless an administrator goes on":      {given(withoutStatus, cutOff, withoutEast), "Record(attempt-1) Seek", waiting, "no room"},
		"it may have a fenced run's successor": {given(fenced, westSilent), "", inRecovery, "may be running on west"},
		"so may one that has yet to join":      {given(withoutStatus, absent, func(s *scene) { s.Workers = nil }), "", inRecovery, "no WorkerCluster"},
		"or that only the job's status names":  {given(removed, reschedulable), "", inRecovery, "may be running on east"},
		"a status may follow the create":       {given(withoutStatus, absent, justNow, roomOn("west")), "", inRecovery, "status is restored"},
		"a run that is gone may have finished": {given(absent, reschedulable, roomOn("west")), "ReadLive Record(result) Record(result)", api.ReasonWorkerCopyDeleted, "not known"},
		"a job that has no run starts":         {given(withoutStatus, absent), "Record(attempt-1) Seek", waiting, "no room"},
		"and so does one that is created anew": {given(withoutStatus, func(s *scene) { s.Copies[0].Labels[api.LabelRestoreName] = "monday" }), "Record(attempt-1) Seek Record(attempt-1) Delete(copy)", waiting, earlierCopy},
		"a namesake's run is not taken":        {given(withoutStatus, func(s *scene) { s.Job.Status.AdoptedUID = "another" }), "Record(attempt-1) Seek Record(attempt-1) Delete(copy)", waiting, earlierCopy},
	}, restored)

	g, hourAgo := NewWithT(t), now.Add(-time.Hour)
	_, p := newScene(restored, withoutStatus, func(s *scene) { s.Copies[0].Status.StartTime = lifecycle.Stamp(hourAgo) }).run(t)
	g.Expect(p.Status.StartTime.Time).To(Equal(hourAgo), "the deadline started again")
	_, p = newScene(restored, func(s *scene) { lifecycle.Enter(s.Copies[0].TrainJob, complete, hourAgo) }).run(t)
	g.Expect(p.Status.CompletionTime.Time).To(Equal(hourAgo), "the TTL started again")
}

func TestAHubInRecoveryOnlyFollows(t *testing.T) {
	check(t, map[string]expectation{
		"it follows a run":          {given(reports(lifecycle.Running(api.ReasonTraining, ""))), "", api.ReasonTraining, ""},
		"and takes a result":        {given(reports(complete)), "Record(result)", "Done", ""},
		"it places nothing":         {given(unplaced, roomOn("west"), overdue), "", inRecovery, "recovery finish"},
		"releases nothing":          {given(held(api.HoldDispatch)), "", inRecovery, ""},
		"stops nothing":             {given(suspended), "", api.ReasonSuspended, "in recovery"},
		"moves nothing":             {given(draining, overdue), "", starting, ""},
		"gives no worker up":        {given(reschedulable, cutOff, silentFor(time.Hour)), "", inRecovery, ""},
		"sweeps nothing":            {given(noJob), "", "", ""},
		"collects nothing":          {given(ended("FailedJobs"), func(s *scene) { s.Info.Policy.TTL.Source = lifecycle.FromJob }), "", "FailedJobs", ""},
		"it finds a forgotten run":  {given(withoutStatus), "Record(east)", starting, "on east"},
		"and a forgotten move":      {given(absent, has(copyOn("west", "later", 2, ""))), "Record(west)", starting, "on west"},
		"and reruns none that went": {given(absent, reschedulable), "ReadLive Record(result)", api.ReasonWorkerCopyDeleted, ""},
	}, func(s *scene) { s.Info.Recovery.Paused = true })
}

func TestAfterARecovery(t *testing.T) {
	superseded := func(s *scene) { s.Workers[0].NotReady = api.ReasonSuperseded }
	check(t, map[string]expectation{
		"an earlier hub's run without a job stays":   {given(ofOldHub, takenOver, noJob), "", "", ""},
		"and so does one that had not answered":      {given(withoutEast, noJob), "", "", ""},
		"but not a copy that never ran":              {given(ofOldHub, takenOver, held(api.HoldDispatch), noJob), "CheckJob Delete(copy)", "", ""},
		"a run that turns up late is taken":          {given(ofOldHub, takenOver), "CheckJob Patch(release) Supply", starting, ""},
		"the old hub keeps off a run that was taken": {given(ofOldHub, overdue, draining), "", api.ReasonSuperseded, "east"},
		"and starts it nowhere else":                 {given(reschedulable, cutOff, silentFor(time.Hour), superseded), "", api.ReasonSuperseded, "east"},
	})
}

func TestFalseMarks(t *testing.T) {
	excluded := func(s *scene) { s.Workers[1].Excluded = true }
	longAgo := func(s *scene) { s.Memory.leftoverSince = now.Add(-time.Hour) }
	secondAttempt := func(s *scene) { s.Job.Status.Placement = &trainerv1.Placement{Attempt: 2} }
	const dispatched = "Seek Create(east) Record(east) Supply Patch(release)"
	check(t, map[string]expectation{
		"a cluster that the job may not use cannot claim it": {given(excluded, has(copyOn("west", "false", 1, ""))), dispatched + " Delete(false)", starting, "on east"},
		"or block it":                   {given(excluded, has(marked(copyOn("west", "false", 1, ""), "other", "x"))), dispatched, starting, "on east"},
		"an absurd attempt is no claim": {given(longAgo, has(copyOn("west", "false", math.MaxInt32, ""))), dispatched, starting, "on east"},
		"an old attempt is waited for":  {given(secondAttempt, has(copyOn("west", "false", 1, ""))), "Record(attempt-2) Delete(false)", api.ReasonRestarting, "west"},
		"but not for ever":              {given(secondAttempt, longAgo, has(copyOn("west", "false", 1, ""))), dispatched + " Delete(false)", starting, "on east"},
	}, unplaced, roomOn("east"))
	check(t, map[string]expectation{
		"a result on another cluster is not the job's": {given(func(s *scene) {
			forged := copyOn("west", "copy", 7, "")
			lifecycle.Enter(forged.TrainJob, complete, now)
			has(forged)(s)
		}), "Supply", starting, "on east"},
	})
}

func TestAResultFromWhileTheHubWasLostKeepsItsOutputAndItsAttempt(t *testing.T) {
	s := newScene(scheduled, func(s *scene) {
		s.Job.Labels, s.Job.Status.AdoptedUID = map[string]string{api.LabelRestore: "r"}, "lost"
		s.Copies[0].Status.Execution.LastFailure = &trainerv1.PodFailure{Time: *lifecycle.Stamp(now), Output: "boom"}
		lifecycle.Enter(s.Copies[0].TrainJob, lifecycle.Failed("FailedJobs", ""), now.Add(-time.Minute))
	})
	_, p := s.run(t)
	NewWithT(t).Expect(p.Status).To(And(HaveField("AdoptedUID", s.Job.UID), HaveField("LastFailure", HaveValue(HaveField("Output", "boom"))), HaveField("Attempts", HaveLen(1))))
}
