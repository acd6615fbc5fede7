package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// longestOutage is how long a worker may be down while the hub's timer runs. It leaves the rest of
// the fence's margin for the worker to stop its pods, or for the hub to reconnect.
const longestOutage = fenceMargin / 2

// injectFaults draws the seed's faults, and then runs them in three acts. API servers come last,
// because a worker's controllers can take longer than the fence's margin to notice that theirs is back.
func (t *trial) injectFaults(ctx context.Context) error {
	random, workers := t.random(faultStream), t.Workers()
	random.Shuffle(len(workers), func(i, j int) { workers[i], workers[j] = workers[j], workers[i] })
	lost, other := workers[0], workers[1]

	var kills, restarts []action
	for n, start := 0, random.IntN(len(dispatchSteps)); n < t.StepKills; n++ {
		kills = append(kills, t.killHubAt(random, dispatchSteps[(start+n)%len(dispatchSteps)], n%2 == 1))
	}
	for range t.APIRestarts {
		restarts = append(restarts, t.restart(pick(random, apart(t.Clusters())...), fleet.APIServer, 0, APIRestarts))
	}
	soon := func() action { return pause(between(random, 0, 3*time.Second)) }
	shortCut := func(worker *fleet.Cluster) action {
		return inTurn(soon(), t.cut(worker, pause(between(random, lostAfter/10, lostAfter/2)), ShortCuts))
	}
	skirmish := []action{
		inTurn(kills...), shortCut(lost), shortCut(other), inTurn(soon(), t.drain(pick(random, workers...))),
		inTurn(soon(), t.restart(other, fleet.Controller, between(random, 0, time.Second), WorkerKills)),
	}
	return inTurn(
		func(ctx context.Context) error { return steps.Together(ctx, skirmish...) },
		t.partition(random, lost, other),
		inTurn(restarts...),
	)(ctx)
}

func (t *trial) announce(counter Counter, target string) {
	t.count(counter)
	t.log(fmt.Sprintf("%s (%s)", counter, target))
}

// killHubAt kills the hub once a step of a probe's dispatch is stored, before the hub learns of
// it. With late, it kills the hub first, and the write arrives when the next hub is at work.
func (t *trial) killHubAt(random *rand.Rand, step dispatchStep, late bool) action {
	job, delay := t.newProbe(kit.RunFor(2)), between(random, time.Second, 5*time.Second)
	name := job.Name
	return func(ctx context.Context) error {
		var fired atomic.Bool
		killed := make(chan struct{})
		kill := func(request fleet.Request, counter Counter) bool {
			if !step.matches(request, name) || fired.Swap(true) {
				return false
			}
			t.hubLife.Lock()
			t.Hub.Controller().Stop()
			t.announce(counter, step.name+" of "+name)
			close(killed)
			return true
		}
		defer t.intercept(fleet.Hook{
			Before: func(_ context.Context, request fleet.Request) fleet.Verdict {
				if late && kill(request, LateWrites) {
					time.Sleep(delay)
				}
				return fleet.Pass
			},
			After: func(_ context.Context, request fleet.Request, _ int) fleet.Verdict {
				kill(request, StepKills)
				return fleet.Pass
			},
		})()
		if err := t.submit(ctx, job, 1); err != nil {
			return err
		}
		if err := awaitSignal(ctx, killed, "the "+step.name+" of "+name); err != nil {
			return err
		}
		defer t.hubLife.Unlock()
		return t.Hub.ReplaceController(ctx)
	}
}

