package lifecycle

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

var _ = It("claims training only on a report from the job's own pods", func(ctx SpecContext) {
	sideBySide(ctx, map[string]scenario{
		"PodsReady, Training, Stalled and back": trainsAndStalls,
		"bad reports are refused":               refusedReports,
		"50 reports a second":                   floodOfReports,
	})
})

// trainer reports as training code does, knowing only what its pod was given.
type trainer struct {
	url, audience, token string
	client               *http.Client
}

func trainerIn(ctx context.Context, pod *corev1.Pod) trainer {
	GinkgoHelper()
	container, env := pod.Spec.Containers[0], map[string]string{}
	for _, variable := range container.Env {
		env[variable.Name] = variable.Value
	}
	i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == "kubeflow-trainer-token" })
	Expect(i).NotTo(Equal(-1))
	token, ca := pod.Spec.Volumes[i].Projected.Sources[0].ServiceAccountToken, pod.Spec.Volumes[i].Projected.Sources[1].ConfigMap
	const directory = "/var/run/secrets/kubeflow/trainer"
	Expect(container.VolumeMounts).To(ContainElement(corev1.VolumeMount{Name: pod.Spec.Volumes[i].Name, MountPath: directory, ReadOnly: true}))
	Expect(env).To(And(
		HaveKeyWithValue("KUBEFLOW_TRAINER_SERVER_URL", HavePrefix(worker.Controller().ProgressURL+"/apis/trainer.kubeflow.org/")),
		HaveKeyWithValue("KUBEFLOW_TRAINER_SERVER_TOKEN", directory+"/"+token.Path),
		HaveKeyWithValue("KUBEFLOW_TRAINER_SERVER_CA_CERT", directory+"/"+ca.Items[0].Path)))

	roots := x509.NewCertPool()
	bundle := kit.Get[corev1.ConfigMap](ctx, worker, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: ca.Name}})
	Expect(roots.AppendCertsFromPEM([]byte(bundle.Data[ca.Items[0].Key]))).To(BeTrue())
	return trainer{
		url: env["KUBEFLOW_TRAINER_SERVER_URL"], audience: token.Audience, token: tokenOf(ctx, pod, token.Audience),
		client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}},
	}
}

func tokenOf(ctx context.Context, pod *corev1.Pod, audience string) string {
	GinkgoHelper()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: []string{audience}, BoundObjectRef: &authenticationv1.BoundObjectReference{Kind: "Pod", Name: pod.Name, UID: pod.UID},
	}}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Spec.ServiceAccountName}}
	Expect(worker.Client.SubResource("token").Create(ctx, account, request)).To(Succeed())
	return request.Status.Token
}

// post returns the answer's code and body, as in "200 {...}".
func (t trainer) post(ctx context.Context, body string) string {
	GinkgoHelper()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+t.token)
	response, err := t.client.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return fmt.Sprintf("%d %s", response.StatusCode, answer)
}

func (t trainer) report(ctx context.Context, percent, step int) {
	GinkgoHelper()
	Expect(t.post(ctx, reportOf(percent, step))).To(HavePrefix("200 "))
}

func reportOf(percent, step int) string {
	return fmt.Sprintf(`{"trainerStatus":{"progressPercentage":%d,"estimatedRemainingSeconds":90,"metrics":[{"name":"step","value":"%d"}],"lastUpdatedTime":%q}}`,
		percent, step, time.Now().UTC().Format(time.RFC3339))
}

func atStep(step int) OmegaMatcher {
	return HaveField("Status.TrainerStatus", And(Not(BeNil()), HaveField("Metrics", ConsistOf(upstream.Metric{Name: "step", Value: fmt.Sprint(step)}))))
}

func trainsAndStalls(ctx context.Context, s *site) {
	job := s.running(ctx, s.Submit(ctx, "job", kit.Nodes(2, 0)))
	s.event(ctx, job, api.ReasonPodsReady)
	t := trainerIn(ctx, runningPod(ctx, job))
	t.report(ctx, 42, 1)
	Expect(kit.Await(ctx, s.Home, job, api.ConditionRunning, api.ReasonTraining)).To(atStep(1))
	Expect(s.Home.Kubectl(ctx, "get", "trainjobs", "-n", s.Name)).To(MatchRegexp(`STATE +REASON +CLUSTER +PROGRESS.*\njob +Running +Training +(east +)?42 `))

	kit.Edit(ctx, s.Home, job, kit.Annotation(api.AnnotationStallTimeout, " 2S "))
	kit.Await(ctx, s.Home, job, api.ConditionRunning, api.ReasonStalled, "2s")
	Expect(s.event(ctx, job, api.ReasonStalled).Type).To(Equal(corev1.EventTypeWarning))
	kit.Until(ctx, s.Home, job, func(g Gomega, job *trainerv1.TrainJob) {
		t.report(ctx, 43, 2)
		g.Expect(job.Status.Conditions).To(ConsistOf(HaveField("Reason", api.ReasonTraining)))
	})
}

func refusedReports(ctx context.Context, s *site) {
	job, other := s.Submit(ctx, "job"), s.Submit(ctx, "other")
	s.running(ctx, job)
	t, otherPod := trainerIn(ctx, runningPod(ctx, job)), runningPod(ctx, other)
	for _, token := range []string{"", "nonsense", trainerIn(ctx, otherPod).token, tokenOf(ctx, otherPod, t.audience)} {
		stranger := t
		stranger.token = token
		Expect(stranger.post(ctx, reportOf(1, 1))).To(MatchRegexp("^403 .*only a pod of this job"))
	}
	Expect(t.post(ctx, strings.Repeat(" ", 64<<10)+reportOf(1, 1))).To(MatchRegexp("^413 .*at most 64 KiB"))
	Expect(t.post(ctx, `{"trainerStatus":`)).To(MatchRegexp("^422 .*invalid report"))
	Expect(t.post(ctx, reportOf(101, 1))).To(MatchRegexp("^422 .*from 0 to 100"))
	Expect(s.running(ctx, job).Status.TrainerStatus).To(BeNil())

	// The second report is still waiting for its turn when the job ends.
	t.report(ctx, 98, 1)
	t.report(ctx, 99, 2)
	kit.Finish(ctx, worker, job)
	Expect(s.complete(ctx, job)).To(atStep(2))
	// The server reads the job from its cache, which may lag behind this test's own read.
	Eventually(t.post).WithArguments(ctx, reportOf(100, 3)).Should(MatchRegexp(`^409 {"kind":"Status","apiVersion":"v1".*has finished`))
}

func floodOfReports(ctx context.Context, s *site) {
	job := s.running(ctx, s.Submit(ctx, "job"))
	t := trainerIn(ctx, runningPod(ctx, job))
	t.report(ctx, 0, 0)
	kit.Await(ctx, s.Home, job, api.ConditionRunning, api.ReasonTraining)
	history := kit.Record[*trainerv1.TrainJob](&trainerv1.TrainJobList{}, s.Name, s.Home)

	const reports = 600
	began, pace := time.Now(), time.NewTicker(time.Second/50)
	defer pace.Stop()
	for step := 1; step <= reports; step++ {
		<-pace.C
		t.report(ctx, step*99/reports, step)
	}
	took := time.Since(began)
	Eventually(history.Changes).Should(ContainElement(HaveField("Object", atStep(reports))))
	writes := len(history.Changes()) - 1
	AddReportEntry("writes on "+s.Home.Name, fmt.Sprintf("%d for %d reports in %.1f s", writes, reports, took.Seconds()))
	Expect(writes).To(BeNumerically("<=", int(took/diagnosis.ReportDelay)+3))
}
