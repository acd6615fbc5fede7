package multikueue

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/hub/internal/queue"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
	"github.com/trainyard-dev/trainyard/test/apiserver"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

var server *apiserver.Server

func TestMain(m *testing.M) { apiserver.Main(m, &server, "hub") }

func TestAnotherKindGetsEveryConnectedClusterAndKueueKeepsItsFields(t *testing.T) {
	g, ctx, ns := apiserver.Expectations(t), t.Context(), server.Namespace(t, "").Name
	server.InstallCRDs(t, tools.Kueue, "workloads", "admissionchecks", "multikueueconfigs", "multikueueclusters")
	server.Run(t, func(_ context.Context, mgr manager.Manager) error {
		following, err := queueing.Watch(mgr)
		d := &Dispatcher{Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Kueue: following, WidenAfter: time.Hour}
		return cmp.Or(err, d.Setup(mgr, queue.New(mgr.GetClient(), following, placement.Policy{}, func(client.ObjectKey) {}), nil))
	})
	const condition = `{type: %s, status: "True", reason: Yes, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}`
	apply := func(object client.Object, manager, status string) error {
		kind, err := server.Client.GroupVersionKindFor(object)
		g.Expect(err).NotTo(HaveOccurred())
		text := fmt.Sprintf("{apiVersion: %s, kind: %s, status: {%s}}", kind.GroupVersion(), kind.Kind, strings.ReplaceAll(status, "Yes", `"Yes"`))
		return server.Client.Status().Patch(ctx, object, client.RawPatch(types.ApplyPatchType, []byte(text)), client.FieldOwner(manager), client.ForceOwnership)
	}
	for _, object := range []client.Object{
		yamltest.Parse[kueue.AdmissionCheck](t, "{metadata: {name: mk}, spec: {controllerName: kueue.x-k8s.io/multikueue, parameters: {apiGroup: kueue.x-k8s.io, kind: MultiKueueConfig, name: mk}}}"),
		yamltest.Parse[kueue.MultiKueueConfig](t, "{metadata: {name: mk}, spec: {clusters: [west, east, down]}}"),
	} {
		g.Expect(server.Client.Create(ctx, object)).To(Succeed())
	}
	for _, name := range []string{"east", "west"} {
		cluster := yamltest.Parse[kueue.MultiKueueCluster](t, "{metadata: {name: "+name+"}, spec: {clusterSource: {kubeConfig: {locationType: Secret, location: x}}}}")
		g.Expect(server.Client.Create(ctx, cluster)).To(Succeed())
		g.Expect(apply(cluster, "kueue", "conditions: ["+fmt.Sprintf(condition, kueue.MultiKueueClusterActive)+"]")).To(Succeed())
	}
	workload := yamltest.Parse[kueue.Workload](t, "{metadata: {name: other, namespace: "+ns+"}, spec: {podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c}]}}}]}}")
	g.Expect(server.Client.Create(ctx, workload)).To(Succeed())
	g.Expect(apply(workload, "another", "conditions: ["+fmt.Sprintf(condition, "PodsReady")+"]")).To(Succeed())
	admission := "admission: {clusterQueue: q, podSetAssignments: [{name: main, count: 1}]}, conditions: [" + fmt.Sprintf(condition, kueue.WorkloadQuotaReserved) +
		`], admissionChecks: [{name: mk, state: Pending, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]`
	g.Expect(apply(workload, admissionManager, admission)).To(Succeed())
	before := workload.Status.DeepCopy()

	before.NominatedClusterNames = []string{"west", "east"}
	g.Eventually(func() (kueue.WorkloadStatus, error) {
		err := server.Client.Get(ctx, client.ObjectKeyFromObject(workload), workload)
		return workload.Status, err
	}).Should(Equal(*before))
	g.Expect(workload.ManagedFields).To(ContainElement(And(HaveField("Manager", admissionManager), HaveField("FieldsV1.GetRawString()", Not(ContainSubstring("PodsReady"))))))
	g.Expect(apply(workload, admissionManager, admission+", clusterName: east")).To(Succeed(), "Kueue must be able to clear the nomination")
}

func TestOwnedKeepsFieldsThatNoTypeKnows(t *testing.T) {
	value := `{"future":{"a":1,"b":2},"list":[{"k":"x","v":9007199254740993},{"k":"y"}],"set":["p","q"],"theirs":1}`
	set := `{"f:future":{"f:a":{}},"f:list":{"k:{\"k\":\"x\"}":{".":{},"f:k":{},"f:v":{}}},"f:set":{"v:\"q\"":{}}}`
	NewWithT(t).Expect(string(owned([]byte(value), []byte(set)))).To(Equal(`{"future":{"a":1},"list":[{"k":"x","v":9007199254740993}],"set":["q"]}`))
}
