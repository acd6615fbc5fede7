package render

import (
	"errors"
	"fmt"

	"k8s.io/utils/ptr"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
)

const (
	// MaxNodes bounds a job's nodes. Some policies write a line for each into a ConfigMap.
	MaxNodes = 10000
	// maxPods bounds the pods of all its steps, and maxSteps is what a job's status can count.
	maxPods  = 10 * MaxNodes
	maxSteps = 100
)

// checkLimits refuses what would cost too much to build, also if it got past admission.
func checkLimits(job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime) error {
	nodes, steps := NumNodes(job, rt), rt.Spec.Template.Spec.ReplicatedJobs
	switch {
	case job.Spec.Unreadable != "":
		return errors.New("the job's " + job.Spec.Unreadable)
	case rt.Spec.Unreadable != "":
		return errors.New("the runtime's " + rt.Spec.Unreadable)
	case nodes < 1 || nodes > MaxNodes:
		return fmt.Errorf("numNodes is %d, and must be from 1 to %d", nodes, MaxNodes)
	case len(steps) > maxSteps:
		return fmt.Errorf("the runtime has %d replicatedJobs, and may have %d", len(steps), maxSteps)
	}
	pods := 0
	for i := range steps {
		each := max(ptr.Deref(steps[i].Template.Spec.Parallelism, 1), 1)
		if jobsets.IsTrainer(&steps[i]) {
			each = max(each, nodes)
		}
		if pods += jobsets.Replicas(&steps[i]) * int(each); pods > maxPods {
			return fmt.Errorf("replicas and parallelism come to more than %d pods", maxPods)
		}
	}
	return nil
}
