package admission

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

// errorWith matches an error with this text, or with "" none.
func errorWith(text string) OmegaMatcher {
	if text == "" {
		return BeNil()
	}
	return MatchError(ContainSubstring(text))
}

// patched returns a job with further spec fields, whose one patch says this of a replicated job's pods.
func patched(t *testing.T, fields, replicatedJob, pod string) *trainerv1.TrainJob {
	return yamltest.Parse[trainerv1.TrainJob](t, fmt.Sprintf(`
metadata: {namespace: ns, name: job}
spec:
  runtimeRef: {name: torch}
  %s
  runtimePatches:
  - manager: example.com/user
    trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: %s, template: {spec: {template: {spec: {%s}}}}}]}}}`, fields, replicatedJob, pod))
}

func TestCheckAnnotations(t *testing.T) {
	for key, want := range map[string]string{
		api.AnnotationReschedule:   "",
		"example.com/reschedule":   "",
		"trainyard.example/team":   "",
		api.AnnotationStallTimeout: "must be a duration",
		api.AnnotationHold:         "set by the hub",
		"trainyard.dev/reshedule":  "not one of Trainyard's",
		"trainyard.dev/Reschedule": "not one of Trainyard's",
		"trainyard.io/reschedule":  "not one of Trainyard's",
	} {
		NewWithT(t).Expect(checkAnnotations(map[string]string{key: "True"}, false).ToAggregate()).To(errorWith(want), key)
	}
	NewWithT(t).Expect(checkAnnotations(map[string]string{api.AnnotationHold: api.HoldDispatch}, true)).To(BeEmpty())
}

func TestCheckName(t *testing.T) {
	const node = "replicatedJobs: [{name: node, template: {spec: {completions: 1}}}]\n"
	for text, longest := range map[string]int{
		node: 48,
		`replicatedJobs: [{name: node, template: {spec: {completions: 10}}}]`:                             48,
		`replicatedJobs: [{name: node, template: {spec: {completions: 11}}}]`:                             47,
		`replicatedJobs: [{name: node, template: {spec: {completions: 1, completionMode: NonIndexed}}}]`:  56,
		`replicatedJobs: [{name: node}, {name: dataset-initializer, template: {spec: {completions: 1}}}]`: 33,
		node + `volumeClaimPolicies: [{templates: [{metadata: {name: checkpoints-and-logs}}]}]`:           42,
		node + `coordinator: {replicatedJob: node}`:                                                       26,
		node + "coordinator: {replicatedJob: node}\nnetwork: {subdomain: ten-letter}":                     43,
	} {
		g, spec := NewWithT(t), yamltest.Parse[jobset.JobSetSpec](t, text)
		g.Expect(checkName(strings.Repeat("n", longest), spec)).To(BeEmpty(), text)
		g.Expect(checkName(strings.Repeat("n", longest+1), spec).ToAggregate()).To(errorWith(fmt.Sprintf("at most %d characters", longest)))
	}
}

func TestCheckPatchChange(t *testing.T) {
	const suspended, selector, account = "suspend: true", "nodeSelector: {pool: b}", "serviceAccountName: other"
	for _, c := range []struct{ spec, status, pod, want string }{
		{"", `{}`, selector, "suspended before or after"},
		{suspended, `{}`, account, ""},
		{suspended, `jobsStatus: [{name: node, active: 1}]`, selector, "still active"},
		{suspended, `jobsStatus: [{name: node, active: 0}]`, selector, ""},
		{suspended, `execution: {jobSetUID: u}`, account, "submit a new job"},
		{suspended, `placement: {cluster: east, copyUID: u}`, "affinity: {}", "submit a new job"},
	} {
		old := patched(t, c.spec, "node", "")
		old.Status = *yamltest.Parse[trainerv1.TrainJobStatus](t, c.status)
		NewWithT(t).Expect(checkPatchChange(old, patched(t, "", "node", c.pod)).ToAggregate()).To(errorWith(c.want), "%v", c)
	}
}

func TestDefaults(t *testing.T) {
	g, then, now := NewWithT(t), metav1.Unix(100, 0), time.Unix(200, 0)
	old := patched(t, "ttlSecondsAfterFinished: 5", "node", "terminationGracePeriodSeconds: 9")
	old.Spec.RuntimePatches[0].Time = &then

	fromKueue := patched(t, "", "node", "")
	restoreDropped(old, fromKueue)
	stampPatches(old, fromKueue, now)
	g.Expect(fromKueue.Spec).To(Equal(old.Spec))

	edited := patched(t, "", "node", "")
	stampPatches(old, edited, now)
	g.Expect(edited.Spec.RuntimePatches[0].Time.Time).To(BeTemporally("==", now))
}

