package dispatch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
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

// ensureRuntime writes the job's runtime to a worker that may lack it, and returns its name.
func (c *Controller) ensureRuntime(ctx context.Context, s *scope, m *clusters.Member, recheck bool) (name string, wrote bool, err error) {
	runtime, err := jobsync.RuntimeFor(s.key.Namespace, s.runtime)
	if err != nil {
		return "", false, lifecycle.Permanent(err)
	}
	key, known := client.ObjectKeyFromObject(runtime), &m.Connection.Runtimes
	if seen, found := known.Load(key); found && !recheck && c.clock.Since(seen.(time.Time)) < runtimeTrust {
		return key.Name, false, nil
	}

	existing := metadataOf(trainerv1.GroupVersion.WithKind(trainerv1.TrainingRuntimeKind))
	switch err = m.Connection.Client.Get(ctx, key, existing); {
	case apierrors.IsNotFound(err):
		err = m.Connection.Client.Create(ctx, runtime)
		wrote = err == nil
	case err == nil && existing.Labels[api.LabelRuntimeDigest] != runtime.Labels[api.LabelRuntimeDigest]:
		return "", false, lifecycle.Blocked(lifecycle.Pending(api.ReasonNameInUse, "TrainingRuntime "+key.Name+" exists there and is not the hub's; delete it"))
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return "", false, fmt.Errorf("writing the job's runtime: %w", err)
	}
	known.Store(key, c.clock.Now())
	return key.Name, wrote, nil
}

// supply calls the worker only if it may lack something.
func (c *Controller) supply(ctx context.Context, s *scope, step protocol.Supply) (wrote bool, err error) {
	if step.Runtime && s.runtime != nil {
		s.propagated = ""
		err = c.onWorker(s, step.Copy.Cluster, func(m *clusters.Member) (err error) {
			_, wrote, err = c.ensureRuntime(ctx, s, m, true)
			return err
		})
	}
	if err != nil || !step.Objects {
		return wrote, err
	}
	refs, versions, err := c.toPropagate(ctx, s, step.Copy.TrainJob)
	if err != nil || len(refs) == 0 || versions == s.propagated {
		return wrote, err
	}
	err = c.onWorker(s, step.Copy.Cluster, func(m *clusters.Member) error {
		// Jobs that share an object write it side by side.
		raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
		for _, ref := range refs {
			if err := retry.OnError(retry.DefaultRetry, raced, func() error {
				sent, err := c.send(ctx, m.Connection.Client, ref, step.Copy.TrainJob)
				wrote = wrote || sent
				return err
			}); err != nil {
				return fmt.Errorf("sending %s: %w", ref, err)
			}
		}
		s.propagated = versions
		return nil
	})
	return wrote, err
}

// toPropagate returns the labelled Secrets and ConfigMaps that the job refers to, and their versions.
func (c *Controller) toPropagate(ctx context.Context, s *scope, jobCopy *trainerv1.TrainJob) (refs jobsets.References, versions string, err error) {
	// Before the release, a Secret applied together with the job must not be missed.
	reader := c.propagatedCache
	if jobCopy.Annotations[api.AnnotationHold] == api.HoldDispatch {
		reader = c.Live
	}
	versions = string(jobCopy.UID)
	for _, ref := range s.needs.References {
		if ref.Kind != jobsets.KindSecret && ref.Kind != jobsets.KindConfigMap {
			continue
		}
		source := metadataOf(corev1.SchemeGroupVersion.WithKind(ref.Kind))
		if err := reader.Get(ctx, client.ObjectKey{Namespace: s.key.Namespace, Name: ref.Name}, source); client.IgnoreNotFound(err) != nil {
			return nil, "", fmt.Errorf("reading %s: %w", ref, err)
		}
		if settings.Propagates(source.Labels) {
			refs, versions = append(refs, ref), versions+" "+source.ResourceVersion
		}
	}
	return refs, versions, nil
}

func (c *Controller) send(ctx context.Context, worker client.Client, ref jobsets.Reference, jobCopy *trainerv1.TrainJob) (sent bool, err error) {
	key, source, existing := client.ObjectKey{Namespace: jobCopy.Namespace, Name: ref.Name}, blank(ref), blank(ref)
	// A ServiceAccount's token is a credential of the hub, which no worker may hold.
	if err := c.Live.Get(ctx, key, source); err != nil || !settings.Propagates(source.GetLabels()) || typeOf(source) == corev1.SecretTypeServiceAccountToken {
		return false, client.IgnoreNotFound(err)
	}
	err = worker.Get(ctx, key, existing)
	found := err == nil
	if client.IgnoreNotFound(err) != nil || found && existing.GetLabels()[api.LabelHub] != string(c.Fleet.Hub) {
		return false, err
	}

	wanted := jobsync.Propagated(source, existing, jobCopy)
	switch {
	case equality.Semantic.DeepEqual(wanted, existing):
		return false, nil
	case !found:
		err = worker.Create(ctx, wanted)
	case typeOf(wanted) != typeOf(existing):
		// A Secret's type cannot change in place.
		if err = worker.Delete(ctx, existing, client.Preconditions{UID: new(existing.GetUID())}); err == nil {
			wanted.SetUID("")
			wanted.SetResourceVersion("")
			err = worker.Create(ctx, wanted)
		}
	default:
		err = worker.Update(ctx, wanted)
	}
	return err == nil, err
}

func metadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}

func blank(ref jobsets.Reference) client.Object {
	if ref.Kind == jobsets.KindSecret {
		return &corev1.Secret{}
	}
	return &corev1.ConfigMap{}
}

func typeOf(object client.Object) corev1.SecretType {
	if secret, ok := object.(*corev1.Secret); ok {
		return secret.Type
	}
	return ""
}
