package gateway_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

const (
	trainer = "/apis/trainer.kubeflow.org/v1alpha1"
	jobs    = trainer + "/namespaces/NS/trainjobs"
	core    = "/api/v1/namespaces/NS"
)

// fetch is a GET of the SDK's, which raises on any error.
func fetch[T any](ctx context.Context, path string) (answer T) {
	GinkgoHelper()
	status, text := editor.send(ctx, http.MethodGet, path, "")
	Expect(status).To(Equal(http.StatusOK), text)
	Expect(json.Unmarshal([]byte(text), &answer)).To(Succeed())
	return answer
}

func getRuntime(ctx context.Context, name string) trainerv1.ClusterTrainingRuntime {
	GinkgoHelper()
	status, _ := editor.send(ctx, http.MethodGet, trainer+"/namespaces/NS/trainingruntimes/"+name, "")
	Expect(status).To(Equal(http.StatusNotFound), "only then does the SDK look further")
	return fetch[trainerv1.ClusterTrainingRuntime](ctx, trainer+"/clustertrainingruntimes/"+name)
}

// sdkJob is what the SDK makes of a job. Steps has each one's status, and Pods its pod.
type sdkJob struct {
	Status      string
	Steps, Pods map[string]string
}

func asTheSDKSees(ctx context.Context, job trainerv1.TrainJob) sdkJob {
	GinkgoHelper()
	getRuntime(ctx, job.Spec.RuntimeRef.Name)
	selector := "jobset.sigs.k8s.io/jobset-name=" + job.Name + ",jobset.sigs.k8s.io/replicatedjob-name in (dataset-initializer, model-initializer, launcher, node)"
	seen, active := sdkJob{"Created", map[string]string{}, map[string]string{}}, int32(0)
	for _, pod := range fetch[corev1.PodList](ctx, core+"/pods?labelSelector="+url.QueryEscape(selector)).Items {
		Expect(pod.Spec.Containers).To(ContainElement(And(HaveField("Name", "node"), HaveField("Env", ContainElement(HaveField("Name", "PET_NPROC_PER_NODE"))))))
		if step := pod.Labels["jobset.sigs.k8s.io/replicatedjob-name"] + "-" + pod.Labels["batch.kubernetes.io/job-completion-index"]; seen.Pods[step] == "" {
			if seen.Steps[step], seen.Pods[step] = string(pod.Status.Phase), pod.Name; pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodSucceeded {
				active++
			}
		}
	}
	for _, result := range []string{api.ConditionComplete, api.ConditionFailed} {
		if meta.IsStatusConditionTrue(job.Status.Conditions, result) {
			seen.Status = result
		}
	}
	if len(job.Status.Conditions) == 0 && active == *job.Spec.Trainer.NumNodes {
		seen.Status = "Running"
	}
	return seen
}

func getJob(ctx context.Context, name string) sdkJob {
	GinkgoHelper()
	return asTheSDKSees(ctx, fetch[trainerv1.TrainJob](ctx, jobs+"/"+name))
}

func listJobs(ctx context.Context) map[string]sdkJob {
	GinkgoHelper()
	all := map[string]sdkJob{}
	for _, job := range fetch[trainerv1.TrainJobList](ctx, jobs).Items {
		all[job.Name] = asTheSDKSees(ctx, job)
	}
	return all
}

func train(ctx context.Context, name string, options ...kit.Option) *trainerv1.TrainJob {
	GinkgoHelper()
	job := kit.Job(s.Name, name, options...)
	job.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind))
	getRuntime(ctx, job.Spec.RuntimeRef.Name)
	body, err := json.Marshal(job)
	Expect(err).NotTo(HaveOccurred())
	status, answer := editor.send(ctx, http.MethodPost, jobs, string(body))
	Expect(status).To(Equal(http.StatusCreated), answer)
	return job
}

