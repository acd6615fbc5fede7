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
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/watch"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// runtimeTrust is how long a runtime that was seen on a worker is taken to be there still.
const runtimeTrust = 5 * time.Minute

// ensureNamespace creates the namespace on a worker that allows it, and fails until that reports it open.
func ensureNamespace(ctx context.Context, m *clusters.Member, name string) error {
	labels := m.Report.NewNamespaceLabels
	if labels == nil || slices.Contains(m.Report.Namespaces, name) {
		return nil
	}
	message := fmt.Sprintf("namespace %s was just created there, and the worker has yet to open it to the hub", name)
	err := m.Connection.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: maps.Clone(labels)}})
	if apierrors.IsAlreadyExists(err) {
		// The hub may not read namespaces, so it cannot tell its own from one without the label.
		message = fmt.Sprintf("namespace %s exists there, but is not open to the hub; if this lasts, give it the label %s=true", name, api.LabelHubAccess)
	} else if err != nil {
		return fmt.Errorf("creating namespace %s: %w", name, err)
	}
	return lifecycle.Blocked(lifecycle.Pending(api.ReasonWaitingForCluster, message))
}

// forWorker returns the job and the runtime that a copy is made of.
func forWorker(job *trainerv1.TrainJob, snapshot *trainerv1.TrainingRuntime) (*trainerv1.TrainJob, *trainerv1.TrainingRuntime, error) {
	job, runtime, err := render.Resolve(job, snapshot)
	if err == nil {
		runtime, err = jobsync.RuntimeFor(job.Namespace, runtime)
	}
	if err != nil {
		return nil, nil, lifecycle.Permanent(err)
	}
	return job, runtime, nil
}

// ensureRuntime writes a runtime to a worker that may lack it.
func (c *Controller) ensureRuntime(ctx context.Context, m *clusters.Member, runtime *trainerv1.TrainingRuntime, recheck bool) (wrote bool, err error) {
	key, known := client.ObjectKeyFromObject(runtime), &m.Connection.Runtimes
	if seen, found := known.Load(key); found && !recheck && c.clock.Since(seen.(time.Time)) < runtimeTrust {
		return false, nil
	}

	existing := watch.Metadata(trainerv1.GroupVersion.WithKind(trainerv1.TrainingRuntimeKind))
	switch err = m.Connection.Client.Get(ctx, key, existing); {
	case apierrors.IsNotFound(err):
		err = m.Connection.Client.Create(ctx, runtime)
		wrote = err == nil
	case err == nil && existing.Labels[api.LabelRuntimeDigest] != runtime.Labels[api.LabelRuntimeDigest]:
		return false, lifecycle.Blocked(lifecycle.Pending(api.ReasonNameInUse, "TrainingRuntime "+key.Name+" exists there and is not the hub's; delete it"))
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return false, fmt.Errorf("writing the job's runtime: %w", err)
	}
	known.Store(key, c.clock.Now())
	return wrote, nil
}

// supply calls the worker only if it may lack something.
func (c *Controller) supply(ctx context.Context, s *scope, job *trainerv1.TrainJob, step protocol.Supply) (wrote bool, err error) {
	if step.Runtime && s.runtime != nil {
		s.propagated = ""
		err = c.onWorker(s, step.Copy.Cluster, func(m *clusters.Member) error {
			_, runtime, err := forWorker(job, s.runtime)
			if err == nil && runtime.Name != step.Copy.Spec.RuntimeRef.Name {
				// An older hub sent the snapshot as it is.
				runtime, err = jobsync.RuntimeFor(job.Namespace, s.runtime)
			}
			if err == nil {
				wrote, err = c.ensureRuntime(ctx, m, runtime, true)
			}
			return err
		})
	}
	// In the hub's own cluster the pods use the originals.
	if err != nil || !step.Objects || s.member(step.Copy.Cluster).Identity == c.Fleet.Hub {
		return wrote, err
	}
	sources, versions, err := c.toPropagate(ctx, s, step.Copy.TrainJob)
	if err != nil || len(sources) == 0 || versions == s.propagated {
		return wrote, err
	}
	err = c.onWorker(s, step.Copy.Cluster, func(m *clusters.Member) error {
		for _, source := range sources {
			sent, err := c.propagate(ctx, m, source, step)
			if wrote = wrote || sent; err != nil {
				return fmt.Errorf("sending %s: %w", source.Reference, err)
			}
		}
		s.propagated = versions
		return nil
	})
	return wrote, err
}
