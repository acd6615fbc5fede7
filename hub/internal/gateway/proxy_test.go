package gateway

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

var proxiedPods = logsv1.GatewayPath("team") + podsPath

func jobPod(name, jobSetUID, version string, created int64) corev1.Pod {
	return corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Name: name, ResourceVersion: version, CreationTimestamp: metav1.Unix(created, 0), Labels: map[string]string{jobset.JobSetUIDKey: jobSetUID, jobset.JobSetNameKey: "mnist"},
	}}
}

func TestTheGatewayListsOwnPodsNewestFirst(t *testing.T) {
	r := newRig(t)
	r.routes[podsPath] = document(corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}, Items: []corev1.Pod{
		jobPod("mnist-a", "jobset-uid", "", 1), jobPod("mnist-b", "jobset-uid", "", 2), jobPod("mnist-foreign", "another", "", 3),
	}})
	list := decoded[corev1.PodList](r, r.getAs("team", proxiedPods))
	r.Expect(list.Items).To(HaveExactElements(HaveField("Name", "mnist-b"), HaveField("Name", "mnist-a")))
	r.Expect(list.ResourceVersion).To(Equal("east=7"))
}

func TestAJobOfMultiKueueSaysWhyItHasNoPods(t *testing.T) {
	r := newRig(t)
	change(r, "team", "mnist", &trainerv1.TrainJob{}, func(job *trainerv1.TrainJob) { job.Spec.ManagedBy = new("kueue.x-k8s.io/multikueue") })
	response := r.getAs("team", proxiedPods)
	r.Expect(response.Header.Get("Warning")).To(ContainSubstring("MultiKueue dispatches mnist"))
	r.Expect(decoded[corev1.PodList](r, response).Items).To(BeEmpty())
}

func TestAWatchResumesEachWorkerWhereItWasUntilThatExpires(t *testing.T) {
	r := newRig(t)
	r.routes[podsPath] = func(w http.ResponseWriter, request *http.Request) {
		out := json.NewEncoder(w)
		switch request.URL.Query().Get("resourceVersion") {
		case "7":
			_ = out.Encode(watchEvent(watch.Modified, new(jobPod("mnist-a", "jobset-uid", "8", 1))))
			_ = out.Encode(watchEvent(watch.Added, new(jobPod("mnist-foreign", "another", "9", 1))))
		case "9":
			_ = out.Encode(watchEvent(watch.Deleted, new(jobPod("mnist-a", "jobset-uid", "10", 1))))
			_ = out.Encode(watchEvent(watch.Error, &metav1.Status{Code: http.StatusGone}))
		}
	}
	response := r.getAs("team", proxiedPods+"?watch=true&resourceVersion=east%3D7%26west%3D3")
	defer response.Body.Close()
	var seen []string
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		var event struct {
			Type   string
			Object struct {
				Metadata metav1.ObjectMeta
				Code     int
			}
		}
		r.Expect(json.Unmarshal(lines.Bytes(), &event)).To(Succeed())
		seen = append(seen, fmt.Sprintf("%s %s %s %d", event.Type, event.Object.Metadata.Name, event.Object.Metadata.ResourceVersion, event.Object.Code))
	}
	r.Expect(seen).To(Equal([]string{"MODIFIED mnist-a east=8&west=3 0", "DELETED mnist-a east=10&west=3 0", "ERROR   410"}))
}

func TestAShellCarriesBytesAndOnlyTheHubsCredential(t *testing.T) {
	r := newRig(t)
	r.routes[podsPath+"/mnist-a"] = document(jobPod("mnist-a", "jobset-uid", "", 1))
	r.routes[podsPath+"/mnist-a/exec"] = func(w http.ResponseWriter, request *http.Request) {
		conn, stream, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n")
		line, _ := stream.ReadString('\n')
		fmt.Fprint(conn, line, request.URL.Query()["command"], request.Header["X-Stream-Protocol-Version"], request.Header["Authorization"], request.Header["Impersonate-User"])
	}
	request, err := http.NewRequest(http.MethodPost, r.api.URL+proxiedPods+"/mnist-a/exec?command=b&command=a", nil)
	r.Expect(err).NotTo(HaveOccurred())
	request.Header = http.Header{
		"Caller": {"team"}, "Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}, "X-Stream-Protocol-Version": {"v5", "v4"}, "Authorization": {"Bearer mine"}, "Impersonate-User": {"root"},
	}
	response, err := r.api.Client().Do(request)
	r.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	r.Expect(response.StatusCode).To(Equal(http.StatusSwitchingProtocols))
	r.Expect(fmt.Fprintln(response.Body.(io.Writer), "hello")).Error().NotTo(HaveOccurred())
	r.Expect(io.ReadAll(response.Body)).To(BeEquivalentTo("hello\n[b a] [v5 v4] [Bearer first] []"))
}
