package core_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	coscheduling "sigs.k8s.io/scheduler-plugins/apis/scheduling/v1alpha1"
	"sigs.k8s.io/yaml"
	volcano "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func stockRuntimeFiles() (files []string) {
	GinkgoHelper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/kubeflow/trainer/v2").Output()
	Expect(err).NotTo(HaveOccurred())
	Expect(filepath.WalkDir(filepath.Join(strings.TrimSpace(string(module)), "manifests", "base", "runtimes"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "kustomization.yaml" {
			files = append(files, path)
		}
		return err
	})).To(Succeed())
	return files
}

// podGroupCRD stands in for a gang scheduler's, whose controller the fleet does not run.
func podGroupCRD(group, version string) string {
	GinkgoHelper()
	text, err := yaml.Marshal(&apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: "podgroups." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "PodGroup", Plural: "podgroups"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
				OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
			}}},
		},
	})
	Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(GinkgoT().TempDir(), "crd.yaml")
	Expect(os.WriteFile(path, text, 0o600)).To(Succeed())
	return path
}

func runtimeSpecs() {
	It("runs every stock one, unchanged", func(ctx SpecContext) {
		own := kit.Get[trainerv1.ClusterTrainingRuntime](ctx, hub, kit.Job("", fleet.RuntimeName))
		DeferCleanup(func(ctx SpecContext) {
			kit.Edit(ctx, hub, own, func(runtime *trainerv1.ClusterTrainingRuntime) { runtime.Spec = own.Spec })
		})
		files := stockRuntimeFiles()
		Expect(files).To(HaveLen(9))
		var jobs []*trainerv1.TrainJob
		for i, file := range files {
			output, err := hub.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "-f", file)
			Expect(err).NotTo(HaveOccurred(), output)
			text, err := os.ReadFile(file)
			Expect(err).NotTo(HaveOccurred())
			var runtime trainerv1.ClusterTrainingRuntime
			Expect(yaml.Unmarshal(text, &runtime)).To(Succeed())
			for _, replicated := range runtime.Spec.Template.Spec.ReplicatedJobs {
				for _, worker := range running.Workers() {
					if name := replicated.Template.Spec.Template.Spec.ServiceAccountName; name != "" {
						account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: name}}
						Expect(client.IgnoreAlreadyExists(worker.Client.Create(ctx, account))).To(Succeed())
					}
				}
			}
			job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: fmt.Sprint("stock-", i)}}
			job.Spec.RuntimeRef.Name = runtime.Name
			jobs = append(jobs, kit.Create(ctx, hub, job))
		}
		for _, job := range jobs {
			s.ExpectOneRun(job.Name)
		}
	})
}

var runtimeScenarios = kit.Scenarios{
	"Runtimes get their companions, and wait for a gang scheduler that is missing": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		with := func(name string, change func(*trainerv1.TrainingRuntimeSpec)) *trainerv1.TrainJob {
			runtime := s.NewRuntime(ctx, name)
			change(&runtime.Spec)
			kit.Create(ctx, hub, runtime)
			return s.Submit(ctx, name, kit.On("east"), kit.Nodes(2, 0), kit.Runtime(trainerv1.TrainingRuntimeKind, name))
		}
		plain := with("plain", func(s *trainerv1.TrainingRuntimeSpec) { s.MLPolicy.Torch = nil })
		flux := with("flux", func(s *trainerv1.TrainingRuntimeSpec) {
			s.MLPolicy.Torch, s.MLPolicy.Flux = nil, &upstream.FluxMLPolicySource{}
		})
		gang := with("gang", func(s *trainerv1.TrainingRuntimeSpec) {
			s.PodGroupPolicy = &upstream.PodGroupPolicy{PodGroupPolicySource: upstream.PodGroupPolicySource{Coscheduling: &upstream.CoschedulingPodGroupPolicySource{}}}
		})
		batch := with("batch", func(s *trainerv1.TrainingRuntimeSpec) {
			s.PodGroupPolicy = &upstream.PodGroupPolicy{PodGroupPolicySource: upstream.PodGroupPolicySource{Volcano: &upstream.VolcanoPodGroupPolicySource{}}}
		})

		kit.Await(ctx, hub, plain, api.ConditionRunning, "")
		kit.Await(ctx, hub, flux, api.ConditionRunning, "")
		Expect(kit.Exists[corev1.Secret](ctx, east, kit.Job(s.Name, "flux-flux-curve"))).To(BeTrue())
		kit.Await(ctx, hub, gang, api.ConditionPending, api.ReasonMissingDependency, "PodGroup.scheduling.x-k8s.io")
		kit.Await(ctx, hub, batch, api.ConditionPending, api.ReasonMissingDependency, "PodGroup.scheduling.volcano.sh")
		Expect(kit.Exists[jobset.JobSet](ctx, east, gang)).To(BeFalse())

		output, err := east.Kubectl(ctx, "create", "-f", podGroupCRD("scheduling.x-k8s.io", "v1alpha1"), "-f", podGroupCRD("scheduling.volcano.sh", "v1beta1"))
		Expect(err).NotTo(HaveOccurred(), output)
		kit.Await(ctx, hub, gang, api.ConditionRunning, "")
		kit.Await(ctx, hub, batch, api.ConditionRunning, "")
		Expect(kit.Get[coscheduling.PodGroup](ctx, east, gang).Spec.MinMember).To(BeEquivalentTo(2))
		Expect(kit.Get[volcano.PodGroup](ctx, east, batch).Spec.MinMember).To(BeEquivalentTo(2))
	},

	"A runtime may arrive after the job, which says what it waits for": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		job := s.Submit(ctx, "job", kit.Runtime(trainerv1.TrainingRuntimeKind, "late"))
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonMissingDependency, `TrainingRuntime "late" does not exist`)
		kit.Create(ctx, hub, s.NewRuntime(ctx, "late"))
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
	},
}
