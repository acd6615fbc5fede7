package render

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

// replicated writes a replicated job with one container, named node, that has these further fields.
func replicated(name, step, fields string) string {
	labels := ""
	if step != "" {
		labels = "trainer.kubeflow.org/trainjob-ancestor-step: " + step
	}
	return fmt.Sprintf(`{name: %s, replicas: 1, template: {metadata: {labels: {%s}}, spec: {template: {spec: {containers: [{name: node, image: img, %s}]}}}}}`, name, labels, fields)
}

func template(jobs ...string) string {
	return "\ntemplate: {spec: {replicatedJobs: [" + strings.Join(jobs, ", ") + "]}}"
}

const (
	fourGPUs   = `resources: {limits: {nvidia.com/gpu: 4, memory: 8Gi}}`
	memoryOnly = `trainer: {resourcesPerNode: {limits: {memory: 64Gi}}}`
	mpi        = `mlPolicy: {numNodes: 1, mpi: {numProcPerNode: 1, mpiImplementation: OpenMPI, sshAuthMountPath: /ssh, runLauncherAsNode: true}}`
)

var (
	oneNode  = template(replicated("node", "trainer", ""))
	gpuNode  = template(replicated("node", "trainer", fourGPUs))
	mpiNodes = template(replicated("node", "", fourGPUs), replicated("launcher", "trainer", ""))
)

func inputs(g *WithT, jobSpec, runtimeSpec string) (*trainerv1.TrainJob, *trainerv1.TrainingRuntime) {
	job, runtime := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "job", UID: "uid"}}, &trainerv1.TrainingRuntime{}
	job.Spec.RuntimeRef.Name = "runtime"
	g.Expect(yaml.UnmarshalStrict([]byte(jobSpec), &job.Spec)).To(Succeed())
	g.Expect(yaml.UnmarshalStrict([]byte(runtimeSpec), &runtime.Spec)).To(Succeed())
	return job, runtime
}

func newRenderer(t *testing.T, progress *Progress) *Renderer {
	renderer, err := New(t.Context(), scheme.New(), progress)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return renderer
}

