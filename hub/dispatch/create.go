package dispatch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/render"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const (
	// runtimeTrust is how long a runtime that was seen on a worker is taken to be there still.
	runtimeTrust = 5 * time.Minute
	// patience is how long a cluster may refuse a copy before the job looks elsewhere. A new
	// namespace or runtime takes a moment to reach the worker's authoriser and its Kueue.
	patience   = 2 * time.Second
	retryDelay = 200 * time.Millisecond
)

// setback is a cluster's failure to take a job's copy.
type setback struct {
	state        lifecycle.State
	since, until time.Time
}

// noteSetback tells whether the job should now avoid the cluster.
func (m *memo) noteSetback(cluster string, state lifecycle.State, now time.Time) (avoid bool) {
	s, known := m.setbacks[cluster]
	if !known {
		s.since = now
	}
	s.state = state
	lasted := time.Since(s.since)
	if avoid = lasted >= patience || state.Reason == api.ReasonNameInUse; avoid {
		s.until = time.Now().Add(min(max(lasted, patience), lifecycle.LongestBackoff))
	}
	if m.setbacks == nil {
		m.setbacks = map[string]setback{}
	}
	m.setbacks[cluster] = s
	return avoid
}

// stateAfter is lifecycle.StateAfter for an error whose text a worker wrote.
func stateAfter(member *clusters.Member, err error) lifecycle.State {
	state := lifecycle.StateAfter(err)
	if member.Connection != nil {
		state.Message = member.Connection.Redact(state.Message)
	}
	return state
}

// createCopy returns the held copy for the job's current attempt on this worker.
func (p *pass) createCopy(ctx context.Context, f *facts, member *clusters.Member) (*trainerv1.TrainJob, error) {
	worker, err := p.worker(member)
	if err != nil {
		return nil, err
	}
	if labels := member.Report.NewNamespaceLabels; labels != nil && !slices.Contains(member.Report.Namespaces, p.key.Namespace) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.key.Namespace, Labels: maps.Clone(labels)}}
		if err := client.IgnoreAlreadyExists(worker.Create(ctx, namespace)); err != nil {
			return nil, fmt.Errorf("creating namespace %s: %w", p.key.Namespace, err)
		}
		return nil, lifecycle.Blocked(lifecycle.Pending(api.ReasonWaitingForCluster,
			fmt.Sprintf("namespace %s exists there without the label %s=true", p.key.Namespace, api.LabelHubAccess)))
	}
	_, retrying := f.setbacks[member.Name()]
	runtime, err := p.ensureRuntime(ctx, f, member, retrying)
	if err != nil {
		return nil, err
	}

	target := jobsync.Target{
		Hub: p.Fleet.Hub, Attempt: attemptOf(p.job), Runtime: runtime,
		Kueue: member.Report.Kueue, DefaultQueue: member.Object.Spec.DefaultQueue, StallTimeout: f.settings.StallTimeout,
	}
	if f.settings.Reschedule {
		target.FenceAfter = member.LostAfter()
	}
	created := jobsync.CopyOf(p.job, target)
	if target.Kueue {
		if err := render.SpellOutResources(created, f.runtime); err != nil {
			return nil, lifecycle.Permanent(err)
		}
	}
	if err = worker.Create(ctx, created); apierrors.IsAlreadyExists(err) {
		created = &trainerv1.TrainJob{}
		err = worker.Get(ctx, p.key, created)
	}
	switch marks := jobsync.MarksOf(created); {
	case err != nil:
		return nil, fmt.Errorf("creating the job's copy: %w", err)
	case marks.Hub != target.Hub:
		return nil, lifecycle.Blocked(lifecycle.Pending(api.ReasonNameInUse, "a TrainJob of this name that is not this hub's exists there; delete it or rename this job"))
	case marks.Job != p.job.UID || marks.Attempt != target.Attempt || created.DeletionTimestamp != nil:
		return nil, lifecycle.Blocked(lifecycle.Pending(api.ReasonWaitingForCluster, earlierCopy))
	}
	return created, nil
}

// ensureRuntime writes the job's runtime to a worker that may lack it, and returns its name.
func (p *pass) ensureRuntime(ctx context.Context, f *facts, member *clusters.Member, doubt bool) (string, error) {
	worker, err := p.worker(member)
	if err != nil {
		return "", err
	}
	runtime, err := jobsync.RuntimeFor(p.key.Namespace, f.runtime)
	if err != nil {
		return "", lifecycle.Permanent(err)
	}
	key, known := client.ObjectKeyFromObject(runtime), &member.Connection.Runtimes
	if seen, found := known.Load(key); found && !doubt && time.Since(seen.(time.Time)) < runtimeTrust {
		return key.Name, nil
	}

	var existing metav1.PartialObjectMetadata
	existing.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(trainerv1.TrainingRuntimeKind))
	switch err = worker.Get(ctx, key, &existing); {
	case apierrors.IsNotFound(err):
		if err = worker.Create(ctx, runtime); err == nil {
			f.supplied = p.alarm.Now
		}
	case err == nil && existing.Labels[api.LabelRuntimeDigest] != runtime.Labels[api.LabelRuntimeDigest]:
		return "", lifecycle.Blocked(lifecycle.Pending(api.ReasonNameInUse, "TrainingRuntime "+key.Name+" exists there and is not the hub's; delete it"))
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return "", fmt.Errorf("writing the job's runtime: %w", err)
	}
	known.Store(key, time.Now())
	return key.Name, nil
}
