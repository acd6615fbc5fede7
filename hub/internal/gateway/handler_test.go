package gateway

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/internal/auth"
)

func answering(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func TestCallers(t *testing.T) {
	r := newRig(t)
	for _, subresource := range []string{logsv1.SubresourcePods, logsv1.SubresourceLog, logsv1.SubresourceEvents} {
		path := logsv1.Path("team", "mnist", subresource) + "?pod=own"
		r.Expect(r.getAs("", path)).To(HaveHTTPStatus(http.StatusUnauthorized))
		r.Expect(r.getAs("other", path)).To(HaveHTTPStatus(http.StatusForbidden))
	}
	r.Expect(r.getAs("", "/apis/"+logsv1.GroupVersion.String())).To(HaveHTTPStatus(http.StatusUnauthorized))
	r.Expect(decoded[metav1.APIResourceList](r, r.getAs("other", "/apis/"+logsv1.GroupVersion.String())).APIResources).To(HaveLen(3))
}

func TestLogRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*rig)
		pod     string
		code    int
		says    string
	}{
		"another job's pod": {
			func(r *rig) { r.routes[podsPath+"/foreign"] = document(pod("foreign", "other-uid")) },
			"foreign", http.StatusNotFound, "TrainJob mnist has no pod foreign",
		},
		"a missing pod": {func(*rig) {}, "missing", http.StatusNotFound, "TrainJob mnist has no pod missing"},
		"a same-named job that is not the recorded copy": {
			func(r *rig) { r.routes[copyPath] = document(jobCopy("someone-elses")) }, "own", http.StatusNotFound, "has no pod own",
		},
		"an unlabelled pod while the copy has no JobSet": {
			func(r *rig) {
				early := jobCopy("copy-uid")
				early.Status.Execution = nil
				r.routes[copyPath], r.routes[ownPodPath] = document(early), document(pod("own", ""))
			}, "own", http.StatusNotFound, "has no pod own",
		},
		"a job that MultiKueue dispatches": {
			func(r *rig) {
				change(r, "team", "mnist", &trainerv1.TrainJob{}, func(j *trainerv1.TrainJob) { j.Spec.ManagedBy = new(kueue.MultiKueueControllerName) })
			}, "own", http.StatusBadRequest, "MultiKueue dispatches mnist",
		},
		"a cluster known to be unreachable, without trying it": {
			func(r *rig) {
				change(r, "", "east", &yardv1.WorkerCluster{}, func(c *yardv1.WorkerCluster) {
					c.Status.Conditions = []metav1.Condition{{Type: api.ConditionReady, Status: metav1.ConditionFalse, Reason: api.ReasonUnreachable, Message: "no route"}}
				})
			}, "own", http.StatusServiceUnavailable, "cluster east is unreachable from the hub: no route",
		},
		"a worker that is down": {func(r *rig) { r.worker.Close() }, "own", http.StatusServiceUnavailable, "cluster east is unreachable"},
		"a revoked credential, not as the caller's 401": {
			func(r *rig) { r.routes[copyPath] = answering(http.StatusUnauthorized) }, "own", http.StatusServiceUnavailable, "join again",
		},
		"a closed namespace, not as the caller's 403": {
			func(r *rig) { r.routes[ownPodPath] = answering(http.StatusForbidden) }, "own", http.StatusServiceUnavailable, api.LabelHubAccess,
		},
		"a redirect": {
			func(r *rig) { r.routes[ownLogPath] = http.RedirectHandler(podsPath, http.StatusFound).ServeHTTP },
			"own", http.StatusServiceUnavailable, "HTTP status 302",
		},
		"an oversized answer": {
			func(r *rig) { r.routes[copyPath] = document(strings.Repeat("x", dial.MaxAnswer)) }, "own", http.StatusServiceUnavailable, "more than 8 MiB",
		},
		"an error that quotes the credential": {
			func(r *rig) {
				r.routes[ownLogPath] = func(w http.ResponseWriter, request *http.Request) {
					writeError(w, notFound("nothing for "+request.Header.Get("Authorization")))
				}
			}, "own", http.StatusNotFound, `nothing for Bearer \u003ctoken\u003e`,
		},
		"another cluster under the recorded name": {
			func(r *rig) {
				r.routes[systemPath] = identity("other-id")
				change(r, "", "east", &yardv1.WorkerCluster{}, func(c *yardv1.WorkerCluster) { c.Status.Identity = "other-id" })
			}, "own", http.StatusNotFound, "cluster east has left the fleet",
		},
		"a kubeconfig of another cluster": {func(r *rig) { r.routes[systemPath] = identity("other-id") }, "own", http.StatusServiceUnavailable, "no usable kubeconfig"},
		"an unusable kubeconfig":          {func(r *rig) { r.storeKubeconfig(nil) }, "own", http.StatusServiceUnavailable, "no usable kubeconfig"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c.arrange(r)
			r.Expect(r.get(logsv1.SubresourceLog, "pod="+c.pod)).To(And(HaveHTTPStatus(c.code), HaveHTTPBody(ContainSubstring(c.says))))
		})
	}
}

