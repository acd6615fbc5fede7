package dispatch

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/hub/internal/recovery"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/settings"
	"github.com/trainyard-dev/trainyard/internal/watch"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// source is one version of a Secret or ConfigMap that is labelled to travel.
type source struct {
	jobsets.Reference
	version string
}

// sent is what a worker has of one source. Its lock makes the jobs that share it take turns.
type sent struct {
	sync.Mutex
	version string
	owner   types.UID
}

func travels(ref jobsets.Reference) bool {
	return ref.Kind == jobsets.KindSecret || ref.Kind == jobsets.KindConfigMap
}

// sharedOwnersOf names an owner for all that the job refers to, as any of it may be labelled later.
func sharedOwnersOf(refs jobsets.References) string {
	var names []string
	for _, ref := range refs {
		if travels(ref) {
			names = append(names, jobsync.SharedOwnerName(ref.Kind, ref.Name))
		}
	}
	return strings.Join(names, " ")
}

// toPropagate returns the labelled Secrets and ConfigMaps that the job refers to, and their versions.
func (c *Controller) toPropagate(ctx context.Context, s *scope, jobCopy *trainerv1.TrainJob) (sources []source, versions string, err error) {
	// Before the release, a Secret applied together with the job must not be missed.
	reader := c.propagatedCache
	if jobCopy.Annotations[api.AnnotationHold] == api.HoldDispatch {
		reader = c.Live
	}
	versions = string(jobCopy.UID)
	for _, ref := range s.needs.References {
		if !travels(ref) {
			continue
		}
		found := watch.Metadata(corev1.SchemeGroupVersion.WithKind(ref.Kind))
		if err := reader.Get(ctx, client.ObjectKey{Namespace: s.key.Namespace, Name: ref.Name}, found); client.IgnoreNotFound(err) != nil {
			return nil, "", fmt.Errorf("reading %s: %w", ref, err)
		}
		if settings.Propagates(found.Labels) {
			sources, versions = append(sources, source{ref, found.ResourceVersion}), versions+" "+found.ResourceVersion
		}
	}
	return sources, versions, nil
}

// propagate writes each version of a source once, however many jobs use it.
func (c *Controller) propagate(ctx context.Context, m *clusters.Member, from source, step protocol.Supply) (wrote bool, err error) {
	jobCopy := step.Copy.TrainJob
	ownerKey := client.ObjectKey{Namespace: jobCopy.Namespace, Name: jobsync.SharedOwnerName(from.Kind, from.Name)}
	known, _ := m.Connection.Propagated.LoadOrStore(ownerKey, &sent{})
	last := known.(*sent)
	last.Lock()
	defer last.Unlock()
	// A copy from an older hub, or on an older worker, owns the object itself.
	owner := metav1.OwnerReference{APIVersion: trainerv1.GroupVersion.String(), Kind: trainerv1.TrainJobKind, Name: jobCopy.Name, UID: jobCopy.UID}
	shared, current := slices.Contains(jobsync.OwnersUsedBy(jobCopy), ownerKey.Name), last.version == from.version && !step.Runtime
	if shared {
		// A released copy has kept the owner alive. For a held one, the worker may be removing it.
		if current && jobsync.MarksOf(jobCopy).Hold == "" {
			return false, nil
		}
		if owner, err = ensureOwner(ctx, m.Connection.Client, ownerKey); err != nil || current && last.owner == owner.UID {
			return false, err
		}
	}
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, raced, func() (err error) {
		wrote, err = c.send(ctx, m, client.ObjectKey{Namespace: jobCopy.Namespace, Name: from.Name}, from.Reference, owner)
		return err
	})
	if err == nil && shared {
		last.version, last.owner = from.version, owner.UID
	}
	return wrote, err
}

// ensureOwner returns a shared owner that the worker will keep: see worker/internal/shared.
func ensureOwner(ctx context.Context, worker client.Client, key client.ObjectKey) (metav1.OwnerReference, error) {
	var owner corev1.ConfigMap
	err := worker.Get(ctx, key, &owner)
	switch state := owner.Labels[api.LabelSharedOwner]; {
	case apierrors.IsNotFound(err):
		owner.ObjectMeta = metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{api.LabelSharedOwner: api.SharedOwnerInUse}}
		err = worker.Create(ctx, &owner)
	case err != nil:
	case state == "" || owner.DeletionTimestamp != nil:
		err = fmt.Errorf("ConfigMap %s there is being deleted or is not the hub's; remove it", key.Name)
	case state != api.SharedOwnerInUse:
		owner.Labels[api.LabelSharedOwner] = api.SharedOwnerInUse
		err = worker.Update(ctx, &owner)
	}
	return metav1.OwnerReference{APIVersion: "v1", Kind: jobsets.KindConfigMap, Name: key.Name, UID: owner.UID}, err
}

func (c *Controller) send(ctx context.Context, m *clusters.Member, key client.ObjectKey, ref jobsets.Reference, owner metav1.OwnerReference) (wrote bool, err error) {
	worker, source, existing := m.Connection.Client, blank(ref), blank(ref)
	// A ServiceAccount's token is a credential of the hub, which no worker may hold.
	if err := c.Live.Get(ctx, key, source); err != nil || !settings.Propagates(source.GetLabels()) || typeOf(source) == corev1.SecretTypeServiceAccountToken {
		return false, client.IgnoreNotFound(err)
	}
	said, err := recovery.Read(ctx, c.Client)
	if err != nil {
		return false, err
	}
	err = worker.Get(ctx, key, existing)
	found, from := err == nil, types.UID(existing.GetLabels()[api.LabelHub])
	if earlierHubs, _ := said.On(m.Name()); client.IgnoreNotFound(err) != nil || found && from != c.Fleet.Hub && !slices.Contains(earlierHubs, from) {
		return false, err
	}

	wanted, owners := jobsync.PropagatedUnder(source, existing, c.Fleet.Hub, owner), existing.GetOwnerReferences()
	doomed := len(owners) == 1 && owners[0].Name == owner.Name && owners[0].UID != owner.UID
	switch {
	case equality.Semantic.DeepEqual(wanted, existing):
		return false, nil
	case !found:
		err = worker.Create(ctx, wanted)
	case typeOf(wanted) != typeOf(existing), doomed:
		// A Secret's type cannot change in place, and the garbage collector may be about to take what lost its owner.
		if err = worker.Delete(ctx, existing, client.Preconditions{UID: new(existing.GetUID())}); client.IgnoreNotFound(err) == nil {
			wanted.SetUID("")
			wanted.SetResourceVersion("")
			err = worker.Create(ctx, wanted)
		}
	default:
		err = worker.Update(ctx, wanted)
	}
	return err == nil, err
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
