package submit

import (
	"os"
	"strings"
	"testing"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/patches"
)

func TestCommands(t *testing.T) {
	g := NewWithT(t)
	text, err := os.ReadFile("../../../examples/torch-distributed.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	var runtime trainerv1.TrainingRuntime
	g.Expect(yaml.Unmarshal(text, &runtime)).To(Succeed())
	folder := &Folder{Parts: []*corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Name: "code-0"}}}}
	runs := func(line string, torchrun bool) string {
		job, err := New(&runtime, trainerv1.TrainingRuntimeKind, folder, Command{strings.Fields(line), torchrun, []string{"LR"}})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(PartsOf(job)).To(ConsistOf("code-0"))
		return strings.Join(append(job.Spec.Trainer.Command[4:], job.Spec.Trainer.Args...), " ")
	}
	for line, want := range map[string]string{
		"python train.py --n 1":                "torchrun --no-python -- python train.py --n 1",
		"echo $(LR) $$":                        "torchrun --no-python -- echo $(LR) $$$$$$$$",
		"/opt/bin/torchrun train.py":           "/opt/bin/torchrun train.py",
		"python -m torch.distributed.run a.py": "python -m torch.distributed.run a.py",
		"tune $(LR) $(HOME) $$ $LR":            "tune $(LR) $$(HOME) $$$$ $$LR",
	} {
		g.Expect(runs(line, true)).To(Equal(want))
	}
	g.Expect(runs("bash run.sh", false)).To(Equal("bash run.sh"))
	runtime.Spec.MLPolicy.Torch = nil
	g.Expect(runs("python train.py", true)).To(Equal("python train.py"))
	runtime.Spec.MLPolicy.MPI = &upstream.MPIMLPolicySource{}
	g.Expect(New(&runtime, "", folder, Command{})).Error().To(MatchError(ContainSubstring("MPI")))
}

func TestSweeps(t *testing.T) {
	g := NewWithT(t)
	like := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Name: "s"}}
	like.Spec.Trainer = &upstream.Trainer{Env: []corev1.EnvVar{{Name: "LR", Value: "old"}}}
	sweep, err := ParseSweep([]string{"LR= 1e-3, 3e-4,1e-3,", " SEED =1,2"})
	g.Expect(err).NotTo(HaveOccurred())
	var jobs []string
	for _, job := range sweep.Jobs(like) {
		g.Expect(job.Labels).To(HaveKeyWithValue(api.LabelSweep, "s"))
		jobs = append(jobs, job.Name+" "+job.Spec.Trainer.Env[0].Value+" "+job.Spec.Trainer.Env[1].Name+job.Spec.Trainer.Env[1].Value)
	}
	g.Expect(jobs).To(Equal([]string{"s-1 1e-3 SEED1", "s-2 1e-3 SEED2", "s-3 3e-4 SEED1", "s-4 3e-4 SEED2"}))
	for axes, want := range map[string]string{"LR": "no values", "=1": "cannot name", "A=1 A=2": "twice", "A=1,2,3,4,5,6,7,8 B=1,2,3,4,5,6,7,8 C=1,2,3,4,5,6,7,8": "500 jobs"} {
		g.Expect(ParseSweep(strings.Fields(axes))).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestNames(t *testing.T) {
	for base, want := range map[string]string{
		"My Project_v2": "my-project-v2", "2026-runs": "runs", "数据": "job", "llama-sft": "llama-sft", "llama-x7k2p-03": "llama", "a-very-long-name-of-a-folder": "a-very-long-name-of-a",
	} {
		NewWithT(t).Expect(NameAfter(base)).To(MatchRegexp("^" + want + `-\w{5}$`))
	}
}

func TestARerunLeavesWhatWasDoneToTheJob(t *testing.T) {
	g := NewWithT(t)
	earlier := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{
		UID:         "1",
		Labels:      map[string]string{"team": "a", "kueue.x-k8s.io/queue-name": "q", api.LabelSweep: "s", api.LabelRestore: "r", api.LabelRestoreName: "r"},
		Annotations: map[string]string{api.AnnotationReschedule: "true", api.AnnotationMove: "1", api.AnnotationSuspend: "true", api.AnnotationSubmittedBy: "ann"},
	}}
	earlier.Spec.Suspend, earlier.Spec.RuntimePatches = new(true), []upstream.RuntimePatch{{Manager: "me", Time: new(metav1.Now())}, {Manager: patches.KueueManager}}
	want := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"team": "a", "kueue.x-k8s.io/queue-name": "q"}, Annotations: map[string]string{api.AnnotationReschedule: "true"}}}
	want.Spec.RuntimePatches = []upstream.RuntimePatch{{Manager: "me"}}
	g.Expect(again(earlier)).To(Equal(want))
}