func TestLogTakesTheTrainerContainerAndOnlyKnownOptions(t *testing.T) {
	r := newRig(t)
	r.Expect(r.get(logsv1.SubresourceLog, "pod=own&tailLines=3&insecureSkipTLSVerifyBackend=true")).To(HaveHTTPBody("container=node&tailLines=3"))
}

func TestAClusterIsFoundUnderANewName(t *testing.T) {
	r := newRig(t)
	change(r, "team", "mnist", &trainerv1.TrainJob{}, func(j *trainerv1.TrainJob) { j.Status.Placement.Cluster = "old-name" })
	r.Expect(decoded[logsv1.JobPods](r, r.get(logsv1.SubresourcePods, ""))).To(And(HaveField("Cluster", "east"), HaveField("Pods", HaveLen(1))))
}

func TestCredentialIsReplacedOnlyByOneThatWorks(t *testing.T) {
	r := newRig(t)
	r.routes[ownLogPath] = func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Authorization")) }
	r.routes[systemPath] = func(w http.ResponseWriter, request *http.Request) {
		map[string]http.HandlerFunc{
			"first": identity("east-id"), "second": identity("east-id"), "third": identity("east-id"),
			"elsewhere": identity("other-id"), "revoked": answering(http.StatusUnauthorized),
		}[auth.Bearer(request)](w, request)
	}
	inUse := func(token string) {
		t.Helper()
		r.Expect(r.get(logsv1.SubresourceLog, "pod=own")).To(HaveHTTPBody("Bearer " + token))
	}
	leaderAccepts := func() {
		source := r.handler.workers.dialer.SourceOf(t.Context(), &yardv1.WorkerCluster{Spec: yardv1.WorkerClusterSpec{KubeconfigSecretRef: yardv1.SecretReference{Name: "east"}}})
		change(r, "", "east", &yardv1.WorkerCluster{}, func(c *yardv1.WorkerCluster) { c.Status.KubeconfigVersion = source.Version })
	}
	inUse("first")
	for _, bad := range [][]byte{[]byte("not a kubeconfig"), r.kubeconfig("elsewhere"), r.kubeconfig("revoked")} {
		r.storeKubeconfig(bad)
		inUse("first")
	}
	r.storeKubeconfig(r.kubeconfig("second"))
	inUse("second")

	leaderAccepts()
	r.storeKubeconfig(r.kubeconfig("third"))
	inUse("second")
	leaderAccepts()
	inUse("third")
}

func TestStreamPassesBytesAsTheyComeAndEndsWithItsClient(t *testing.T) {
	const piece = "\x1b[31m42%\r"
	r := newRig(t)
	ended := make(chan struct{})
	r.routes[ownLogPath] = func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, piece)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		close(ended)
	}
	response := r.get(logsv1.SubresourceLog, "pod=own&follow=true")
	r.Expect(io.ReadAll(io.LimitReader(response.Body, int64(len(piece))))).To(BeEquivalentTo(piece))
	r.Expect(response.Body.Close()).To(Succeed())
	r.Eventually(ended).Should(BeClosed())
	r.Eventually(func() int {
		r.handler.streams.mu.Lock()
		defer r.handler.streams.mu.Unlock()
		return len(r.handler.streams.open)
	}).Should(BeZero())
}

func TestStreamThatBreaksDoesNotLookComplete(t *testing.T) {
	r := newRig(t)
	r.routes[ownLogPath] = func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	r.Expect(io.Copy(io.Discard, r.get(logsv1.SubresourceLog, "pod=own").Body)).Error().To(MatchError(io.ErrUnexpectedEOF))
}

func TestStreamCaps(t *testing.T) {
	for name, c := range map[string]struct {
		limit int
		who   func(i int) (user, cluster string)
	}{
		"user team":    {maxStreamsPerUser, func(i int) (string, string) { return "team", fmt.Sprint(i) }},
		"cluster east": {maxStreamsPerWorker, func(i int) (string, string) { return fmt.Sprint(i), "east" }},
		"the hub":      {maxStreams, func(i int) (string, string) { return fmt.Sprint(i), fmt.Sprint(i) }},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var release func()
			for i := range c.limit {
				var err error
				release, err = r.handler.streams.admit(c.who(i))
				r.Expect(err).NotTo(HaveOccurred())
			}
			r.Expect(r.get(logsv1.SubresourceLog, "pod=own")).To(And(
				HaveHTTPStatus(http.StatusTooManyRequests), HaveHTTPBody(ContainSubstring("%s has %d log streams", name, c.limit))))
			release()
			r.Expect(r.get(logsv1.SubresourceLog, "pod=own")).To(HaveHTTPStatus(http.StatusOK))
		})
	}
}

