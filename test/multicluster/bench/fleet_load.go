package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/standin"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

const (
	realWorkers, teams = 2, 10
	standInLabel       = "example.com/stand-in"
)

// largeFleet is a rig with stand-ins beside its real workers.
type largeFleet struct {
	*rig
	standIns []*standin.Worker
}

func standInName(i int) string { return fmt.Sprintf("stand-in-%03d", i) }
func teamName(i int) string    { return fmt.Sprint("team-", i%teams) }

// uidOf makes a UID of a job, or of a copy, from its number. The hub tells copies apart by the last part.
func uidOf(kind, i int) types.UID {
	return types.UID(fmt.Sprintf("%08d-0000-4000-8000-%012d", kind, i))
}

func (l *largeFleet) join(ctx context.Context, count int) error {
	hub, namespaces := l.fleet.Hub, []string{}
	for i := range teams {
		namespaces = append(namespaces, teamName(i))
		if err := hub.CreateNamespace(ctx, teamName(i)); err != nil {
			return err
		}
	}
	for i := range count {
		worker, name := standin.New(ctx, namespaces), standInName(i)
		l.standIns = append(l.standIns, worker)
		kubeconfig, err := worker.Kubeconfig()
		if err := errors.Join(err,
			hub.Client.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SystemNamespace, Name: name}, Data: map[string][]byte{api.KubeconfigKey: kubeconfig}}),
			hub.Client.Create(ctx, &yardv1.WorkerCluster{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{standInLabel: "true"}},
				Spec:       yardv1.WorkerClusterSpec{KubeconfigSecretRef: yardv1.SecretReference{Name: name}},
			}),
		); err != nil {
			return err
		}
	}
	return l.awaitReady(ctx)
}

func (l *largeFleet) awaitReady(ctx context.Context) error {
	for i := range l.standIns {
		if err := l.fleet.Hub.AwaitReady(ctx, standInName(i)); err != nil {
			return err
		}
	}
	return nil
}

// sample is a job as the hub really left it, with its copy if it has one.
type sample struct{ job, jobCopy *trainerv1.TrainJob }

// samples returns a job that has finished, one that runs, and one that waits.
func (l *largeFleet) samples(ctx context.Context) (all [3]sample, _ error) {
	first := l.standIns[0]
	first.AddGPUs(1)
	for i, states := range [][]string{{api.ConditionRunning, api.ConditionComplete}, {api.ConditionRunning}, {api.ConditionPending}} {
		job := kit.Job(teamName(0), fmt.Sprint("sample-", i), kit.Nodes(1, 1), kit.Annotation(api.AnnotationClusterSelector, standInLabel))
		if err := l.fleet.Hub.Client.Create(ctx, job); err != nil {
			return all, err
		}
		for _, state := range states {
			if state == api.ConditionComplete {
				first.FinishOldest()
			}
			if err := poll.Until(ctx, "waiting for "+job.Name, func(ctx context.Context) error {
				if err := l.fleet.Hub.Client.Get(ctx, client.ObjectKeyFromObject(job), job); err != nil || lifecycle.Current(job).Type == state {
					return err
				}
				return fmt.Errorf("it is %v", lifecycle.Current(job))
			}); err != nil {
				return all, err
			}
		}
		if all[i].job = job; lifecycle.IsPlaced(job) {
			var err error
			if all[i].jobCopy, err = first.Copy(job); err != nil {
				return all, err
			}
		}
	}
	return all, nil
}

// load stops the hub's controller, and stores jobs like the samples, with their snapshots and copies:
// a tenth that run, a tenth that wait, and the rest finished.
func (l *largeFleet) load(ctx context.Context, count int) error {
	hub := l.fleet.Hub
	samples, err := l.samples(ctx)
	var frozen corev1.ConfigMap
	if err != nil {
		return err
	} else if err := hub.Client.Get(ctx, client.ObjectKey{Namespace: teamName(0), Name: snapshot.Name(samples[0].job)}, &frozen); err != nil {
		return err
	}
	hub.Controller().Stop()
	// Its garbage collector would spend minutes of this machine on a graph of the jobs.
	hub.Process(fleet.ControllerManager).Stop()
	identify := func(object client.Object, kind, i int) {
		object.SetNamespace(teamName(i / 10))
		object.SetName(fmt.Sprintf("job-%06d", i))
		object.SetUID(uidOf(kind, i))
	}
	if err := hub.Store(ctx, "configmaps", count, func(i int) client.Object {
		owner := &trainerv1.TrainJob{}
		identify(owner, 1, i)
		made := snapshot.ConfigMapOf(owner, frozen.Data)
		made.UID = uidOf(3, i)
		return made
	}); err != nil {
		return err
	}
	return hub.Store(ctx, fleet.JobsFolder, count, func(i int) client.Object {
		like := samples[max(i%10-7, 0)]
		job, at := like.job.DeepCopy(), i/10%len(l.standIns)
		// As in a sweep, no two have the same spec.
		kit.Env("SEED", fmt.Sprint(i))(job)
		if identify(job, 1, i); like.jobCopy == nil {
			return job
		}
		jobCopy, placed, attempt := like.jobCopy.DeepCopy(), job.Status.Placement, &job.Status.Attempts[0]
		identify(jobCopy, 2, i)
		jobCopy.Annotations[api.AnnotationJobUID] = string(job.UID)
		l.standIns[at].Load(jobCopy)
		placed.Cluster, placed.ClusterID, placed.CopyUID = standInName(at), l.standIns[at].Identity, jobCopy.UID
		attempt.Cluster, attempt.ClusterID, attempt.CopyUID = placed.Cluster, placed.ClusterID, placed.CopyUID
		for j, condition := range job.Status.Conditions {
			job.Status.Conditions[j].Message = strings.Replace(condition.Message, standInName(0), placed.Cluster, 1)
		}
		return job
	})
}
