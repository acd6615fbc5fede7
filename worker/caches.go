package worker

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	jobsetconstants "sigs.k8s.io/jobset/pkg/constants"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/resources"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// caches limits what the worker keeps in memory to the objects, and the fields, that it reads.
// A trimmed object must never be written back whole.
func caches(namespace string) map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{
		&corev1.Pod{}:           {Transform: watch.Trim(trimPod)},
		&corev1.Node{}:          {Transform: watch.Trim(trimNode)},
		&corev1.ConfigMap{}:     {Label: watch.HasLabel(api.LabelSnapshot)},
		&corev1.Event{}:         {Field: fields.OneTermEqualSelector("type", corev1.EventTypeWarning)},
		&batchv1.Job{}:          {Label: watch.HasLabel(jobset.JobSetUIDKey), Transform: watch.Trim(trimJob)},
		&rbacv1.RoleBinding{}:   {Field: fields.OneTermEqualSelector("metadata.name", api.HubAccessName)},
		&corev1.Secret{}:        {Namespaces: map[string]cache.Config{namespace: {}}, Field: fields.OneTermEqualSelector("metadata.name", api.TunnelSecretName)},
		&coordinationv1.Lease{}: {Namespaces: map[string]cache.Config{namespace: {}}},
	}
}

func jobSetCache() cache.Options {
	return cache.Options{ByObject: map[client.Object]cache.ByObject{&jobset.JobSet{}: {Transform: watch.Trim(trimJobSet)}}}
}

// trimPod keeps what a pod asks of its node and, for a JobSet's pod, how it is doing.
func trimPod(pod *corev1.Pod) {
	requests := resources.OfPod(&pod.Spec)
	pod.Annotations = nil
	pod.Spec = corev1.PodSpec{
		NodeName: pod.Spec.NodeName, Priority: pod.Spec.Priority, RestartPolicy: pod.Spec.RestartPolicy,
		Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}},
	}
	watch.Share(&pod.Spec.Containers)
	if pod.Labels[jobset.JobSetUIDKey] == "" {
		pod.Labels, pod.OwnerReferences, pod.Status = nil, nil, corev1.PodStatus{Phase: pod.Status.Phase}
		return
	}
	// A new map, as one that shrinks keeps its size.
	labels := map[string]string{}
	for _, key := range podLabels {
		if value, found := pod.Labels[key]; found {
			labels[key] = value
		}
	}
	pod.Labels = labels
	pod.Status.Conditions = slices.Clone(slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReadyToStartContainers || c.Type == corev1.ContainersReady
	}))
	for _, containers := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range containers {
			c := &containers[i]
			c.ImageID, c.Resources, c.AllocatedResources, c.VolumeMounts, c.User = "", nil, nil, nil, nil
		}
	}
}

// podLabels are those that the worker reads.
var podLabels = []string{
	jobset.JobSetUIDKey, jobset.JobSetNameKey, jobset.ReplicatedJobNameKey, jobset.JobIndexKey, jobsetconstants.RestartsKey, batchv1.JobCompletionIndexAnnotation,
}

func trimNode(node *corev1.Node) {
	node.Annotations = nil
	node.Status = corev1.NodeStatus{
		Allocatable: node.Status.Allocatable,
		Conditions:  slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type != corev1.NodeReady }),
	}
}

func trimJob(job *batchv1.Job) {
	job.Annotations, job.Spec.Template = nil, corev1.PodTemplateSpec{}
}

// trimJobSet keeps, of each pod template, the fields that may be patched.
func trimJobSet(set *jobset.JobSet) {
	for i := range set.Spec.ReplicatedJobs {
		pod := &set.Spec.ReplicatedJobs[i].Template.Spec.Template.Spec
		*pod = corev1.PodSpec{NodeSelector: pod.NodeSelector, Tolerations: pod.Tolerations, SchedulingGates: pod.SchedulingGates}
	}
}