func newValidator(t *testing.T, calls interceptor.Funcs) *jobValidator {
	runtime := yamltest.Parse[trainerv1.ClusterTrainingRuntime](t, `
metadata: {name: torch}
spec:
  mlPolicy: {numNodes: 1, torch: {}}
  template:
    spec:
      replicatedJobs:
      - name: node
        template:
          metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
          spec: {template: {spec: {containers: [{name: node, image: img}]}}}`)
	cluster := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(runtime).WithInterceptorFuncs(calls).Build()
	renderer, err := render.New(t.Context(), cluster.Scheme(), nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return &jobValidator{hub: true, renderer: renderer, cached: cluster, live: cluster, snapshots: snapshot.Store{Client: cluster, Live: cluster}}
}

func TestAnUpdateIsCheckedOnlyForWhatItChanges(t *testing.T) {
	g, v := NewWithT(t), newValidator(t, interceptor.Funcs{})
	// Such a job gets in while its runtime does not exist.
	const flawed = "suspend: true\n  trainer: {env: [{name: PET_NNODES, value: x}]}"
	old := patched(t, flawed, "node", "")
	g.Expect(v.ValidateCreate(t.Context(), old)).Error().To(errorWith("reserved envs"))

	old.Annotations = map[string]string{api.AnnotationReschedule: "maybe"}
	job := patched(t, flawed, "node", "nodeSelector: {pool: b}")
	job.Annotations = old.Annotations
	g.Expect(v.ValidateUpdate(t.Context(), old, job)).To(BeEmpty())
	g.Expect(v.ValidateUpdate(t.Context(), old, patched(t, flawed, "nobody", ""))).Error().To(And(errorWith("spec.runtimePatches"), Not(errorWith("reserved envs"))))
}

func TestAPatchMustNameWhatTheRuntimeHas(t *testing.T) {
	v := newValidator(t, interceptor.Funcs{})
	for job, want := range map[*trainerv1.TrainJob]string{
		patched(t, "", "node", "containers: [{name: node}]"):    "",
		patched(t, "", "nodes", "nodeSelector: {pool: b}"):      `no replicated job "nodes"; it has [node]`,
		patched(t, "", "node", "containers: [{name: trainer}]"): `no container "trainer" in node; it has [node]`,
	} {
		_, err := v.ValidateCreate(t.Context(), job)
		NewWithT(t).Expect(err).To(errorWith(want))
	}
}

func TestAnUnreadableRuntimeIsNotTakenForAMissingOne(t *testing.T) {
	v := newValidator(t, interceptor.Funcs{Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
		return errors.New("timeout")
	}})
	NewWithT(t).Expect(v.ValidateCreate(t.Context(), patched(t, "", "node", ""))).Error().To(errorWith("timeout"))
}

func TestRetainedVolumesNeedNoWarning(t *testing.T) {
	NewWithT(t).Expect(ownedVolumes(yamltest.Parse[jobset.JobSetSpec](t, `
volumeClaimPolicies:
- {templates: [{metadata: {name: kept}}], retentionPolicy: {whenDeleted: Retain}}
- {templates: [{metadata: {name: scratch}}]}`))).To(Equal([]string{"scratch"}))
}

func TestWhoMayNameAPriorityClass(t *testing.T) {
	v := newValidator(t, interceptor.Funcs{})
	v.priorityClasses = []string{"batch"}
	v.rules = authorizer.AuthorizerFunc(func(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
		if a.GetUser().GetName() == "admin" && a.GetNamespace() == "ns" && a.GetResource() == "trainingruntimes" {
			return authorizer.DecisionAllow, "", nil
		}
		return authorizer.DecisionDeny, "", nil
	})
	for _, c := range []struct{ user, status, class, want string }{
		{"editor", `{}`, "batch", ""},
		{"editor", `{}`, "system-node-critical", "only the classes [batch]"},
		{"admin", `{}`, "urgent", ""},
		{"admin", `placement: {cluster: east, copyUID: u}`, "batch", "cannot change once"},
	} {
		var request admission.Request
		request.UserInfo.Username = c.user
		ctx, old := admission.NewContextWithRequest(t.Context(), request), patched(t, "", "node", "")
		old.Status = *yamltest.Parse[trainerv1.TrainJobStatus](t, c.status)
		job := old.DeepCopy()
		job.Annotations = map[string]string{api.AnnotationPriorityClass: c.class}
		_, err := v.ValidateUpdate(ctx, old, job)
		NewWithT(t).Expect(err).To(errorWith(c.want), "%v", c)
		if _, err = v.ValidateCreate(ctx, job); old.Status.Placement == nil {
			NewWithT(t).Expect(err).To(errorWith(c.want), "%v", c)
		}
	}
}

func TestAnnotationsMustFitACopy(t *testing.T) {
	v, long := newValidator(t, interceptor.Funcs{}), strings.Repeat("x", 250<<10)
	for key, want := range map[string]string{"example.com/notes": "has room for 216 KiB", corev1.LastAppliedConfigAnnotation: ""} {
		job := patched(t, "", "node", "")
		job.Annotations = map[string]string{key: long}
		_, err := v.ValidateCreate(t.Context(), job)
		NewWithT(t).Expect(err).To(errorWith(want))
		NewWithT(t).Expect(v.ValidateUpdate(t.Context(), job, job)).To(BeEmpty(), "a stored job stays editable")
	}
}

func TestWarningsOfWhatWouldBeMiscounted(t *testing.T) {
	g := NewWithT(t)
	runtime := yamltest.Parse[trainerv1.TrainingRuntime](t, `
spec:
  mlPolicy: {mpi: {}}
  template: {spec: {replicatedJobs: [{name: launcher, replicas: 2, template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}}}]}}`)
	job := yamltest.Parse[trainerv1.TrainJob](t, `
metadata: {labels: {kueue.x-k8s.io/queue-name: q}}
spec: {trainer: {resourcesPerNode: {limits: {cpu: 1}}}, runtimePatches: [{manager: kueue.x-k8s.io/manager}]}`)
	g.Expect(warnOfReplicas(runtime)).To(ConsistOf(ContainSubstring("launcher runs as one replica, not 2")))
	g.Expect(warnOfUncountedNodes(job, runtime)).To(ConsistOf(ContainSubstring("wrong quota")))
	runtime.Spec.MLPolicy.MPI.RunLauncherAsNode = new(true)
	g.Expect(warnOfUncountedNodes(job, runtime)).To(BeEmpty())
}