func waitFor(ctx context.Context, name, status string) sdkJob {
	GinkgoHelper()
	Eventually(getJob).WithArguments(ctx, name).Should(HaveField("Status", status))
	return getJob(ctx, name)
}

func sdkSpecs() {
	It("in each of its calls, for a user with edit in one namespace", func(ctx SpecContext) {
		Expect(fetch[corev1.ConfigMap](ctx, "/api/v1/namespaces/"+api.DefaultNamespace+"/configmaps/kubeflow-trainer-public").Data).To(HaveKey("kubeflow_trainer_version"))
		Expect(fetch[trainerv1.ClusterTrainingRuntimeList](ctx, trainer+"/clustertrainingruntimes").Items).To(ConsistOf(HaveField("Name", "torch-distributed")))
		Expect(fetch[trainerv1.TrainingRuntimeList](ctx, trainer+"/namespaces/NS/trainingruntimes").Items).To(BeEmpty())

		job := train(ctx, "sdk", kit.Nodes(2, 1), kit.Annotation(api.AnnotationSubmittedBy, "someone-else"))
		train(ctx, "waits", kit.Nodes(9, 4))
		seen := waitFor(ctx, job.Name, "Running")
		Expect(seen.Steps).To(Equal(map[string]string{"node-0": "Running", "node-1": "Running"}))
		Expect(listJobs(ctx)).To(And(HaveKeyWithValue("sdk", seen), HaveKeyWithValue("waits", And(HaveField("Status", "Created"), HaveField("Steps", BeEmpty())))))
		stored := kit.Await(ctx, hub, job, api.ConditionRunning, "")
		Expect(stored.Annotations).To(HaveKeyWithValue(api.AnnotationSubmittedBy, editor.name))
		Expect(editor.run(ctx, "get", "trainjob", job.Name)).To(ContainSubstring("PodsReady"), "only the SDK is spared the conditions")

		Eventually(func() (kinds []string) {
			for _, event := range fetch[corev1.EventList](ctx, core+"/events").Items {
				if about := event.InvolvedObject; !event.FirstTimestamp.IsZero() && slices.Contains([]string{job.Name, seen.Pods["node-1"], job.Name + "-node-0"}, about.Name) {
					kinds = append(kinds, about.Kind)
				}
			}
			return kinds
		}).Should(ContainElements("TrainJob", "Job", "Pod"))

		kit.Finish(ctx, kit.WorkerOf(running, stored), job)
		Expect(waitFor(ctx, job.Name, "Complete").Steps).To(HaveKeyWithValue("node-1", "Succeeded"))
		for _, query := range []string{"?container=node", "?container=node&follow=True"} {
			_, log := editor.send(ctx, http.MethodGet, core+"/pods/"+seen.Pods["node-1"]+"/log"+query, "")
			Expect(log).To(HavePrefix(fleet.SimulatedLog))
		}
		status, _ := editor.send(ctx, http.MethodDelete, jobs+"/"+job.Name, "")
		Expect(status).To(Equal(http.StatusOK))
		Expect(listJobs(ctx)).NotTo(HaveKey(job.Name))
	})

	It("and kubectl, while one worker is out of reach", func(ctx SpecContext) {
		train(ctx, "near", kit.Nodes(1, 0), kit.On("east"))
		train(ctx, "far", kit.Nodes(1, 0), kit.On("west"))
		waitFor(ctx, "near", "Running")
		waitFor(ctx, "far", "Running")
		kit.Cut(hub, west)
		kit.AwaitCluster(ctx, hub, "west", api.ConditionReady, api.ReasonUnreachable)
		Expect(listJobs(ctx)).To(And(HaveKeyWithValue("near", HaveField("Status", "Running")), HaveKeyWithValue("far", HaveField("Steps", BeEmpty()))))
		Expect(editor.run(ctx, "get", "pods")).To(And(ContainSubstring("near-node"), Not(ContainSubstring("far-node")), ContainSubstring("Warning: this leaves out 1 job: cluster west is unreachable")))
	})
}
