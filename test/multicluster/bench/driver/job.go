package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// Job describes the torch jobs that a driver submits.
type Job struct {
	// Nodes is the number of pods, each of one GPU.
	Nodes int32
	// Queued puts the job in the fleet's Kueue queue.
	Queued bool
	// ClusterSelector restricts the job to some workers.
	ClusterSelector string
}

func (j Job) trainJob(name string) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{
		TypeMeta:   metav1.TypeMeta{APIVersion: trainerv1.GroupVersion.String(), Kind: upstream.TrainJobKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
	}
	job.Spec.RuntimeRef.Name = fleet.RuntimeName
	job.Spec.Trainer = &upstream.Trainer{
		NumNodes:         &j.Nodes,
		ResourcesPerNode: &corev1.ResourceRequirements{Limits: corev1.ResourceList{fleet.GPU: resource.MustParse("1")}},
	}
	if j.Queued {
		job.Labels = map[string]string{"kueue.x-k8s.io/queue-name": fleet.QueueName}
	}
	if j.ClusterSelector != "" {
		job.Annotations = map[string]string{api.AnnotationClusterSelector: j.ClusterSelector}
	}
	return job
}

// jobSet renders the job as a worker would, so that the floor writes objects of the same size.
func (j Job) jobSet(ctx context.Context) (*jobset.JobSet, error) {
	root, err := tools.Root()
	if err != nil {
		return nil, err
	}
	manifest, err := os.ReadFile(filepath.Join(root, "examples", fleet.RuntimeName+".yaml"))
	if err != nil {
		return nil, err
	}
	var runtime trainerv1.TrainingRuntime
	if err := yaml.Unmarshal(manifest, &runtime); err != nil {
		return nil, err
	}
	renderer, err := render.New(ctx, scheme.New(), nil)
	if err != nil {
		return nil, err
	}
	objects, err := renderer.Render(ctx, j.trainJob("floor"), &runtime)
	if err != nil {
		return nil, fmt.Errorf("rendering the floor's JobSet: %w", err)
	}
	set := objects.JobSet
	set.APIVersion, set.Kind, set.OwnerReferences = jobset.GroupVersion.String(), "JobSet", nil
	return set, nil
}

// completion is the status patch with which the JobSet controller would end a job.
func completion() ([]byte, error) {
	type patch struct {
		Status jobset.JobSetStatus `json:"status"`
	}
	return json.Marshal(patch{jobset.JobSetStatus{
		TerminalState:        string(jobset.JobSetCompleted),
		ReplicatedJobsStatus: []jobset.ReplicatedJobStatus{{Name: "node", Succeeded: 1}},
		Conditions: []metav1.Condition{{
			Type: string(jobset.JobSetCompleted), Status: metav1.ConditionTrue, LastTransitionTime: metav1.Now(),
			Reason: "AllJobsCompleted", Message: "completed by the benchmark",
		}},
	}})
}
