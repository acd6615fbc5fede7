package control

import (
	"cmp"
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// DrainPlan is what a drain does to a cluster's unfinished jobs.
type DrainPlan struct {
	Cluster string `json:"cluster"`
	Jobs    []Fate `json:"jobs"`
	// Finished counts the jobs that only keep their logs and volumes there.
	Finished int `json:"finished"`
	// Unsure says why the plan lacks where jobs would go, if it does.
	Unsure error `json:"-"`
}

// Fate is what a drain does to one job.
type Fate struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     string `json:"state"`
	Moves     bool   `json:"moves"`
	Why       string `json:"why"`
	// To is the cluster that would take a job that moves. If none would now, Nowhere says why.
	To      string `json:"to,omitempty"`
	Nowhere string `json:"nowhere,omitempty"`

	job *trainerv1.TrainJob
}

// PlanDrain changes nothing. Call it before the drain, as the jobs that move are soon no longer there.
func PlanDrain(ctx context.Context, hub *remote.Cluster, cluster string) (DrainPlan, error) {
	var jobs trainerv1.TrainJobList
	if err := hub.List(ctx, &jobs, client.MatchingFields{"status.placement.cluster": cluster}); err != nil {
		return DrainPlan{}, fmt.Errorf("listing the cluster's jobs: %w", err)
	}
	plan := planDrain(cluster, jobs.Items)
	plan.Unsure = plan.findRoom(ctx, hub)
	return plan, nil
}

func planDrain(cluster string, jobs []trainerv1.TrainJob) DrainPlan {
	plan := DrainPlan{Cluster: cluster, Jobs: []Fate{}}
	for i := range jobs {
		job := &jobs[i]
		fate := Fate{job: job, Namespace: job.Namespace, Name: job.Name, State: cmp.Or(lifecycle.Current(job).Type, api.ConditionPending)}
		switch placement := job.Status.Placement; {
		case lifecycle.Finished(job):
			plan.Finished++
			continue
		case !lifecycle.MayMove(placement):
			fate.Why = "it has started, and may not be rescheduled"
		case placement.Started:
			fate.Moves, fate.Why = true, "it may be rescheduled, and restarts elsewhere"
		default:
			fate.Moves, fate.Why = true, "it has not started"
		}
		plan.Jobs = append(plan.Jobs, fate)
	}
	return plan
}

// Action is moves, stays or waits.
func (f Fate) Action() string {
	switch {
	case !f.Moves:
		return "stays"
	case f.Nowhere != "":
		return "waits"
	}
	return "moves"
}

// Because gives the reason for that, and where the job goes.
func (f Fate) Because() string {
	switch {
	case f.Nowhere != "":
		return f.Why + ", but has nowhere to go: " + f.Nowhere
	case f.To != "":
		return f.Why + "; " + f.To + " can take it"
	}
	return f.Why
}
