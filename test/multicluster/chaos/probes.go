package chaos

import (
	"bytes"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// probePrefix names the jobs that faults submit for themselves, to be sure of hitting one.
const probePrefix = "probe-"

func (t *trial) newProbe(options ...kit.Option) *trainerv1.TrainJob {
	t.probes++
	return kit.Job(t.namespace, fmt.Sprint(probePrefix, t.probes), append([]kit.Option{kit.RunFor(endless), kit.Env(fleet.EnvStopSeconds, "1")}, options...)...)
}

// dispatchStep is one of the writes by which the hub starts a job.
type dispatchStep struct {
	name, verb, subresource string
	// marker is in the body of this write, and of no earlier one with its verb.
	marker string
}

var (
	createStep    = dispatchStep{"create", "create", "", api.AnnotationJobUID}
	dispatchSteps = []dispatchStep{createStep, {"record", "update", "status", "copyUID"}, {"release", "patch", "", api.AnnotationHold}}
)

func (s dispatchStep) matches(request fleet.Request, job string) bool {
	return (request.Resource == "trainjobs" || request.Resource == "trainjobcopies") && request.Verb == s.verb && request.Subresource == s.subresource &&
		bytes.Contains(request.Body, []byte(s.marker)) && (request.Name == job || bytes.Contains(request.Body, []byte(`"name":"`+job+`"`)))
}

// startOn runs a pinned probe on its worker, and then frees it to move.
func (t *trial) startOn(job *trainerv1.TrainJob) action {
	return inTurn(func(ctx context.Context) error { return t.submit(ctx, job, 1) }, t.awaitRunning(job, ""), t.unpin(job))
}

func (t *trial) unpin(job *trainerv1.TrainJob) action {
	return func(ctx context.Context) error {
		return t.editJob(ctx, job, func(job *trainerv1.TrainJob) { delete(job.Annotations, api.AnnotationClusterSelector) })
	}
}

// awaitRunning waits until a job runs anywhere but on the named worker.
func (t *trial) awaitRunning(job *trainerv1.TrainJob, notOn string) action {
	key := client.ObjectKeyFromObject(job)
	return func(ctx context.Context) error {
		return insist(ctx, "waiting for "+key.Name+" to run", func(ctx context.Context) error {
			var now trainerv1.TrainJob
			if err := t.Hub.Client.Get(ctx, key, &now); err != nil {
				return err
			}
			if !meta.IsStatusConditionTrue(now.Status.Conditions, api.ConditionRunning) || now.Status.Placement.Cluster == notOn {
				return fmt.Errorf("it has placement %+v and conditions %+v", now.Status.Placement, now.Status.Conditions)
			}
			return nil
		})
	}
}
