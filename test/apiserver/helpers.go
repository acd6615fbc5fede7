package apiserver

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// Expectations returns a Gomega whose waits are long enough for a busy machine.
func Expectations(t *testing.T) *WithT {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultEventuallyPollingInterval(10 * time.Millisecond)
	return g
}

// InstallCRDs installs the stored version of some of a tool's CRDs, such as Kueue's "workloads".
func (s *Server) InstallCRDs(t *testing.T, tool tools.Tool, plurals ...string) {
	g := NewWithT(t)
	module, err := tools.ModuleDir(t.Context(), tool)
	g.Expect(err).NotTo(HaveOccurred())
	options := envtest.CRDInstallOptions{MaxTime: 2 * time.Minute}
	for _, plural := range plurals {
		files, _ := filepath.Glob(filepath.Join(module, "config/components/crd/bases", "*_"+plural+".yaml"))
		g.Expect(files).To(HaveLen(1), plural)
		text, err := os.ReadFile(files[0])
		g.Expect(err).NotTo(HaveOccurred())
		crd := &apiextensionsv1.CustomResourceDefinition{}
		g.Expect(yaml.Unmarshal(text, crd)).To(Succeed())
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
		options.CRDs = append(options.CRDs, crd)
	}
	g.Expect(envtest.InstallCRDs(s.Config, options)).Error().NotTo(HaveOccurred())
}

// Run runs a manager, with what setup adds to it, until the test ends.
func (s *Server) Run(t *testing.T, setup func(context.Context, manager.Manager) error) {
	g := NewWithT(t)
	mgr, err := manager.New(s.Config, manager.Options{
		Scheme: s.Client.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(setup(t.Context(), mgr)).To(Succeed())
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { g.Expect(<-stopped).To(Succeed()) })
	g.Expect(mgr.GetCache().WaitForCacheSync(t.Context())).To(BeTrue())
}

// Namespace makes a namespace, under a new name if it is given none.
func (s *Server) Namespace(t *testing.T, name string) *corev1.Namespace {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, GenerateName: "test-"}}
	NewWithT(t).Expect(s.Client.Create(t.Context(), namespace)).To(Succeed())
	return namespace
}

// Job returns a job of one pod, and creates its runtime from the example torch runtime.
func (s *Server) Job(t *testing.T, namespace, name string) *trainerv1.TrainJob {
	g := NewWithT(t)
	root, err := tools.Root()
	g.Expect(err).NotTo(HaveOccurred())
	text, err := os.ReadFile(filepath.Join(root, "examples", "torch-distributed.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	var runtime trainerv1.TrainingRuntime
	g.Expect(yaml.Unmarshal(text, &runtime)).To(Succeed())
	runtime.Kind, runtime.Namespace, runtime.Name = trainerv1.TrainingRuntimeKind, namespace, name
	g.Expect(s.Client.Create(t.Context(), &runtime)).To(Succeed())

	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	g.Expect(yaml.UnmarshalStrict(fmt.Appendf(nil, "{runtimeRef: {kind: TrainingRuntime, name: %s}, trainer: {numNodes: 1}}", name), &job.Spec)).To(Succeed())
	return job
}
