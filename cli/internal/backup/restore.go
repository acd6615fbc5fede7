package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/recovery"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const jobsAtOnce = 8

// Plan lists each object of the file, and whether a restore would create it. It changes nothing.
func (f *File) Plan(ctx context.Context, hub *remote.Cluster) (*term.Table, error) {
	var table term.Table
	table.Row("ACTION", "OBJECT")
	for _, object := range f.objects() {
		switch err := hub.Get(ctx, client.ObjectKeyFromObject(object), object.DeepCopyObject().(client.Object)); {
		case err == nil:
			table.Row("keep", describe(object))
		case apierrors.IsNotFound(err):
			table.Row("create", describe(object))
		default:
			return nil, fmt.Errorf("reading %s: %w", describe(object), err)
		}
	}
	return &table, nil
}

// Others returns the hubs that this one must take over from.
func (f *File) Others(hub types.UID) []types.UID {
	return slices.DeleteFunc(append([]types.UID{f.Hub}, f.Predecessors...), func(other types.UID) bool { return other == hub })
}

// restoring is one run of restore.
type restoring struct {
	Options
	hub *remote.Cluster
	// name tells the jobs of this restore from those that are created again later.
	name string

	mu                    sync.Mutex
	created, kept, failed int
	// requeued counts the jobs that were running, and that the hub's Kueue has suspended.
	requeued int
}

// Restore creates what the hub lacks, and changes nothing that it has, so it can be run again. It
// ends the recovery if nothing is left to decide, and returns how that stands.
func (f *File) Restore(ctx context.Context, hub *remote.Cluster, options Options, force bool) (*yardv1.Recovery, error) {
	identity, err := hub.Identity(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the hub's identity, which takes an administrator: %w", err)
	}
	var before yardv1.RecoverySpec
	if _, err := recovery.Edit(ctx, hub, func(spec *yardv1.RecoverySpec) { before, spec.Paused, spec.Restoring = *spec, true, true }); err != nil {
		return nil, err
	}
	r := &restoring{Options: options, hub: hub, name: utilrand.String(10)}
	for i := range f.Clusters {
		r.cluster(ctx, &f.Clusters[i])
	}
	if err := recovery.TakeOver(ctx, hub, f.Others(identity), force, r.Notes); errors.Is(err, recovery.ErrAlive) {
		_, undoErr := recovery.Edit(ctx, hub, func(spec *yardv1.RecoverySpec) { spec.Paused, spec.Restoring = before.Paused, before.Restoring })
		return nil, errors.Join(err, errors.New("only the WorkerClusters were restored"), undoErr)
	} else if err != nil {
		return nil, err
	}
	for _, object := range f.dependencies() {
		r.create(ctx, object)
	}
	workqueue.ParallelizeUntil(ctx, jobsAtOnce, len(f.Jobs), func(i int) { r.job(ctx, &f.Jobs[i]) })
	if _, err := recovery.Edit(ctx, hub, func(spec *yardv1.RecoverySpec) { spec.Restoring = false }); err != nil {
		return nil, err
	}
	term.Say(r.Notes, "Created %s, and kept %d that the hub had.", text.Count(r.created, "object"), r.kept)

	state, err := recovery.Settle(ctx, hub)
	switch {
	case err != nil:
	case r.failed > 0:
		err = fmt.Errorf("%s could not be restored, so the hub stays in recovery; remove the causes above, and restore again", text.Count(r.failed, "object"))
	case r.requeued > 0:
		term.Say(r.Notes, "The hub's Kueue has queued %s again. Their pods stop if the recovery ends before it admits them.", text.Count(r.requeued, "running job"))
	case recovery.Obstacle(state, nil) == nil && (!before.Paused || before.Restoring):
		return recovery.Edit(ctx, hub, func(spec *yardv1.RecoverySpec) { spec.Paused = false })
	}
	return state, err
}

// create tells whether it made the object.
func (r *restoring) create(ctx context.Context, object client.Object) bool {
	strip(object)
	// Admission might refuse to create what the hub has already.
	err := r.hub.Get(ctx, client.ObjectKeyFromObject(object), object.DeepCopyObject().(client.Object))
	made := apierrors.IsNotFound(err)
	if made {
		err = r.hub.Create(ctx, object)
	}
	if r.check(ctx, object, err); err != nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if made {
		r.created++
	} else {
		r.kept++
	}
	return made
}

func (r *restoring) check(ctx context.Context, object client.Object, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		r.failed++
		term.Say(r.Notes, "Cannot restore %s: %v", describe(object), err)
	}
}

// cluster creates the Secret first, so that the hub connects at its first attempt.
func (r *restoring) cluster(ctx context.Context, cluster *Cluster) {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.HubNamespace, Name: cluster.Object.Spec.KubeconfigSecretRef.Name},
		Data:       map[string][]byte{api.KubeconfigKey: cluster.Kubeconfig},
	}
	madeSecret := len(cluster.Kubeconfig) > 0 && r.create(ctx, secret)
	if r.create(ctx, &cluster.Object) && madeSecret {
		// As after a join, the credential goes when the cluster does.
		secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: yardv1.GroupVersion.String(), Kind: "WorkerCluster", Name: cluster.Object.Name, UID: cluster.Object.UID}}
		r.check(ctx, secret, r.hub.Update(ctx, secret))
	}
}

func (r *restoring) job(ctx context.Context, saved *Job) {
	job := saved.Object.DeepCopy()
	for _, key := range slices.Concat(lifecycle.RestoreLabels, lifecycle.CopyLabels) {
		delete(job.Labels, key)
	}
	// Kueue adds its patch to every new job, and would refuse a second.
	job.Spec.RuntimePatches = patches.UserPatches(job)
	metav1.SetMetaDataLabel(&job.ObjectMeta, api.LabelRestore, r.name)
	if key := client.ObjectKeyFromObject(job); !r.create(ctx, job) {
		// A restore that was interrupted may have left a job without its status.
		job = &trainerv1.TrainJob{}
		if r.hub.Get(ctx, key, job) != nil || job.Labels[api.LabelRestore] == "" || len(job.Status.Conditions) > 0 || job.Status.AdoptedUID != "" {
			return
		}
	}
	if saved.Snapshot != nil {
		r.check(ctx, job, client.IgnoreAlreadyExists(r.hub.Create(ctx, snapshot.ConfigMapOf(job, saved.Snapshot))))
	}
	if lifecycle.IsPlaced(&saved.Object) && !lifecycle.Finished(&saved.Object) && !lifecycle.IsSuspended(&saved.Object) && lifecycle.IsSuspended(job) {
		r.mu.Lock()
		r.requeued++
		r.mu.Unlock()
	}
	bare := job.DeepCopy()
	job.Status = saved.Object.Status
	r.check(ctx, job, r.hub.Status().Patch(ctx, job, client.MergeFrom(bare)))
}
