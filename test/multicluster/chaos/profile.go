package chaos

import (
	"time"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const (
	lostAfter   = 6 * time.Second
	fenceMargin = 10 * time.Second
	// reserveAfter is fleet.ReserveAfter.
	reserveAfter = 5 * time.Second
	// patience bounds each wait. Controllers retry for up to a minute after an API server restarts.
	patience = 3 * time.Minute
)

// Profile is the size of a run.
type Profile struct {
	// Jobs are submitted at random times within Window. Recreated jobs and the faults' own come on top.
	Jobs   int
	Window time.Duration
	// StepKills is how often the hub is killed at a step of dispatch.
	StepKills int
	// APIRestarts is how many API servers are restarted.
	APIRestarts int
	// Wide gives the hub two replicas, an archive and its own cluster as a third worker, has west dial it, and
	// puts Kueue on east. Its jobs also have queues, several pods and volumes, and its acts are all of them.
	Wide bool
}

// Long is a seed of `make chaos`, and Short the one in `make test`.
var (
	Long  = Profile{Jobs: 120, Window: 45 * time.Second, StepKills: 4, APIRestarts: 1, Wide: true}
	Short = Profile{Jobs: 40, Window: 25 * time.Second, StepKills: 2, APIRestarts: 1}
)

// FleetOptions returns the fleet that Run needs.
func (p Profile) FleetOptions() fleet.Options {
	controller := func(flags ...string) fleet.ClusterOptions {
		return fleet.ClusterOptions{Flags: map[fleet.Component][]string{fleet.Controller: flags}}
	}
	// The short retention also makes the removal of a runtime race with new copies.
	worker := controller("--heartbeat-interval=1s", "--runtime-retention=2s")
	options := fleet.Options{
		Workers: []string{"east", "west"}, ProxyHubAPI: true,
		Clusters: map[string]fleet.ClusterOptions{
			fleet.HubName: controller("--fence-margin=" + fenceMargin.String()), "east": worker, "west": worker, fleet.LocalName: worker,
		},
	}
	if p.Wide {
		options.Tunnel, options.BesideHub, options.Standby, options.Archive = []string{"west"}, true, true, true
	}
	return options
}

// minimums are what every seed reaches by construction, or all but surely by its size.
func (p Profile) minimums() Counts {
	least := Counts{
		Jobs: p.Jobs, Runs: p.Jobs / 4, Kept: p.Jobs / 5, Results(api.ConditionComplete): p.Jobs / 5, Foreign: plantedObjects,
		Reruns: 2, Fences: 1, Strays: 1, Moves(api.MoveWorkerLost): 1,
		StepKills: (p.StepKills + 1) / 2, LateWrites: p.StepKills / 2, WorkerKills: 2, APIRestarts: p.APIRestarts,
		ShortCuts: 2, LongCuts: 2, Drains: 1, HostileWrites: hostileObjects, Witnesses: 2, Restores: 1, Restored: p.Jobs / 20,
	}
	for _, counter := range []Counter{Suspensions, Deletions, Recreations, Expiries, LostReplies, SlowRequests} {
		least[counter] = p.Jobs / 40
	}
	least[Overdue], least[Results(api.ConditionFailed)] = p.Jobs/100, p.Jobs/100
	if p.Wide {
		least.Add(Counts{Removals: 1, Crowds: 1, Outputs: 1, Archived: p.Jobs / 5, Volumes: 1, Admissions: 1, Gangs: 1, Moves(api.MoveRequested): 1})
	}
	return least
}
