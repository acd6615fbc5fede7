package dispatch

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/settings"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// propagate gives the copy's worker the labelled Secrets and ConfigMaps that the job refers to.
func (p *pass) propagate(ctx context.Context, f *facts, member *clusters.Member, jobCopy *trainerv1.TrainJob) error {
	var travelling jobsets.References
	versions := string(jobCopy.UID)
	for _, ref := range f.references {
		if ref.Kind != jobsets.KindSecret && ref.Kind != jobsets.KindConfigMap {
			continue
		}
		// Before the release, a Secret applied together with the job must not be missed.
		reader := p.travelling
		if jobCopy.Annotations[api.AnnotationHold] == api.HoldDispatch {
			reader = p.Live
		}
		source := metadataOf(ref.Kind)
		if err := reader.Get(ctx, client.ObjectKey{Namespace: p.key.Namespace, Name: ref.Name}, source); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading %s: %w", ref, err)
		}
		if travels(source) {
			travelling, versions = append(travelling, ref), versions+" "+source.ResourceVersion
		}
	}
	if len(travelling) == 0 || versions == f.propagated {
		return nil
	}
	worker, err := p.worker(member)
	if err != nil {
		return err
	}
	// Jobs that share an object write it side by side.
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	for _, ref := range travelling {
		if err := retry.OnError(retry.DefaultRetry, raced, func() error { return p.send(ctx, f, worker, ref, jobCopy) }); err != nil {
			return fmt.Errorf("sending %s: %w", ref, err)
		}
	}
	f.propagated = versions
	return nil
}

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
	return object
}

func travels(object client.Object) bool {
	labelled, _ := settings.Bool(object.GetLabels()[api.LabelPropagate])
	return labelled
}

func (p *pass) send(ctx context.Context, f *facts, worker client.Client, ref jobsets.Reference, jobCopy *trainerv1.TrainJob) error {
	key, source, existing := client.ObjectKey{Namespace: p.key.Namespace, Name: ref.Name}, blank(ref), blank(ref)
	if err := p.Live.Get(ctx, key, source); err != nil || !travels(source) {
		return client.IgnoreNotFound(err)
	}
	// A ServiceAccount's token is a credential of the hub, which no worker may hold.
	if secret, ok := source.(*corev1.Secret); ok && secret.Type == corev1.SecretTypeServiceAccountToken {
		return nil
	}
	err := worker.Get(ctx, key, existing)
	found := err == nil
	if client.IgnoreNotFound(err) != nil || found && existing.GetLabels()[api.LabelHub] != string(p.Fleet.Hub) {
		return err
	}

	wanted := jobsync.Propagated(source, existing, jobCopy)
	switch {
	case equality.Semantic.DeepEqual(wanted, existing):
		return nil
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
	if err == nil {
		f.supplied = p.alarm.Now
	}
	return err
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
