package gateway_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func refusalSpecs() {
	It("all but its list of requests, and those that the user may not make", func(ctx SpecContext) {
		job, pod := runningPod(ctx, "own")
		// A pod of another hub's job of this name has another JobSet, and a worker's own has none.
		for name, labels := range map[string]map[string]string{"own-other-hub": {jobset.JobSetNameKey: job.Name, jobset.JobSetUIDKey: "another"}, "own-local": nil} {
			foreign := kit.Create(ctx, east, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: name, Labels: labels},
				Spec:       corev1.PodSpec{SchedulerName: "none", Containers: []corev1.Container{{Name: "node", Image: "x"}}},
			})
			DeferCleanup(func(ctx SpecContext) error { return east.Client.Delete(ctx, foreign) })
		}
		Expect(editor.run(ctx, "get", "pods", "-o", "name")).To(Equal("pod/" + pod + "\n"))

		const unserved, unclean = "403 the gateway does not serve", "400 the path must have"
		for _, c := range []struct {
			who                 *user
			request, body, want string
		}{
			{editor, "GET /api/v1/namespaces/default/pods", "", "403 this context serves only the namespace"},
			{editor, "GET /api/v1/pods", "", "403 this context serves only the namespace"},
			{editor, "DELETE " + trainer + "/namespaces/default/trainjobs", "", "403 this context serves only the namespace"},
			{editor, "GET " + core + "/pods/own-other-hub", "", "404 not found"},
			{editor, "GET " + core + "/pods/own-local/log", "", "404 not found"},
			{editor, "POST " + core + "/pods/own-other-hub/exec", "", "404 not found"},
			{editor, "GET " + core + "/secrets", "", unserved},
			{editor, "GET /api/v1/namespaces/" + api.DefaultNamespace + "/secrets/east", "", unserved},
			{editor, "GET " + core + "/configmaps/own-runtime-snapshot", "", unserved},
			{editor, "GET /api/v1/namespaces/kube-system/configmaps/kubeflow-trainer-public", "", "403 may not get configmaps"},
			{editor, "PUT " + jobs + "/own/status", "{}", unserved},
			{editor, "POST " + trainer + "/namespaces/NS/trainingruntimes", "{}", unserved},
			{editor, "DELETE " + core + "/pods/" + pod, "", unserved},
			{editor, "GET " + core + "/pods/" + pod + "/proxy/x", "", unserved},
			{editor, "GET " + core + "/pods/" + pod + "/log/x", "", unserved},
			{editor, "GET /apis/trainyard.dev/v1alpha1/workerclusters", "", unserved},
			{editor, "GET /metrics", "", unserved},
			{editor, "GET " + jobs + "/../../default/trainjobs", "", unclean},
			{editor, "GET " + jobs + "/own%2F%2e%2e%2F%2e%2e%2Fsecrets", "", unclean},
			{editor, "GET " + core + "//pods", "", unclean},
			{editor, "GET " + core + "/pods/", "", unclean},
			{editor, "GET " + core + "/pods/own-%252e%252e", "", "400 cannot name a Pod"},
			{editor, "GET " + core + "/pods?labelSelector=a%20in", "", "400 "},
			{editor, "POST " + jobs, strings.Repeat(" ", 3<<20+1), "413 "},
			{viewer, "POST " + jobs, "{}", "403 may not create trainjobs"},
			{viewer, "GET " + core + "/pods/" + pod + "/exec?command=ls", "", "403 may not create trainjobs/exec"},
			{viewer, "POST " + core + "/pods/" + pod + "/portforward", "", "403 may not create trainjobs/portforward"},
		} {
			method, path, _ := strings.Cut(c.request, " ")
			status, answer := c.who.send(ctx, method, path, c.body)
			Expect(fmt.Sprint(status, " ", answer)).To(And(HavePrefix(c.want[:4]), ContainSubstring(c.want[4:])), c.request)
		}
		Expect(viewer.try(ctx, "trainyard", "exec", job.Name, "--", "ls")).Error().To(MatchError(ContainSubstring("may not create trainjobs/exec")))
		for _, command := range []string{"exec " + pod + " -- ls", "trainyard exec own -- ls", "trainyard port-forward own :80"} {
			Expect(editor.try(ctx, strings.Fields(command)...)).Error().To(MatchError(ContainSubstring("cluster east does not let the hub into its pods")), command)
		}
		Expect(editor.try(ctx, "trainyard", "exec", job.Name, "--node", "1", "--", "ls")).Error().To(MatchError(ContainSubstring("has no such pod")))
	})

	It("what only the hub's own account could do", func(ctx SpecContext) {
		job := s.Submit(ctx, "urgent", kit.Suspend(true))
		Expect(editor.try(ctx, "annotate", "trainjob", job.Name, api.AnnotationPriorityClass+"=system-node-critical")).Error().To(MatchError(ContainSubstring("you may name only the classes")))
	})

	It("writes, if the chart turns them off", func(ctx SpecContext) {
		Expect(hub.InstallTrainyard(ctx, "gateway.writes=false")).To(Succeed())
		DeferCleanup(func(ctx SpecContext) error { return hub.InstallTrainyard(ctx) })
		Eventually(func() string {
			_, answer := editor.send(ctx, http.MethodDelete, jobs+"/any", "")
			return answer
		}).Should(ContainSubstring("writes through the gateway are turned off"))
		editor.run(ctx, "get", "trainjobs")
	})
}
