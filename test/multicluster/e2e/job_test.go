//go:build e2e

package e2e

import (
	"context"
	"fmt"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// untilFinished is a script that runs until finish is called, and stops at once when asked to.
const untilFinished = `trap 'exit 143' TERM; until [ -e /finish ]; do sleep 1; done`

// shellJob returns a job that runs a script on one node of the given worker.
func shellJob(name string, worker *cluster, script string) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: team, Name: name,
		Annotations: map[string]string{api.AnnotationClusterSelector: api.LabelClusterName + "=" + worker.name}}}
	job.Spec.RuntimeRef.Name = "shell"
	job.Spec.Trainer = &upstream.Trainer{Image: &busyboxImage, Command: []string{"sh", "-c", script}}
	return job
}

// submit creates a job on the hub, for the length of the spec or its ordered container.
func submit(ctx context.Context, job *trainerv1.TrainJob) {
	GinkgoHelper()
	Expect(hub.Create(ctx, job)).To(Succeed())
	DeferCleanup(hub.kubectl, "delete", "trainjob", "-n", job.Namespace, job.Name, "--ignore-not-found")
}

// expectState waits until `kubectl get trainjob` would show the state, and returns its condition.
func (c *cluster) expectState(ctx context.Context, job *trainerv1.TrainJob, state, reason string) metav1.Condition {
	GinkgoHelper()
	var current metav1.Condition
	Eventually(func(g Gomega) {
		var live trainerv1.TrainJob
		g.Expect(c.Get(ctx, client.ObjectKeyFromObject(job), &live)).To(Succeed())
		g.Expect(live.Status.Conditions).NotTo(BeEmpty())
		*job, current = live, live.Status.Conditions[len(live.Status.Conditions)-1]
		matches := current.Type == state && current.Reason == reason && current.Status == metav1.ConditionTrue
		if !matches && (current.Type == api.ConditionFailed || current.Type == api.ConditionComplete) {
			StopTrying(fmt.Sprintf("the job ended as %s/%s: %s", current.Type, current.Reason, current.Message)).Now()
		}
		g.Expect(matches).To(BeTrue(), "the job is %+v", current)
	}).Should(Succeed(), "%s should show %s/%s on %s", job.Name, state, reason, c.name)
	return current
}

func (c *cluster) pods(ctx context.Context, job *trainerv1.TrainJob) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := c.List(ctx, &pods, client.InNamespace(job.Namespace), client.MatchingLabels{jobset.JobSetNameKey: job.Name})
	return pods.Items, err
}

// containers returns the ID of the running container in each of a job's pods. It changes if a pod
// is replaced or restarted.
func (c *cluster) containers(ctx context.Context, job *trainerv1.TrainJob) (map[types.UID]string, error) {
	pods, err := c.pods(ctx, job)
	running := map[types.UID]string{}
	for _, pod := range pods {
		for _, status := range pod.Status.ContainerStatuses {
			if status.State.Running != nil && pod.DeletionTimestamp == nil {
				running[pod.UID] = status.ContainerID
			}
		}
	}
	return running, err
}

// finish lets a job that runs untilFinished succeed.
func (c *cluster) finish(ctx context.Context, job *trainerv1.TrainJob) {
	GinkgoHelper()
	pods, err := c.pods(ctx, job)
	Expect(err).NotTo(HaveOccurred())
	for _, pod := range pods {
		// The container may end, and take this command with it, as soon as the file is there.
		c.kubectl("exec", "-n", pod.Namespace, pod.Name, "--", "sh", "-c", "(sleep 1; touch /finish) >/dev/null 2>&1 &")
	}
}
