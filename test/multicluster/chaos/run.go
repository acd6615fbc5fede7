// Package chaos runs a seeded mix of jobs and faults on a local fleet, records every write in the
// clusters, and checks that history against Trainyard's promises. docs/reliability.md has the method.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// insist repeats an action until it succeeds, as servers and webhooks come and go.
var insist = steps.Poll{Every: 250 * time.Millisecond, Limit: patience}.Until

// Outcome is what a seed showed.
type Outcome struct {
	Violations []Violation
	Counts     Counts
	History    History
}

// trial is the run of one seed.
type trial struct {
	*fleet.Fleet
	Profile
	seed      uint64
	namespace string
	log       func(string)
	recorders []*recorder

	// hubLife is held by whoever has stopped the hub's controller.
	hubLife sync.Mutex
	// turnstile is held by the user who is next to submit.
	turnstile sync.Mutex

	mu     sync.Mutex
	script Script
	counts Counts
	probes int
}

// Run runs one seed, in a namespace of its own, on a fleet made from its profile. An error means
// that the run got stuck or exercised too little; the outcome still holds what was seen until then.
// After neither an error nor a violation, the fleet can take another seed.
func Run(ctx context.Context, f *fleet.Fleet, profile Profile, seed uint64, log func(string)) (Outcome, error) {
	t := &trial{
		Fleet: f, Profile: profile, seed: seed, namespace: fmt.Sprintf("chaos-%d", seed), log: log, counts: Counts{Seeds: 1},
		script: Script{
			Planted: sets.New[types.UID](), Deleted: sets.New[types.UID](), Abandoned: sets.New[types.UID](),
			Witnesses: sets.New[types.UID](), Lost: sets.New[types.UID](), Moved: sets.New[types.UID](), Small: sets.New[types.UID](),
			Unreadable: map[types.UID]string{}, PodsLog: f.Archive != nil,
		},
	}
	for _, cluster := range apart(f.Clusters()) {
		r, err := record(ctx, cluster, t.namespace)
		if err != nil {
			return Outcome{}, err
		}
		defer r.close()
		t.recorders = append(t.recorders, r)
	}
	if err := t.prepare(ctx); err != nil {
		return Outcome{}, fmt.Errorf("preparing namespace %s: %w", t.namespace, err)
	}
	reached, stuck := t.play(ctx)

	history, err := t.history(ctx)
	if err != nil {
		return Outcome{}, errors.Join(stuck, err)
	}
	outcome := Outcome{History: history}
	outcome.Violations, outcome.Counts = Check(history, t.script)
	// A run that got stuck gave its jobs no chance to end, or to be cleaned up.
	outcome.Violations = slices.DeleteFunc(outcome.Violations, func(v Violation) bool {
		return v.Rule == NoResult && reached < finishing || v.Rule == LeftBehind && reached < cleaning
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	outcome.Counts.Add(t.counts)
	outcome.Counts[Violations] = len(outcome.Violations)
	if err := errors.Join(stuck, f.Crashes()); err != nil {
		return outcome, err
	}
	return outcome, errors.Join(outcome.Counts.AtLeast(profile.minimums()), t.uproot(ctx), t.evictTenant(ctx))
}

// apart leaves out the worker that shares the hub's control plane.
func apart(clusters []*fleet.Cluster) []*fleet.Cluster {
	return slices.DeleteFunc(clusters, (*fleet.Cluster).BesideHub)
}

func (t *trial) prepare(ctx context.Context) error {
	if east := t.Cluster("east"); t.Wide && east.Process(fleet.Kueue) == nil {
		if err := east.InstallKueue(ctx); err != nil {
			return err
		}
	}
	if err := errors.Join(t.CreateNamespace(ctx, t.namespace), steps.Each(ctx, t.Workers(), t.configure)); err != nil {
		return err
	}
	return steps.InOrder(ctx, t.ifWide(t.addVolumeRuntime), t.plant, t.attack)
}

func (t *trial) configure(worker *fleet.Cluster, ctx context.Context) error {
	return t.editCluster(ctx, worker, func(spec *yardv1.WorkerClusterSpec) { spec.LostAfter = &metav1.Duration{Duration: lostAfter} })
}

func (t *trial) ifWide(act action) action {
	if t.Wide {
		return act
	}
	return inTurn()
}

type phase int

const (
	disturbing phase = iota
	finishing
	cleaning
)

// play returns the last phase that it began.
func (t *trial) play(ctx context.Context) (phase, error) {
	if err := steps.InOrder(ctx, t.disturb, t.witness, t.loseAndRestore, t.ifWide(t.move), t.ifWide(t.removeAndRejoin)); err != nil {
		return disturbing, err
	}
	t.log("The faults are over")
	if err := insist(ctx, "waiting for every job's result", t.finishJobs); err != nil {
		return finishing, err
	}
	t.log("Every job has a result")
	if err := t.ifWide(t.crowd)(ctx); err != nil {
		return finishing, err
	}
	return cleaning, steps.InOrder(ctx, t.cleanUp, t.ifWide(t.readArchive))
}

// disturb returns once the users have done all they meant to, and every fault is over.
func (t *trial) disturb(ctx context.Context) error {
	defer t.addNoise()()
	return steps.Together(ctx, t.work, t.injectFaults)
}

func (t *trial) history(ctx context.Context) (all History, _ error) {
	for _, r := range t.recorders {
		events, err := r.history(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, events...)
	}
	return all, nil
}

// Each part of a run draws from its own stream, so that the timing of one cannot change another.
const (
	workStream = iota
	faultStream
	noiseStream
	restoreStream
	actStream
)

func (t *trial) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(t.seed, stream)) }

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

func (t *trial) count(counter Counter) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[counter]++
}

// remember adds an object to sets of the script.
func (t *trial) remember(uid types.UID, in ...sets.Set[types.UID]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, set := range in {
		set.Insert(uid)
	}
}

// action is a part of a run.
type action = steps.Step

func inTurn(actions ...action) action {
	return func(ctx context.Context) error { return steps.InOrder(ctx, actions...) }
}

func pause(d time.Duration) action {
	return func(ctx context.Context) error { return steps.Pause(ctx, d) }
}
