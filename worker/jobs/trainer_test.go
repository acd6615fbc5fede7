package jobs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/constants"
	trainercontroller "github.com/kubeflow/trainer/v2/pkg/controller"
	"github.com/kubeflow/trainer/v2/pkg/runtime/core"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgo "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	coscheduling "sigs.k8s.io/scheduler-plugins/apis/scheduling/v1alpha1"
	"sigs.k8s.io/yaml"
	volcano "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
	"github.com/trainyard-dev/trainyard/test/apiserver"
)

// installPodGroups adds both gang schedulers' kinds, without their schemas.
func installPodGroups(t *testing.T) {
	var options envtest.CRDInstallOptions
	for _, kind := range podGroupKinds(nil) {
		options.CRDs = append(options.CRDs, yamltest.Parse[apiextensionsv1.CustomResourceDefinition](t, fmt.Sprintf(`
metadata: {name: podgroups.%s, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: PodGroup, plural: podgroups}
  versions: [{name: %s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`, kind.Group, kind.Version)))
	}
	options.MaxTime = 2 * time.Minute
	NewWithT(t).Expect(envtest.InstallCRDs(server.Config, options)).Error().NotTo(HaveOccurred())
}

func replicatedJob(name, step, container string) string {
	return fmt.Sprintf(`{name: %s, template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: "%s"}}, spec: {template: {spec: {
		containers: [{name: %s, image: base, ports: [{name: board, containerPort: 6006}], resources: {limits: {memory: 8Gi}}}]}}}}}`, name, step, container)
}

// compareWithTrainer gives Trainer v2.3's reconciler and the running worker the same job, each in a
// namespace of its own, for every policy.
func compareWithTrainer(t *testing.T) {
	g, kinds := NewWithT(t), runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgo.AddToScheme, upstream.AddToScheme, jobset.AddToScheme, volcano.AddToScheme, coscheduling.AddToScheme)
	g.Expect(builder.AddToScheme(kinds)).To(Succeed())
	live, err := client.NewWithWatch(server.Config, client.Options{Scheme: kinds})
	g.Expect(err).NotTo(HaveOccurred())

	for policyName, policy := range map[string]string{
		"plain": "", "torch": "torch: {}", "JAX": "jax: {}", "XGBoost": "xgboost: {}", "Flux": "flux: {}",
		"MPI": "mpi: {runLauncherAsNode: true}", "MPI apart": "mpi: {}",
	} {
		for gangName, gang := range map[string]string{"no gang": "null", "coscheduling": "{coscheduling: {}}", "Volcano": "{volcano: {}}"} {
			for _, extras := range []string{"nothing", "patches", "initializers", "patches and initializers"} {
				t.Run(strings.Join([]string{policyName, gangName, extras}, ", "), func(t *testing.T) {
					steps := []string{replicatedJob("node", "trainer", "node")}
					if strings.HasPrefix(policy, "mpi") {
						steps = []string{replicatedJob("node", "", "node"), replicatedJob("launcher", "trainer", "node")}
					}
					spec := `
runtimeRef: {kind: TrainingRuntime, name: runtime}
trainer: {numNodes: 3, image: mine, command: [train], args: [fast], env: [{name: A, value: b}], resourcesPerNode: {limits: {nvidia.com/gpu: 2}}}`
					if strings.Contains(extras, "patches") {
						spec += `
runtimePatches: [{manager: me, trainingRuntimeSpec: {template: {metadata: {labels: {team: a}}, spec: {replicatedJobs: [{name: node, template: {spec: {template: {
  metadata: {annotations: {note: b}},
  spec: {nodeSelector: {pool: c}, tolerations: [{key: d}], volumes: [{name: e, emptyDir: {}}], containers: [{name: node, volumeMounts: [{name: e, mountPath: /e}]}]}}}}}]}}}}]`
					}
					if strings.Contains(extras, "initializers") {
						spec += "\ninitializer: {dataset: {storageUri: 'hf://data', env: [{name: B, value: c}]}, model: {storageUri: 'hf://model'}}"
						for _, name := range []string{constants.DatasetInitializer, constants.ModelInitializer} {
							steps = append(steps, replicatedJob(name, name, name))
						}
					}
					compareOne(t, live, spec, fmt.Sprintf("{mlPolicy: {numNodes: 1, %s}, podGroupPolicy: %s, template: {spec: {replicatedJobs: [%s]}}}", policy, gang, strings.Join(steps, ", ")))
				})
			}
		}
	}
}