func TestPodsOfAnUnplacedJobAreNone(t *testing.T) {
	r := newRig(t)
	change(r, "team", "mnist", &trainerv1.TrainJob{}, func(j *trainerv1.TrainJob) { j.Status.Placement = nil })
	r.Expect(decoded[logsv1.JobPods](r, r.get(logsv1.SubresourcePods, ""))).To(And(HaveField("Cluster", ""), HaveField("Pods", BeEmpty())))
}

func TestPodsComeWithTheirOwnVolumes(t *testing.T) {
	r := newRig(t)
	mounting := pod("own", "jobset-uid")
	mounting.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	r.routes[podsPath] = func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Get("labelSelector") == jobset.JobSetUIDKey+"=jobset-uid" {
			writeJSON(w, http.StatusOK, corev1.PodList{Items: []corev1.Pod{mounting}})
		}
	}
	r.routes[claimsPath] = document(corev1.PersistentVolumeClaimList{Items: []corev1.PersistentVolumeClaim{
		{ObjectMeta: metav1.ObjectMeta{Name: "data"}},
		{ObjectMeta: metav1.ObjectMeta{Name: "foreign"}},
		{ObjectMeta: metav1.ObjectMeta{
			Name: "scratch-mnist", Labels: map[string]string{jobset.JobSetNameKey: "mnist"}, OwnerReferences: []metav1.OwnerReference{{UID: "jobset-uid"}},
		}},
	}})
	answer := decoded[logsv1.JobPods](r, r.get(logsv1.SubresourcePods, ""))
	r.Expect(answer.Pods).To(HaveExactElements(And(HaveField("Name", "own"), HaveField("Step", "node"), HaveField("Index", 1))))
	r.Expect(answer.Volumes).To(HaveExactElements(
		And(HaveField("Claim", "data"), HaveField("DeletedWithJob", false)),
		And(HaveField("Claim", "scratch-mnist"), HaveField("DeletedWithJob", true))))
}

func TestEndlessListIsCutOff(t *testing.T) {
	r := newRig(t)
	r.routes[podsPath] = document(corev1.PodList{ListMeta: metav1.ListMeta{Continue: "more"}, Items: make([]corev1.Pod, 1500)})
	r.Expect(decoded[logsv1.JobPods](r, r.get(logsv1.SubresourcePods, ""))).To(And(HaveField("Pods", HaveLen(logsv1.MaxPods)), HaveField("Truncated", true)))
}

func event(reason, kind, name string, uid types.UID, age time.Duration) corev1.Event {
	return corev1.Event{
		ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(copyCreated.Add(age))},
		Reason:     reason, InvolvedObject: corev1.ObjectReference{Kind: kind, Name: name, UID: uid},
	}
}

func TestEventsAreTheJobsOwnInOrder(t *testing.T) {
	r := newRig(t)
	r.routes[eventsPath] = document(corev1.EventList{Items: []corev1.Event{
		event("OfPod", "Pod", "own", "own-uid", 4*time.Second),
		event("OfCopy", "TrainJob", "mnist", "copy-uid", time.Second),
		event("OfJobSet", "JobSet", "mnist", "jobset-uid", 2*time.Second),
		event("OfChildJob", "Job", "mnist-node-0", "job-uid", 3*time.Second),
		event("OfEarlierJob", "Job", "mnist-node-0", "old-uid", -time.Hour),
		event("OfLongerName", "Job", "mnist-node-big-node-0", "other-uid", time.Second),
		event("OfForeignPod", "Pod", "foreign", "foreign-uid", time.Second),
		event("OfNothing", "Pod", "own", "", time.Second),
	}})
	var reasons []string
	for _, event := range decoded[logsv1.JobEvents](r, r.get(logsv1.SubresourceEvents, "")).Events {
		reasons = append(reasons, event.Reason)
	}
	r.Expect(reasons).To(HaveExactElements("OfCopy", "OfJobSet", "OfChildJob", "OfPod"))
}

func TestOnlyTheLatestEventsAreKeptAndTheirTextIsBounded(t *testing.T) {
	r := newRig(t)
	var events corev1.EventList
	for i := range 3 * logsv1.MaxEvents {
		events.Items = append(events.Items, event(fmt.Sprint(i), "Pod", "own", "own-uid", -time.Duration(i)*time.Second))
	}
	events.Items[0].Message = "\x1b[2J" + strings.Repeat("é", maxMessage)
	r.routes[eventsPath] = document(events)
	answer := decoded[logsv1.JobEvents](r, r.get(logsv1.SubresourceEvents, ""))
	r.Expect(answer).To(And(HaveField("Events", HaveLen(logsv1.MaxEvents)), HaveField("Truncated", true)))
	latest := answer.Events[logsv1.MaxEvents-1]
	r.Expect(latest.Message).To(HavePrefix(" [2Jé"))
	r.Expect(len(latest.Message)).To(BeNumerically("<=", maxMessage))
}
