package charts_test

import (
	"context"
	"fmt"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

const (
	open     = "open"
	linkUser = "system:serviceaccount:" + namespace + ":" + api.HubLinkName
)

func newJob(namespace string) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "job"}}
	job.Spec.RuntimeRef.Name = "torch"
	job.Spec.TTLSecondsAfterFinished = new(int32(60))
	return job
}

func hubBinding(namespace string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: api.HubAccessName},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: api.HubAccessName},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: linkUser}},
	}
}

// try asks whether a merge patch would be accepted.
func try(ctx context.Context, c client.Client, object client.Object, patch string) error {
	return c.Patch(ctx, object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll)
}

func refusal(text string) OmegaMatcher { return MatchError(ContainSubstring(text)) }

var _ = Describe("A worker whose controller is down", Ordered, func() {
	var worker *cluster
	var hub client.Client
	copied := newJob(open)

	BeforeAll(func(ctx SpecContext) {
		worker = startCluster(ctx)
		Expect(worker.helm("install", "worker", chart("worker"), "--set", "createNamespaces=true,namespaceLabels.team=ml")).
			To(ContainSubstring("JobSet is not installed"))
		hub = worker.as(linkUser)
		worker.createNamespace(ctx, open, map[string]string{api.LabelHubAccess: "true"})
		Expect(worker.Create(ctx, hubBinding(open))).To(Succeed())

		copied.Labels = map[string]string{api.LabelHub: "hub"}
		copied.Annotations = map[string]string{api.AnnotationHold: api.HoldDispatch}
		Eventually(hub.Create).WithArguments(ctx, copied).Should(Succeed())
		// The API server loads policies in the background.
		Eventually(try).WithArguments(ctx, worker.Client, copied, `{"metadata": {"labels": null}}`).Should(refusal("only the hub"))
	})

	DescribeTable("needs its webhooks only for changes that they check",
		func(ctx SpecContext, patch string, outcome OmegaMatcher) {
			Expect(try(ctx, worker, copied, patch)).To(outcome)
		},
		Entry("suspending", `{"spec": {"suspend": true}}`, Succeed()),
		Entry("suspending with kubectl apply",
			`{"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"}}, "spec": {"suspend": true}}`, Succeed()),
		Entry("changing the TTL", `{"spec": {"ttlSecondsAfterFinished": 5}}`, Succeed()),
		Entry("removing the TTL", `{"spec": {"ttlSecondsAfterFinished": null}}`, Succeed()),
		Entry("changing finalizers", `{"metadata": {"finalizers": ["example.com/wait"]}}`, Succeed()),
		Entry("annotating", `{"metadata": {"annotations": {"a": "b"}}}`, refusal(`calling webhook "validate-trainjob`)),
		Entry("labelling", `{"metadata": {"labels": {"a": "b"}}}`, refusal(`calling webhook "validate-trainjob`)),
		Entry("patching the runtime", `{"spec": {"runtimePatches": [{"manager": "me"}]}}`, refusal(`calling webhook "mutate-trainjob`)),
	)

	refusedFieldSpecs(func() client.Client { return hub })

	It("takes no new job or runtime unchecked", func(ctx SpecContext) {
		Expect(worker.Create(ctx, newJob("default"))).To(refusal(`calling webhook "validate-trainjob`))
		runtime := &trainerv1.ClusterTrainingRuntime{ObjectMeta: metav1.ObjectMeta{Name: "torch"}}
		Expect(worker.Create(ctx, runtime)).To(refusal(`calling webhook "validate-clustertrainingruntime`))
	})

	It("does not let Kueue drop a TTL unseen", func(ctx SpecContext) {
		kueue := worker.as("system:serviceaccount:kueue-system:kueue-controller-manager", "system:masters")
		Expect(try(ctx, kueue, copied, `{"spec": {"ttlSecondsAfterFinished": null}}`)).To(refusal(`calling webhook "mutate-trainjob`))
		Expect(try(ctx, kueue, copied, `{"spec": {"suspend": true}}`)).To(Succeed())
	})

	DescribeTable("lets only the hub write a copy's marks", func(ctx SpecContext, field, key string) {
		patch := fmt.Sprintf(`{"metadata": {%q: {%q: "1"}}}`, field, key)
		Expect(try(ctx, hub, copied, patch)).To(Succeed())
		Expect(try(ctx, worker, copied, patch)).To(refusal("only the hub may set, change or remove the " + field[:len(field)-1] + " " + key))
	},
		Entry(nil, "labels", api.LabelHub),
		Entry(nil, "annotations", api.AnnotationJobUID),
		Entry(nil, "annotations", api.AnnotationAttempt),
		Entry(nil, "annotations", api.AnnotationHold),
		Entry(nil, "annotations", api.AnnotationFenceAfter),
		Entry(nil, "annotations", api.AnnotationHubPatches),
	)

	It("refuses a new job that claims to be a copy", func(ctx SpecContext) {
		job := newJob("default")
		job.Labels = copied.Labels
		Expect(worker.Create(ctx, job)).To(refusal("only the hub"))
	})

	It("keeps the hub's runtimes as they were written", func(ctx SpecContext) {
		runtime := &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{
			Namespace: open, Name: "abc.torch", Labels: map[string]string{api.LabelRuntimeDigest: "abc"}}}
		runtime.Spec.MLPolicy = &upstream.MLPolicy{NumNodes: new(int32(1))}
		Expect(worker.Create(ctx, runtime)).To(refusal("only the hub"))
		Expect(hub.Create(ctx, runtime)).To(Succeed())
		Expect(try(ctx, worker, runtime, `{"metadata": {"labels": null}}`)).To(refusal("only the hub"))
		Expect(try(ctx, worker, runtime, `{"spec": {"mlPolicy": {"numNodes": 2}}}`)).To(refusal("cannot change"))
		Expect(try(ctx, worker, runtime, `{"metadata": {"finalizers": ["example.com/wait"]}}`)).To(Succeed())
	})

	It("lets the hub write exactly where the worker opens a namespace to it", func(ctx SpecContext) {
		for i, value := range []string{"True", "YES", "on", "1", "false", "no", "", "enabled"} {
			name := fmt.Sprint("spelling-", i)
			worker.createNamespace(ctx, name, map[string]string{api.LabelHubAccess: value})
			Expect(worker.Create(ctx, hubBinding(name))).To(Succeed())
			outcome := refusal("only in namespaces labelled")
			if open, _ := settings.Bool(value); open {
				outcome = Succeed()
			}
			Eventually(hub.Create).WithArguments(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "token"}}, client.DryRunAll).Should(outcome, value)
		}
	})

	It("refuses the hub in a namespace without the label, even if a RoleBinding remains", func(ctx SpecContext) {
		Expect(hub.Create(ctx, newJob("default"))).To(refusal("cannot create resource"))
		Expect(worker.Create(ctx, hubBinding("default"))).To(Succeed())
		Eventually(hub.Create).WithArguments(ctx, newJob("default")).Should(refusal("only in namespaces labelled"))
	})

	It("lets the hub create a namespace only as the chart describes it", func(ctx SpecContext) {
		wanted := map[string]string{api.LabelHubAccess: "true", "team": "ml"}
		create := func(meta metav1.ObjectMeta) error {
			return hub.Create(ctx, &corev1.Namespace{ObjectMeta: meta}, client.DryRunAll)
		}
		Expect(create(metav1.ObjectMeta{Name: "new", Labels: wanted})).To(Succeed())
		Expect(create(metav1.ObjectMeta{Name: "kube-new", Labels: wanted})).To(refusal("kube-"))
		Expect(create(metav1.ObjectMeta{Name: "new", Labels: wanted, Annotations: wanted})).To(refusal("exactly the labels"))
		for _, labels := range []map[string]string{
			{api.LabelHubAccess: "true"},
			{api.LabelHubAccess: "true", "team": "other"},
			{api.LabelHubAccess: "true", "team": "ml", "extra": "label"},
		} {
			Expect(create(metav1.ObjectMeta{Name: "new", Labels: labels})).To(refusal("exactly the labels"))
		}
		existing := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
		Expect(try(ctx, hub, existing, `{"metadata": {"labels": {"trainyard.dev/hub-access": "true"}}}`)).To(refusal("forbidden"))
	})

	It("lets the hub write its own Lease and not the worker's", func(ctx SpecContext) {
		create := func(name string) error {
			return hub.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}})
		}
		Expect(create(api.HubLeaseName("id"))).To(Succeed())
		Expect(create(api.WorkerName)).To(refusal("only a Lease"))
	})

	It("lets the worker open a namespace to the hub and to nobody else", func(ctx SpecContext) {
		controller := worker.as("system:serviceaccount:" + namespace + ":" + api.WorkerName)
		binding := hubBinding("kube-public")
		binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: "default"}}
		Expect(controller.Create(ctx, binding)).To(refusal("may only bind"))
		binding.Subjects[0].Name = api.HubLinkName
		Expect(controller.Create(ctx, binding)).To(Succeed())
	})

	It("binds every policy", func(ctx SpecContext) {
		var policies admissionv1.ValidatingAdmissionPolicyList
		var bindings admissionv1.ValidatingAdmissionPolicyBindingList
		Expect(worker.List(ctx, &policies)).To(Succeed())
		Expect(worker.List(ctx, &bindings)).To(Succeed())
		for _, policy := range policies.Items {
			Expect(bindings.Items).To(ContainElement(HaveField("Spec.PolicyName", policy.Name)))
		}
	})
})
