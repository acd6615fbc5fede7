// Package showcase keeps a local fleet busy with jobs in every state, for the dashboard's demo.
package showcase

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/reporter"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// Options are those of the fleet that Start needs.
func Options() fleet.Options {
	return fleet.Options{Archive: true, Clusters: map[string]fleet.ClusterOptions{
		"east": {Nodes: 4, NodeCapacity: corev1.ResourceList{fleet.GPU: resource.MustParse("8")}}, "west": {Nodes: 4},
	}}
}

var models = map[string]string{"east": "H100-80GB", "west": "A100-40GB"}

func mix() []*trainerv1.TrainJob {
	east, west := kit.On("east"), kit.On("west")
	jobs := []*trainerv1.TrainJob{
		kit.Job("language", "llama-sft", east, kit.Nodes(2, 8), kit.RunFor(900)),
		kit.Job("language", "reward-model", east, kit.Nodes(1, 4), kit.RunFor(420), kit.Reschedule()),
		kit.Job("language", "tokenizer", west, kit.RunFor(8)),
		kit.Job("language", "distill", kit.Nodes(1, 2), kit.Suspend(true)),
		kit.Job("vision", "resnet", west, kit.Nodes(1, 4), kit.RunFor(240), kit.Reschedule()),
		kit.Job("vision", "diffusion", west, kit.Nodes(2, 1), kit.RunFor(9), kit.Env(fleet.EnvExitCode, "1")),
		kit.Job("vision", "segmenter", west, kit.Env(fleet.EnvWaitingReason, "ErrImagePull")),
	}
	for i, rate := range []string{"1e-4", "3e-4", "1e-3", "3e-3"} {
		jobs = append(jobs, kit.Job("vision", fmt.Sprint("lr-search-", i+1), west, kit.Nodes(1, 1), kit.RunFor(180), kit.Env("LR", rate), kit.Labelled(api.LabelSweep, "lr-search")))
	}
	return jobs
}

// Start submits the jobs. Until the context ends it reports their progress, and adds a short one now and then.
func Start(ctx context.Context, f *fleet.Fleet) error {
	for _, worker := range f.Workers() {
		if _, err := worker.Kubectl(ctx, "label", "nodes", "--all", "nvidia.com/gpu.product="+models[worker.Name]); err != nil {
			return err
		}
	}
	teams := map[string]client.Client{}
	for _, job := range mix() {
		if teams[job.Namespace] == nil {
			team, err := addTeam(ctx, f, job.Namespace)
			if teams[job.Namespace] = team; err != nil {
				return err
			}
		}
		if err := teams[job.Namespace].Create(ctx, job); err != nil {
			return err
		}
	}
	// The large job must find the fleet in use.
	if _, err := f.Hub.Kubectl(ctx, "wait", "trainjob/llama-sft", "-n", "language", "--for=condition=Running", "--timeout=2m"); err != nil {
		return err
	}
	if err := teams["language"].Create(ctx, kit.Job("language", "pretrain-7b", kit.Nodes(3, 8), kit.RunFor(1800))); err != nil {
		return err
	}
	// A demo goes on without a job that could not be made.
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		_ = teams["vision"].Create(ctx, kit.Job("vision", time.Now().Format("eval-150405"), kit.On("west"), kit.Nodes(1, 2), kit.RunFor(25), kit.TTL(60)))
	}, 45*time.Second)
	// By then room is held for the large job, and keeps this one out.
	time.AfterFunc(10*time.Second, func() {
		_ = teams["language"].Create(ctx, kit.Job("language", "ablation", kit.On("east"), kit.Nodes(1, 4), kit.RunFor(300)))
	})
	go report(ctx, f)
	return nil
}

// addTeam makes a namespace, and returns a client of its one user.
func addTeam(ctx context.Context, f *fleet.Fleet, namespace string) (client.Client, error) {
	if err := f.CreateNamespace(ctx, namespace); err != nil {
		return nil, err
	}
	config := rest.CopyConfig(f.Hub.Config)
	config.Impersonate.UserName = namespace + "-team"
	if err := f.Hub.Client.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "team"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "trainyard-edit"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: config.Impersonate.UserName}},
	}); err != nil {
		return nil, err
	}
	team, err := client.New(config, client.Options{Scheme: f.Hub.Client.Scheme(), Mapper: f.Hub.Client.RESTMapper()})
	if err != nil {
		return nil, err
	}
	return team, steps.Poll{Every: 100 * time.Millisecond, Limit: time.Minute}.Until(ctx, "waiting for the role of "+namespace, func(ctx context.Context) error {
		return team.List(ctx, &trainerv1.TrainJobList{}, client.InNamespace(namespace))
	})
}

// report speaks for every job that runs, also one that was resumed or rerun from the dashboard.
func report(ctx context.Context, f *fleet.Fleet) {
	var reporting sync.Map
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var jobs trainerv1.TrainJobList
		_ = f.Hub.Client.List(ctx, &jobs) // The next round tries again, as it does for a reporter that fails.
		for _, job := range jobs.Items {
			if lifecycle.Current(&job).Type != api.ConditionRunning {
				continue
			}
			if _, already := reporting.LoadOrStore(job.UID, true); !already {
				go func() {
					defer reporting.Delete(job.UID)
					_ = reporter.Pretend(ctx, f, client.ObjectKeyFromObject(&job))
				}()
			}
		}
	}, time.Second)
}