// describe flattens what was rendered into lines for a test to pick from.
func describe(g *WithT, objects *Objects) (lines []string) {
	for i := range objects.JobSet.Spec.ReplicatedJobs {
		job := &objects.JobSet.Spec.ReplicatedJobs[i]
		pod := job.Template.Spec.Template
		container := pod.Spec.Containers[0]
		limits, err := json.Marshal(container.Resources.Limits)
		g.Expect(err).NotTo(HaveOccurred())
		lines = append(lines, fmt.Sprintf("%s: %d of %s", job.Name, jobsets.Pods(job), container.Image),
			job.Name+": limits "+string(limits), job.Name+": runs "+strings.Join(container.Command, " "))
		for _, variable := range container.Env {
			lines = append(lines, job.Name+": "+variable.Name+"="+variable.Value)
		}
		for _, marks := range []map[string]string{pod.Labels, pod.Annotations} {
			for key, value := range marks {
				lines = append(lines, job.Name+": "+key+"="+value)
			}
		}
	}
	for _, companion := range objects.Companions {
		kind := companion.GetObjectKind().GroupVersionKind().GroupKind().String()
		lines = append(lines, kind+" "+companion.GetName())
		if configMap, ok := companion.(*corev1.ConfigMap); ok {
			for key, value := range configMap.Data {
				lines = append(lines, key+": "+value)
			}
		}
		text, err := yaml.Marshal(companion)
		g.Expect(err).NotTo(HaveOccurred())
		for line := range strings.Lines(string(text)) {
			if strings.HasPrefix(kind, "PodGroup") {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
	}
	return lines
}

func TestRender(t *testing.T) {
	renderer := newRenderer(t, nil)
	for name, c := range map[string]struct {
		job, runtime string
		want         []string
	}{
		"plain": {`trainer: {numNodes: 2, image: mine, command: [python, a.py], env: [{name: A, value: b}]}`, `mlPolicy: {numNodes: 1}` + oneNode,
			[]string{"node: 2 of mine", "node: runs python a.py", "node: A=b"}},
		"no policy": {``, oneNode, []string{"node: 1 of img"}},
		"torch": {`trainer: {numNodes: 2, numProcPerNode: 3}`, `mlPolicy: {numNodes: 1, torch: {}}` + oneNode,
			[]string{"node: 2 of img", "node: PET_NNODES=2", "node: PET_NPROC_PER_NODE=3", "node: PET_MASTER_ADDR=job-node-0-0.job", "node: PET_MASTER_PORT=29500"}},
		"torch on CPUs": {`trainer: {resourcesPerNode: {limits: {cpu: 6}}}`, `mlPolicy: {numNodes: 1, torch: {}}` + oneNode, []string{"node: PET_NPROC_PER_NODE=6"}},
		"torch, memory only": {memoryOnly, `mlPolicy: {numNodes: 1, torch: {}}` + gpuNode,
			[]string{"node: PET_NPROC_PER_NODE=auto", `node: limits {"memory":"64Gi","nvidia.com/gpu":"4"}`}},
		"TorchTune": {`{runtimeRef: {name: 0123abcd.torchtune-llama3.2-1b}, trainer: {numNodes: 2, command: [tune, run]}}`, `mlPolicy: {numNodes: 1, torch: {}}` + gpuNode,
			[]string{"node: runs tune run --rdzv_endpoint=job-node-0-0.job:29500 full_finetune_distributed --config llama3_2/1B_full_multinode"}},
		"MPI": {`trainer: {numNodes: 3}`, mpi + mpiNodes, []string{
			"node: 2 of img", "launcher: 1 of img", "Secret job-mpi-ssh-auth", "ConfigMap job-mpi-hostfile", "launcher: OMPI_MCA_orte_default_hostfile=/etc/mpi/hostfile",
		}},
		"MPI, memory only": {`trainer: {numNodes: 3, resourcesPerNode: {limits: {memory: 64Gi}}}`, mpi + mpiNodes, []string{
			`node: limits {"memory":"64Gi","nvidia.com/gpu":"4"}`, `launcher: limits {"memory":"64Gi"}`,
			"hostfile: job-node-0-0.job slots=4\njob-node-0-1.job slots=4\njob-launcher-0-0.job slots=4\n",
		}},
		"torch without spec.trainer": {``, `mlPolicy: {numNodes: 2, torch: {}}` + oneNode, []string{
			"node: PET_NNODES=2", "node: PET_NPROC_PER_NODE=1", "node: PET_NODE_RANK=", "node: PET_MASTER_ADDR=job-node-0-0.job", "node: PET_MASTER_PORT=29500",
		}},
		"JAX without spec.trainer":     {``, `mlPolicy: {numNodes: 2, jax: {}}` + oneNode, []string{"node: JAX_NUM_PROCESSES=2"}},
		"XGBoost without spec.trainer": {``, `mlPolicy: {numNodes: 2, xgboost: {}}` + oneNode, []string{"node: DMLC_NUM_WORKER=2"}},
		"resources without a policy":   {memoryOnly, gpuNode, []string{`node: limits {"memory":"64Gi","nvidia.com/gpu":"4"}`}},
		"Open MPI 5": {`trainer: {numNodes: 2, env: [{name: PRTE_MCA_plm_ssh_args, value: mine}]}`, mpi + mpiNodes, []string{
			"launcher: PRTE_MCA_prte_default_hostfile=/etc/mpi/hostfile", "launcher: PRTE_MCA_prte_keep_fqdn_hostnames=false",
			"launcher: PRTE_MCA_prte_set_default_slots=4", "launcher: PRTE_MCA_plm_ssh_args=mine",
		}},
		"MPI with a launcher apart": {`trainer: {numNodes: 2, image: mine, resourcesPerNode: {limits: {nvidia.com/gpu: 2}}}`,
			strings.Replace(mpi, "true", "false", 1) + template(replicated("launcher", "trainer", ""), replicated("node", "", "")), []string{
				"node: 2 of mine", `node: limits {"nvidia.com/gpu":"2"}`, "launcher: 1 of mine", "launcher: limits null",
				"hostfile: job-node-0-0.job slots=2\njob-node-0-1.job slots=2\n",
			}},
		"MPI with the runtime's numNodes": {`trainer: {image: mine}`, strings.Replace(mpi, "numNodes: 1", "numNodes: 3", 1) + mpiNodes, []string{"node: 2 of mine", "launcher: 1 of mine"}},
		"JAX": {`trainer: {numNodes: 4}`, `mlPolicy: {numNodes: 1, jax: {}}` + oneNode,
			[]string{"node: 4 of img", "node: JAX_NUM_PROCESSES=4", "node: JAX_COORDINATOR_ADDRESS=job-node-0-0.job:29500"}},
		"XGBoost, memory only": {memoryOnly, `mlPolicy: {numNodes: 2, xgboost: {}}` + gpuNode,
			[]string{"node: 2 of img", "node: DMLC_NUM_WORKER=8", "node: DMLC_TRACKER_URI=job-node-0-0.job"}},
		"Flux": {`trainer: {numNodes: 2, command: [lmp]}`, `mlPolicy: {numNodes: 1, flux: {numProcPerNode: 1}}` + oneNode,
			[]string{"node: 2 of img", "node: runs /bin/bash /etc/flux-config/entrypoint.sh lmp", "ConfigMap job-flux-entrypoint", "Secret job-flux-curve"}},
		"Flux with the runtime's numNodes": {``, `mlPolicy: {numNodes: 3, flux: {numProcPerNode: 1}}` + oneNode, []string{"node: 3 of img", "ConfigMap job-flux-entrypoint"}},
		"coscheduling": {`trainer: {numNodes: 3}`, "mlPolicy: {numNodes: 1}\npodGroupPolicy: {coscheduling: {scheduleTimeoutSeconds: 30}}" + oneNode,
			[]string{"PodGroup.scheduling.x-k8s.io job", "minMember: 3", "scheduleTimeoutSeconds: 30", "node: scheduling.x-k8s.io/pod-group=job"}},
		"Volcano": {`trainer: {numNodes: 3}`, "mlPolicy: {numNodes: 1}\npodGroupPolicy: {volcano: {}}" + oneNode,
			[]string{"PodGroup.scheduling.volcano.sh job", "minMember: 3", "node: scheduling.k8s.io/group-name=job"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			job, runtime := inputs(g, c.job, c.runtime)
			jobBefore, runtimeBefore := job.DeepCopy(), runtime.DeepCopy()
			objects, err := renderer.Render(t.Context(), job, runtime)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(describe(g, objects)).To(ContainElements(c.want))
			g.Expect(objects.References()).To(BeEmpty(), "companions are not dependencies")
			g.Expect(metav1.IsControlledBy(objects.JobSet, job)).To(BeTrue())
			for _, companion := range objects.Companions {
				g.Expect(metav1.IsControlledBy(companion, job)).To(BeTrue())
			}

			g.Expect(job).To(Equal(jobBefore))
			g.Expect(runtime).To(Equal(runtimeBefore))
			g.Expect(renderer.Render(t.Context(), job, runtime)).To(HaveField("JobSet", objects.JobSet))

			job, runtime, err = Resolve(job, runtime)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(renderer.Render(t.Context(), job, runtime)).To(HaveField("JobSet", objects.JobSet), "a worker builds the same from a copy")
		})
	}
}

func TestRenderKeepsWhatTheFrameworkLoses(t *testing.T) {
	g := NewWithT(t)
	const patch = `{manager: %s, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {tolerations: [%s]}}}}}]}}}}`
	job, runtime := inputs(g, `
trainer: {resourcesPerNode: {limits: {cpu: 1}}, env: [{name: TOKEN, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k}}}]}
runtimePatches: [`+fmt.Sprintf(patch, "kueue.x-k8s.io/manager", "{key: spot}, {key: gpu}")+", "+fmt.Sprintf(patch, "me", "{key: gpu}, {key: mine}")+"]",
		`mlPolicy: {numNodes: 1, torch: {}}`+template(replicated("node", "trainer", `ports: [{containerPort: 6006}, {containerPort: 8888}], resources: {claims: [{name: gpu}]}`)))
	job.Annotations = map[string]string{api.AnnotationPriorityClass: " Urgent"}
	objects, err := newRenderer(t, nil).Render(t.Context(), job, runtime)
	g.Expect(err).NotTo(HaveOccurred())

	pod := objects.JobSet.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec
	g.Expect(pod.PriorityClassName).To(Equal("urgent"))
	g.Expect(pod.Tolerations).To(Equal([]corev1.Toleration{{Key: "gpu"}, {Key: "mine"}, {Key: "spot"}}))
	g.Expect(pod.Containers[0].Ports).To(Equal([]corev1.ContainerPort{{ContainerPort: 6006}, {ContainerPort: 8888}, {ContainerPort: 29500}}))
	g.Expect(pod.Containers[0].Env).To(ContainElement(job.Spec.Trainer.Env[0]))
	g.Expect(pod.Containers[0].Resources.Claims).To(HaveLen(1))
}

func TestRenderErrorsArePermanent(t *testing.T) {
	renderer := newRenderer(t, nil)
	for runtimeSpec, why := range map[string]string{
		`mlPolicy: {numNodes: 1, flux: {}}` + oneNode: "lacks a field that Trainer's framework needs",
		`mlPolicy: {numNodes: 0}` + oneNode:           "numNodes is 0",
		`mlPolicy: {numNodes: 10001}` + oneNode:       "from 1 to 10000",
		``:                                            "no replicatedJobs",
	} {
		g := NewWithT(t)
		job, runtime := inputs(g, ``, runtimeSpec)
		_, err := renderer.Render(t.Context(), job, runtime)
		g.Expect(err).To(MatchError(ContainSubstring(why)))
		g.Expect(lifecycle.StateAfter(err).Is(api.ConditionFailed, api.ReasonResourcesCreationFailed)).To(BeTrue())
	}
}

func TestRenderDropsWhatWouldActBehindTheJob(t *testing.T) {
	g := NewWithT(t)
	job, runtime := inputs(g, ``, oneNode)
	runtime.Spec.Template.Labels = map[string]string{"kueue.x-k8s.io/queue-name": "q", "team": "a"}
	runtime.Spec.Template.Spec.TTLSecondsAfterFinished = new(int32(1))
	node := &runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec
	node.TTLSecondsAfterFinished, node.ActiveDeadlineSeconds, node.Template.Spec.ActiveDeadlineSeconds = new(int32(1)), new(int64(1)), new(int64(1))
	objects, err := newRenderer(t, nil).Render(t.Context(), job, runtime)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects.JobSet.Labels).To(Equal(map[string]string{"team": "a"}))
	g.Expect(json.Marshal(objects.JobSet)).NotTo(ContainSubstring("Seconds"))
}

func TestProgress(t *testing.T) {
	g := NewWithT(t)
	var ca []byte
	without, with := newRenderer(t, nil), newRenderer(t, &Progress{URL: "https://worker.example:10443/", CA: func() []byte { return ca }})
	job, runtime := inputs(g, ``, oneNode)
	_, err := with.Render(t.Context(), job, runtime)
	g.Expect(err).To(HaveOccurred())
	g.Expect(lifecycle.StateAfter(err).Type).To(Equal(api.ConditionPending), "the CA is still to come")

	ca = []byte("PEM")
	objects, err := with.Render(t.Context(), job, runtime)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(describe(g, objects)).To(ContainElements("ConfigMap "+CAConfigMapName("job"), "ca.crt: PEM",
		"node: KUBEFLOW_TRAINER_SERVER_URL=https://worker.example:10443/apis/trainer.kubeflow.org/v1alpha1/namespaces/ns/trainjobs/job/status"))
	g.Expect(without.Render(t.Context(), job, runtime)).To(HaveField("Companions", BeEmpty()))
}
