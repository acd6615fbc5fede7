package dispatch

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
)

func TestTheHubHidesTheOutputThatTheWorkerWould(t *testing.T) {
	marked := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{api.AnnotationHideOutput: "true"}}}
	for name, c := range map[string]struct {
		hub, worker bool
		jobCopy     *trainerv1.TrainJob
		want        bool
	}{
		"nobody hides it":              {jobCopy: &trainerv1.TrainJob{}},
		"the copy is gone":             {},
		"the hub":                      {hub: true, want: true},
		"the worker":                   {worker: true, want: true},
		"the hub did, at the dispatch": {jobCopy: marked, want: true},
	} {
		m := &clusters.Member{Report: &yardv1.WorkerReportStatus{LastOutput: !c.worker}}
		NewWithT(t).Expect((&Controller{HideOutput: c.hub}).hidesOutput(m, c.jobCopy)).To(Equal(c.want), name)
	}
}

func TestAWorkersListOfFailedPodsIsBounded(t *testing.T) {
	const pod, slow = `{"metadata": {"name": "good"}}`, `{"metadata": {"name": "slow"}, "spec": {"overhead": {"cpu": "1e-999999999"}}}`
	for name, c := range map[string]struct {
		items string
		pods  int
		err   OmegaMatcher
	}{
		"a quantity that takes hours": {slow + "," + pod, 1, Succeed()},
		"more than were asked for":    {strings.Repeat(pod+",", maxFailedPods) + pod, maxFailedPods, Succeed()},
		"too large":                   {pod + strings.Repeat(" ", dial.MaxAnswer), 0, MatchError(ContainSubstring("more than 8 MiB"))},
	} {
		worker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"items": [`+c.items+`]}`) }))
		t.Cleanup(worker.Close)
		pods, err := failedPods(t.Context(), corev1client.NewForConfigOrDie(&rest.Config{Host: worker.URL}), &jobset.JobSet{})
		NewWithT(t).Expect(err).To(c.err, name)
		NewWithT(t).Expect(pods).To(And(HaveLen(c.pods), Not(ContainElement(HaveField("Name", "slow")))), name)
	}
}
