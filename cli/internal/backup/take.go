package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/recovery"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
)

const pageSize = 500

// Options are the flags that backup and restore share.
type Options struct {
	// HubNamespace holds the kubeconfigs.
	HubNamespace string
	// Notes gets what the user should know.
	Notes io.Writer
}

// taking is one run of backup.
type taking struct {
	Options
	ctx  context.Context
	hub  *remote.Cluster
	errs error
}

// Take reads a hub's objects.
func Take(ctx context.Context, hub *remote.Cluster, options Options, credentials bool) (*File, error) {
	f, t := &File{Kind: kind, Version: version, Time: metav1.Now()}, &taking{Options: options, ctx: ctx, hub: hub}
	if f.Hub, t.errs = hub.Identity(ctx); t.errs != nil {
		return nil, fmt.Errorf("reading the hub's identity, which takes an administrator: %w", t.errs)
	}
	// A hub of an older release has no Recovery.
	state, err := recovery.Get(ctx, hub)
	if err != nil && !errors.Is(err, recovery.ErrOldHub) {
		return nil, err
	} else if state.Spec.Restoring {
		return nil, errors.New("a restore is under way, so a backup would lack jobs; run that restore to its end first")
	}
	for _, predecessor := range state.Spec.TakeOver {
		f.Predecessors = append(f.Predecessors, predecessor.Hub)
	}

	for _, cluster := range list[yardv1.WorkerCluster](t, &yardv1.WorkerClusterList{}) {
		cluster.Status = yardv1.WorkerClusterStatus{}
		var secret corev1.Secret
		if credentials && cluster.Spec.KubeconfigSecretRef.Name != "" {
			t.errs = errors.Join(t.errs, client.IgnoreNotFound(hub.Get(ctx, client.ObjectKey{Namespace: t.HubNamespace, Name: cluster.Spec.KubeconfigSecretRef.Name}, &secret)))
		}
		f.Clusters = append(f.Clusters, Cluster{cluster, secret.Data[api.KubeconfigKey]})
	}
	f.Jobs = t.jobs()
	f.ClusterRuntimes = list[trainerv1.ClusterTrainingRuntime](t, &trainerv1.ClusterTrainingRuntimeList{})
	f.Runtimes = slices.DeleteFunc(list[trainerv1.TrainingRuntime](t, &trainerv1.TrainingRuntimeList{}),
		func(r trainerv1.TrainingRuntime) bool { return madeForCopies(&r) })
	f.ConfigMaps = slices.DeleteFunc(list[corev1.ConfigMap](t, &corev1.ConfigMapList{}, client.HasLabels{api.LabelPropagate}),
		func(c corev1.ConfigMap) bool { return !settings.Propagates(c.Labels) })
	if credentials {
		f.Secrets = slices.DeleteFunc(list[corev1.Secret](t, &corev1.SecretList{}, client.HasLabels{api.LabelPropagate}),
			func(s corev1.Secret) bool {
				return !settings.Propagates(s.Labels) || s.Type == corev1.SecretTypeServiceAccountToken
			})
	}
	used := sets.New[string]()
	for _, object := range f.objects() {
		used.Insert(object.GetNamespace())
	}
	for _, namespace := range list[corev1.Namespace](t, &corev1.NamespaceList{}) {
		if used.Has(namespace.Name) {
			f.Namespaces = append(f.Namespaces, corev1.Namespace{ObjectMeta: namespace.ObjectMeta})
		}
	}
	for _, object := range f.objects() {
		strip(object)
	}
	return f, t.errs
}

// jobs returns the oldest first, which is the order in which they wait for room.
func (t *taking) jobs() (jobs []Job) {
	found := list[trainerv1.TrainJob](t, &trainerv1.TrainJobList{})
	slices.SortStableFunc(found, func(a, b trainerv1.TrainJob) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	snapshots := map[client.ObjectKey]corev1.ConfigMap{}
	for _, configMap := range list[corev1.ConfigMap](t, &corev1.ConfigMapList{}, client.HasLabels{api.LabelSnapshot}) {
		snapshots[client.ObjectKeyFromObject(&configMap)] = configMap
	}
	for _, job := range found {
		if lifecycle.RoleOf(&job) == lifecycle.RoleMultiKueue {
			term.Say(t.Notes, "Left out %s: MultiKueue dispatches it, and would run it again.", describe(&job))
			continue
		}
		own := snapshots[client.ObjectKey{Namespace: job.Namespace, Name: snapshot.Name(&job)}]
		if !metav1.IsControlledBy(&own, &job) {
			own.Data = nil
		}
		if !lifecycle.AwaitsAdoption(&job) {
			// By this the restored job tells its run from that of a namesake.
			job.Status.AdoptedUID = job.UID
		}
		jobs = append(jobs, Job{job, own.Data})
	}
	return jobs
}

// list returns every object of a kind that is readable and not being deleted.
func list[T any, P object[T]](t *taking, empty client.ObjectList, options ...client.ListOption) (all []T) {
	for next := ""; t.errs == nil; {
		page := empty.DeepCopyObject().(client.ObjectList)
		if t.errs = t.hub.List(t.ctx, page, append(options, client.Limit(pageSize), client.Continue(next))...); t.errs != nil {
			break
		}
		t.errs = meta.EachListItem(page, func(item runtime.Object) error {
			if found := item.(P); unreadable(found) != "" {
				term.Say(t.Notes, "Left out %s: %s.", describe(found), unreadable(found))
			} else if found.GetDeletionTimestamp() == nil {
				all = append(all, *found)
			}
			return nil
		})
		if next = page.GetContinue(); next == "" {
			break
		}
	}
	return all
}
