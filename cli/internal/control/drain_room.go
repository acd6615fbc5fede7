package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/render"
)

// findRoom places the jobs that move, as the hub would, in the room that the other clusters report now.
func (p DrainPlan) findRoom(ctx context.Context, hub *remote.Cluster) error {
	if !slices.ContainsFunc(p.Jobs, func(fate Fate) bool { return fate.Moves }) {
		return nil
	}
	workers, err := hub.Workers(ctx)
	if err != nil {
		return err
	}
	var views []*placement.View
	for _, w := range workers {
		w.Object.Spec.Drain = w.Object.Spec.Drain || w.Object.Name == p.Cluster
		views = append(views, placement.NewView(placement.NewCluster(w.Object, w.NotReady, &w.Room)))
	}
	renderer, err := render.New(ctx, hub.Scheme(), nil)
	if err != nil {
		return err
	}
	for i := range p.Jobs {
		fate := &p.Jobs[i]
		if !fate.Moves {
			continue
		}
		request, problem := requestOf(ctx, hub, renderer, fate.job)
		if problem != nil {
			err = errors.Join(err, fmt.Errorf("%s/%s: %w", fate.Namespace, fate.Name, problem))
		} else if chosen := placement.Choose(views, request); chosen == nil {
			fate.Nowhere = placement.Explain(views, request)
		} else {
			fate.To = chosen.Name()
			chosen.Take(request.Load, 1)
		}
	}
	return err
}

func requestOf(ctx context.Context, hub *remote.Cluster, renderer *render.Renderer, job *trainerv1.TrainJob) (*placement.Request, error) {
	var namespace corev1.Namespace
	runtime, err := hub.Runtime(ctx, job)
	if err = errors.Join(err, hub.Get(ctx, client.ObjectKey{Name: job.Namespace}, &namespace)); err != nil || runtime == nil {
		return nil, cmp.Or(err, errors.New("it has no runtime"))
	}
	objects, err := renderer.RenderPortable(ctx, job, runtime)
	if err != nil {
		return nil, err
	}
	return placement.NewRequest(job, runtime, &objects.JobSet.Spec, namespace.Labels, true)
}
