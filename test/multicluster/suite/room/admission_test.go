package room_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func admissionSpecs() {
	It("counts what a RuntimeClass tolerates, and what a LimitRange adds", func(ctx SpecContext) {
		for _, node := range []string{"east-0", "east-1"} {
			editNode(ctx, east, node, corev1.NodeSpec{Taints: []corev1.Taint{{Key: "sandbox", Effect: corev1.TaintEffectNoSchedule}}})
		}
		createForNow(ctx, east, &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "sandbox"}, Handler: "sandbox",
			Scheduling: &nodev1.Scheduling{Tolerations: []corev1.Toleration{{Key: "sandbox", Operator: corev1.TolerationOpExists}}}})
		kit.Create(ctx, west, &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "vast"}, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
			{Type: corev1.LimitTypeContainer, DefaultRequest: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("999")}},
		}}})
		awaitReport(ctx, east, HaveField("RuntimeClasses", HaveLen(1)))
		awaitReport(ctx, west, HaveField("Policies", ContainElement(HaveField("Namespace", s.Name))))
		runs(ctx, s.Submit(ctx, "sandboxed", kit.Nodes(1, 1), withPods(ctx, "sandboxed", func(pod *corev1.PodSpec) { pod.RuntimeClassName = new("sandbox") })), east)
		waits(ctx, s.Submit(ctx, "plain", kit.Nodes(1, 1)), "east: no node matches", "west: too small, even when empty, for 1 pod of cpu=999")
	})

	It("sends a job where its pods may preempt others", func(ctx SpecContext) {
		createForNow(ctx, east, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "filler"}, Value: -1})
		filler := kit.Create(ctx, east, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "filler"}, Spec: corev1.PodSpec{
			NodeName: "east-0", PriorityClassName: "filler", Containers: []corev1.Container{{
				Name: "filler", Image: "example.com/pause", Env: []corev1.EnvVar{{Name: fleet.EnvRunSeconds, Value: "3600"}},
				Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{fleet.GPU: resource.MustParse("4")}},
			}},
		}})
		kit.Until(ctx, hub, kit.Registered("east"), func(g Gomega, c *yardv1.WorkerCluster) { g.Expect(c.Status.FreeGPUs).To(BeEquivalentTo(4)) })
		runs(ctx, s.Submit(ctx, "idle-nodes-first", kit.Nodes(2, 4)), west)
		runs(ctx, s.Submit(ctx, "preempts", kit.Nodes(2, 4)), east)
		Expect(kit.Exists[corev1.Pod](ctx, east, filler)).To(BeFalse())
	})

	It("counts the GPUs that come through resource claims", func(ctx SpecContext) {
		const driver = "gpu.example.com"
		for i, worker := range []*fleet.Cluster{east, west} {
			createForNow(ctx, worker, &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: driver}, Spec: resourcev1.DeviceClassSpec{
				Selectors: []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", driver)}}},
			}})
			createForNow(ctx, worker, &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: "gpus"}, Spec: resourcev1.ResourceSliceSpec{
				Driver: driver, NodeName: new(worker.Name + "-0"), Pool: resourcev1.ResourcePool{Name: "gpus", ResourceSliceCount: 1},
				Devices: []resourcev1.Device{{Name: "a"}, {Name: "b"}}[:i+1],
			}})
			template := &resourcev1.ResourceClaimTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "two"}}
			template.Spec.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "gpus", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: driver, Count: 2}}}
			kit.Create(ctx, worker, template)
			kit.Until(ctx, hub, kit.Registered(worker.Name), func(g Gomega, c *yardv1.WorkerCluster) { g.Expect(c.Status.GPUs).To(BeEquivalentTo(9 + i)) })
			awaitReport(ctx, worker, HaveField("Policies", ContainElement(HaveField("ClaimTemplates", HaveKey("two")))))
		}
		claiming := withPods(ctx, "claiming", func(pod *corev1.PodSpec) {
			pod.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpus", ResourceClaimTemplateName: new("two")}}
		})
		first := runs(ctx, s.Submit(ctx, "first", claiming), west)
		second := waits(ctx, s.Submit(ctx, "second", claiming), "east: too small", "west: not enough free room")
		kit.Finish(ctx, west, first)
		Expect(runs(ctx, second, west)).To(leftFor())
		kit.Await(ctx, hub, first, api.ConditionComplete, "")
	})
}
