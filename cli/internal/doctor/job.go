package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// Job is a job of one pod, with no GPU, that runs true.
type Job struct {
	// Runtime is a ClusterTrainingRuntime. Image, if set, replaces its own.
	Runtime, Image string
	Timeout        time.Duration
}

func (j *Job) on(namespace, cluster string) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: "doctor-" + utilrand.String(5), Annotations: map[string]string{api.AnnotationClusterSelector: api.LabelClusterName + "=" + cluster},
	}}
	job.Spec.RuntimeRef.Name, job.Spec.Trainer = j.Runtime, &upstream.Trainer{NumNodes: new(int32(1)), Command: []string{"true"}}
	if j.Image != "" {
		job.Spec.Trainer.Image = &j.Image
	}
	// So that it goes even if this program is killed.
	job.Spec.ActiveDeadlineSeconds, job.Spec.TTLSecondsAfterFinished = int64((j.Timeout + time.Hour).Seconds()), new(int32(3600))
	return job
}

// runJob leaves a job that did not complete, to be looked at.
func (d *Doctor) runJob(ctx context.Context, cluster string) Finding {
	const check = "job"
	job, began := d.Job.on(d.Namespace, cluster), time.Now()
	if err := d.Hub.Create(ctx, job); err != nil {
		return failed(check, err.Error(), "choose a runtime with --runtime, and a namespace with -n")
	}
	waiting, cancel := context.WithTimeout(ctx, cmp.Or(d.Job.Timeout, time.Hour))
	defer cancel()
	var state lifecycle.State
	err := remote.Await(waiting, func() (string, error) {
		err := d.Hub.Get(waiting, client.ObjectKeyFromObject(job), job)
		if state = lifecycle.Current(job); state.Final() {
			return "", err
		}
		return fmt.Sprintf("its result (%s: %s)", state.Reason, state.Message), err
	})
	look := fmt.Sprintf("see kubectl trainyard describe %s -n %s", job.Name, job.Namespace)
	switch {
	case err != nil:
		return failed(check, err.Error(), look)
	case state.Type != api.ConditionComplete:
		return failed(check, state.Message, look)
	}
	// Otherwise its TTL takes it.
	_ = d.Hub.Delete(ctx, job)
	return ok(check, "completed in "+term.Rough(time.Since(began)))
}
