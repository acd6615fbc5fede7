package jobsets

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

func TestMainLeavesOutStepsBeforeAndAfter(t *testing.T) {
	const initializer = `template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: model-initializer}}}`
	for jobs, want := range map[string][]string{
		`[]`: nil,
		`[{name: node}, {name: launcher, dependsOn: [{name: node, status: Ready}]}]`:    {"node", "launcher"},
		`[{name: model, ` + initializer + `}, {name: node}]`:                            {"node"},
		`[{name: fetch}, {name: node, dependsOn: [{name: fetch, status: Complete}]}]`:   {"node"},
		`[{name: node}, {name: upload, dependsOn: [{name: node, status: Complete}]}]`:   {"node"},
		`[{name: first}, {name: second, dependsOn: [{name: first, status: Complete}]}]`: {"second"},
	} {
		var got []string
		for _, job := range Main(yamltest.Parse[jobset.JobSetSpec](t, "replicatedJobs: "+jobs)) {
			got = append(got, job.Name)
		}
		NewWithT(t).Expect(got).To(Equal(want), jobs)
	}
}

func TestPods(t *testing.T) {
	for job, want := range map[string]int{
		`{}`: 1,
		`{replicas: 2, template: {spec: {parallelism: 3}}}`:    6,
		`{template: {spec: {parallelism: 8, completions: 4}}}`: 4,
		`{template: {spec: {completions: 4}}}`:                 1,
	} {
		NewWithT(t).Expect(Pods(yamltest.Parse[jobset.ReplicatedJob](t, job))).To(Equal(want), job)
	}
}

func TestRequestsDefaultToLimits(t *testing.T) {
	g := NewWithT(t)
	pod := yamltest.Parse[corev1.PodSpec](t, `
initContainers: [{resources: {limits: {memory: 8Gi}}}]
containers:
- resources: {limits: {cpu: 4, nvidia.com/gpu: 2}, requests: {cpu: 1}}
- resources: {requests: {cpu: 500m, memory: 1Gi}}`)
	before := pod.DeepCopy()
	g.Expect(json.Marshal(Requests(pod))).To(MatchJSON(`{"cpu": "1500m", "memory": "8Gi", "nvidia.com/gpu": "2"}`))
	g.Expect(pod).To(Equal(before))
}

func TestReferences(t *testing.T) {
	var refs References
	refs.AddPod(&corev1.PodSpec{ServiceAccountName: "default"})
	refs.AddPod(yamltest.Parse[corev1.PodSpec](t, `
serviceAccountName: trainer
imagePullSecrets: [{name: registry}]
initContainers: [{envFrom: [{secretRef: {name: twice, optional: true}}, {configMapRef: {name: extra, optional: true}}]}]
containers: [{env: [{name: A, value: b}, {name: B, valueFrom: {secretKeyRef: {name: twice, key: k}}}]}]
volumes:
- persistentVolumeClaim: {claimName: data}
- projected: {sources: [{configMap: {name: projected}}]}
- csi: {driver: d, nodePublishSecretRef: {name: bucket}}`))
	NewWithT(t).Expect(refs).To(Equal(References{
		{KindServiceAccount, "trainer", true}, {KindSecret, "registry", false}, {KindSecret, "twice", true}, {KindConfigMap, "extra", false},
		{KindClaim, "data", true}, {KindConfigMap, "projected", true}, {KindSecret, "bucket", true},
	}))
}

func TestResult(t *testing.T) {
	for condition, want := range map[string]lifecycle.State{
		`{type: Suspended, status: "True"}`:                              {},
		`{type: Failed, status: "False"}`:                                {},
		`{type: Failed, status: "True", reason: FailedJobs, message: m}`: lifecycle.Failed("FailedJobs", "m"),
		`{type: Completed, status: "True"}`:                              {Type: api.ConditionComplete, Reason: api.ConditionComplete},
	} {
		NewWithT(t).Expect(Result(yamltest.Parse[jobset.JobSet](t, "status: {conditions: ["+condition+"]}"))).To(Equal(want), condition)
	}
}

func TestJobsStatusHasAllFiveCounters(t *testing.T) {
	set := yamltest.Parse[jobset.JobSet](t, `status: {replicatedJobsStatus: [{name: a, active: 2, ready: 1}, {name: b, failed: 3}]}`)
	NewWithT(t).Expect(json.Marshal(JobsStatus(set))).To(MatchJSON(`[
		{"name": "a", "active": 2, "ready": 1, "succeeded": 0, "failed": 0, "suspended": 0},
		{"name": "b", "active": 0, "ready": 0, "succeeded": 0, "failed": 3, "suspended": 0}]`))
}

func TestDeviceClaimsAreInTheirOwnGroup(t *testing.T) {
	var refs References
	refs.AddPod(yamltest.Parse[corev1.PodSpec](t, `{serviceAccountName: me, resourceClaims: [{resourceClaimName: one}, {resourceClaimTemplateName: each}]}`))
	versions := map[string]string{}
	for _, ref := range refs {
		versions[ref.String()] = ref.GroupVersionKind().GroupVersion().String()
	}
	NewWithT(t).Expect(versions).To(Equal(map[string]string{
		"ServiceAccount me": "v1", "ResourceClaim one": "resource.k8s.io/v1", "ResourceClaimTemplate each": "resource.k8s.io/v1",
	}))
}