func compareOne(t *testing.T, live client.WithWatch, jobSpec, runtimeSpec string) {
	ctx := t.Context()
	s := story{apiserver.Expectations(t), t, &trainerv1.TrainJob{Spec: *yamltest.Parse[trainerv1.TrainJobSpec](t, jobSpec)}}
	s.job.Namespace, s.job.Name = server.Namespace(t, "").Name, "job"
	stored := &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Namespace: s.job.Namespace, Name: "runtime"}, Spec: *yamltest.Parse[trainerv1.TrainingRuntimeSpec](t, runtimeSpec)}
	s.Expect(server.Client.Create(ctx, stored)).To(Succeed())
	s.Expect(server.Client.Create(ctx, s.job)).To(Succeed())
	ours := s.awaitJobSet(false)

	// Trainer sees the job and its runtime, as the server defaulted them, in another namespace. Its
	// objects go to the server, and the worker never hears of them.
	elsewhere := metav1.ObjectMeta{Namespace: server.Namespace(t, "").Name, Name: "job", UID: s.job.UID}
	job := &upstream.TrainJob{ObjectMeta: elsewhere, Spec: s.job.Spec.TrainJobSpec}
	inputs := fake.NewClientBuilder().WithScheme(live.Scheme()).WithStatusSubresource(job).WithObjects(job, &upstream.TrainingRuntime{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: "runtime"}, Spec: stored.Spec.TrainingRuntimeSpec,
	}).WithInterceptorFuncs(interceptor.Funcs{
		Apply: func(ctx context.Context, _ client.WithWatch, object runtime.ApplyConfiguration, options ...client.ApplyOption) error {
			return live.Apply(ctx, object, options...)
		},
	}).Build()
	runtimes, err := core.New(ctx, inputs, noIndexer{}, nil)
	s.Expect(err).NotTo(HaveOccurred())
	recorder := events.NewFakeRecorder(1)
	_, err = trainercontroller.NewTrainJobReconciler(inputs, recorder, runtimes).Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(job)})
	s.Expect(client.IgnoreNotFound(err)).To(Succeed())
	theirs := &jobset.JobSet{}
	s.Expect(live.Get(ctx, client.ObjectKeyFromObject(job), theirs)).To(Succeed())

	if policy := stored.Spec.MLPolicy.MPI; policy != nil {
		addMPIDifferences(theirs, ours, ptr.Deref(policy.RunLauncherAsNode, false))
	}
	delete(ours.Annotations, api.AnnotationPatchesDigest)
	delete(ours.Annotations, api.AnnotationMadeFor)
	text := func(set *jobset.JobSet) string {
		// Two of the framework's plugins serve these policies, and it runs them in the order of a map.
		if policy := stored.Spec.MLPolicy; policy.XGBoost != nil || policy.Flux != nil {
			slices.SortFunc(podTemplate(set, "node").Spec.Containers[0].Env, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
		}
		out, err := yaml.Marshal(jobset.JobSet{ObjectMeta: metav1.ObjectMeta{Labels: set.Labels, Annotations: set.Annotations}, Spec: set.Spec})
		s.Expect(err).NotTo(HaveOccurred())
		return strings.ReplaceAll(string(out), set.Namespace, "namespace")
	}
	s.Expect(text(ours)).To(BeComparableTo(text(theirs)))
	for _, kind := range podGroupKinds(theirs) {
		var groups [2]unstructured.Unstructured
		for i, set := range []*jobset.JobSet{ours, theirs} {
			groups[i].SetGroupVersionKind(kind)
			s.Expect(live.Get(ctx, client.ObjectKeyFromObject(set), &groups[i])).To(Succeed())
			if least, _, _ := unstructured.NestedMap(groups[i].Object, "spec", "minResources"); len(least) == 0 {
				unstructured.RemoveNestedField(groups[i].Object, "spec", "minResources")
			}
		}
		if policy := stored.Spec.MLPolicy.MPI; policy == nil || *policy.RunLauncherAsNode {
			s.Expect(groups[0].Object["spec"]).To(Equal(groups[1].Object["spec"]))
		}
	}
}

// addMPIDifferences gives Trainer's JobSet those of docs/migration.md.
func addMPIDifferences(theirs, ours *jobset.JobSet, launcherIsNode bool) {
	node, launcher := &podTemplate(theirs, "node").Spec.Containers[0], &podTemplate(theirs, "launcher").Spec.Containers[0]
	if node.Image = launcher.Image; !launcherIsNode {
		node.Resources, launcher.Resources = launcher.Resources, node.Resources
	}
	for _, variable := range podTemplate(ours, "launcher").Spec.Containers[0].Env {
		if strings.HasPrefix(variable.Name, "PRTE_MCA_") {
			launcher.Env = append(launcher.Env, variable)
		}
	}
}

type noIndexer struct{}

func (noIndexer) IndexField(context.Context, client.Object, string, client.IndexerFunc) error {
	return nil
}