func awaitSignal(ctx context.Context, signal <-chan struct{}, what string) error {
	select {
	case <-signal:
		return nil
	case <-time.After(patience):
		return fmt.Errorf("%s did not happen within %s", what, patience)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// restart kills a process, and starts it again after a time.
func (t *trial) restart(cluster *fleet.Cluster, component fleet.Component, down time.Duration, counter Counter) action {
	outage := func(ctx context.Context) error {
		t.announce(counter, cluster.Name)
		process := cluster.Process(component)
		if process.Stop(); component == fleet.Controller {
			return inTurn(pause(down), cluster.ReplaceController)(ctx)
		}
		return inTurn(pause(down), func(ctx context.Context) error { return process.Start(ctx) })(ctx)
	}
	// The hub's API server may be a worker's too.
	if cluster != t.Hub || component == fleet.APIServer && t.Wide {
		return t.withinMargin(outage)
	}
	return func(ctx context.Context) error {
		t.hubLife.Lock()
		defer t.hubLife.Unlock()
		return outage(ctx)
	}
}

// withinMargin keeps a worker's outage inside the promise on a slow machine: if it drags on, the
// hub is stopped until it is over, and so begins its wait for the fence anew.
func (t *trial) withinMargin(outage action) action {
	return func(ctx context.Context) error {
		over := make(chan error, 1)
		go func() { over <- outage(ctx) }()
		select {
		case err := <-over:
			return err
		case <-time.After(longestOutage):
		}
		t.hubLife.Lock()
		defer t.hubLife.Unlock()
		t.announce(HubKills, "while a worker is slow to restart")
		t.Hub.Controller().Stop()
		if err := <-over; err != nil {
			return err
		}
		return t.Hub.ReplaceController(ctx)
	}
}

func (t *trial) cut(worker *fleet.Cluster, during action, counter Counter) action {
	return func(ctx context.Context) error {
		link := t.Hub.Link(worker.Name)
		link.Cut()
		defer link.Mend()
		t.announce(counter, worker.Name)
		return during(ctx)
	}
}

// drain lasts until a job that ran on the worker runs elsewhere.
func (t *trial) drain(worker *fleet.Cluster) action {
	job := t.newProbe(kit.On(worker.Name), kit.Reschedule())
	set := func(drain bool) action {
		return func(ctx context.Context) error {
			return t.editCluster(ctx, worker, func(spec *yardv1.WorkerClusterSpec) { spec.Drain = drain })
		}
	}
	return inTurn(t.startOn(job), set(true), t.counting(Drains), t.awaitRunning(job, worker.Name), set(false))
}

// partition cuts lost off just as it has stored a copy, and until the hub has started both that
// job and a running one with reschedule elsewhere. Lost's controller dies around the time that it
// must fence. Other is cut for long enough to fence, but is back before the hub gives it up.
func (t *trial) partition(random *rand.Rand, lost, other *fleet.Cluster) action {
	moved, stranded := t.newProbe(kit.On(lost.Name), kit.Reschedule()), t.newProbe(kit.On(lost.Name))
	fenced, strandedName := t.newProbe(kit.On(other.Name), kit.Reschedule()), stranded.Name
	meanwhile := []action{
		inTurn(t.unpin(stranded), t.awaitRunning(stranded, lost.Name)),
		t.awaitRunning(moved, lost.Name),
		inTurn(pause(between(random, lostAfter/2, lostAfter)), t.restart(lost, fleet.Controller, between(random, 0, 2*time.Second), WorkerKills)),
		t.cut(other, pause(lostAfter+between(random, 0, 2*time.Second)), LongCuts),
	}
	if random.IntN(2) == 0 {
		meanwhile = append(meanwhile, inTurn(pause(between(random, 0, 2*time.Second)), t.restart(t.Hub, fleet.Controller, 0, HubKills)))
	}
	return func(ctx context.Context) error {
		if err := steps.Together(ctx, t.startOn(moved), t.startOn(fenced)); err != nil {
			return err
		}
		link, stored := t.Hub.Link(lost.Name), make(chan struct{})
		var fired atomic.Bool
		defer link.Intercept(fleet.Hook{After: func(_ context.Context, request fleet.Request, _ int) fleet.Verdict {
			if !createStep.matches(request, strandedName) || fired.Swap(true) {
				return fleet.Pass
			}
			link.Cut()
			close(stored)
			return fleet.Drop
		}})()
		defer link.Mend()
		if err := t.submit(ctx, stranded, 1); err != nil {
			return err
		}
		if err := awaitSignal(ctx, stored, "the create of "+strandedName); err != nil {
			return err
		}
		t.announce(LongCuts, lost.Name+", at the create of "+strandedName)
		return steps.Together(ctx, meanwhile...)
	}
}
