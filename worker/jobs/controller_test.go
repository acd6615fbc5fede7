package jobs

import (
	"context"
	"errors"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
	testingclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	volcano "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/render"
	optional "github.com/trainyard-dev/trainyard/internal/watch"
	"github.com/trainyard-dev/trainyard/test/apiserver"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
	"github.com/trainyard-dev/trainyard/worker/progress"
)

var server *apiserver.Server

func TestMain(m *testing.M) { apiserver.Main(m, &server, "worker") }

// watchless lets a manager's client be wrapped.
type watchless struct{ client.Client }

func (watchless) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	return nil, errors.ErrUnsupported
}

// story is one job before a running controller. Nothing acts on its JobSet but the test.
type story struct {
	*WithT
	t   *testing.T
	job *trainerv1.TrainJob
}

func newStory(t *testing.T, changes ...func(*trainerv1.TrainJob)) story {
	s := story{apiserver.Expectations(t), t, server.Job(t, server.Namespace(t, "").Name, "job")}
	for _, change := range changes {
		change(s.job)
	}
	s.Expect(server.Client.Create(t.Context(), s.job)).To(Succeed())
	t.Cleanup(func() {
		s.Expect(client.IgnoreNotFound(server.Client.Delete(context.Background(), s.job))).To(Succeed())
	})
	return s
}

func asCopy(annotations map[string]string) func(*trainerv1.TrainJob) {
	return func(job *trainerv1.TrainJob) {
		job.Labels, job.Annotations = map[string]string{api.LabelHub: "hub"}, annotations
	}
}

// edit also wakes the controller, whose alarms do not follow the test's clock.
func (s story) edit(change func(*trainerv1.TrainJob)) {
	before := s.job.DeepCopy()
	metav1.SetMetaDataAnnotation(&s.job.ObjectMeta, "edit", string(uuid.NewUUID()))
	change(s.job)
	s.Expect(server.Client.Patch(s.t.Context(), s.job, client.MergeFrom(before))).To(Succeed())
}

func (s story) hold(token string) {
	s.edit(func(job *trainerv1.TrainJob) { job.Annotations[api.AnnotationHold] = token })
}

func (s story) stored() (*trainerv1.TrainJob, error) {
	job := &trainerv1.TrainJob{}
	return job, server.Client.Get(s.t.Context(), client.ObjectKeyFromObject(s.job), job)
}

func (s story) jobSet() (*jobset.JobSet, error) {
	set := &jobset.JobSet{}
	return set, server.Client.Get(s.t.Context(), client.ObjectKeyFromObject(s.job), set)
}

func (s story) await(reason, says string) {
	s.t.Helper()
	s.Eventually(s.stored).Should(WithTransform(lifecycle.Current, And(HaveField("Reason", reason), HaveField("Message", ContainSubstring(says)))))
}

func (s story) awaitJobSet(suspended bool) (set *jobset.JobSet) {
	s.t.Helper()
	s.Eventually(func() (_ *bool, err error) {
		set, err = s.jobSet()
		return set.Spec.Suspend, err
	}).Should(HaveValue(Equal(suspended)))
	return set
}

func (s story) end(set *jobset.JobSet, result jobset.JobSetConditionType) {
	ended := set.DeepCopy()
	end(ended, result)
	ended.Status.Conditions[0].LastTransitionTime = metav1.Now()
	s.Expect(server.Client.Status().Patch(s.t.Context(), ended, client.MergeFrom(set))).To(Succeed())
}

func TestController(t *testing.T) {
	server.InstallCRDs(t, tools.JobSet, "jobsets")
	installPodGroups(t)
	faults, clock := &apiserver.Faults{}, testingclock.NewFakePassiveClock(time.Now())
	server.Run(t, func(ctx context.Context, mgr manager.Manager) error {
		jobSets, jobSetErr := optional.NewOptional(mgr, jobset.GroupVersion.WithResource("jobsets"), func() cache.Options { return cache.Options{} })
		kueue, kueueErr := queueing.Watch(mgr)
		renderer, renderErr := render.New(ctx, mgr.GetScheme(), nil)
		c := &Controller{
			Client: faults.Wrap(watchless{mgr.GetClient()}), Live: mgr.GetAPIReader(), Renderer: renderer,
			JobSets: jobSets, Kueue: kueue, Reports: &progress.Reports{}, Namespace: metav1.NamespaceDefault,
		}
		err := errors.Join(jobSetErr, kueueErr, renderErr, c.Setup(ctx, mgr))
		c.clock = clock
		return err
	})

	t.Run("keeps to one JobSet whichever write fails", func(t *testing.T) {
		faults.EachWrite(t, func(t *testing.T) {
			s := newStory(t, asCopy(nil))
			first := s.awaitJobSet(false)
			s.hold(api.HoldMovePrefix + "1")
			s.Eventually(s.stored).Should(WithTransform(lifecycle.ExecutionOf, And(HaveField("StoppedFor", api.HoldMovePrefix+"1"), HaveField("Held", true))))
			s.Expect(s.jobSet()).To(HaveField("Spec.Suspend", HaveValue(BeTrue())))
			s.hold("")
			s.end(s.awaitJobSet(false), jobset.JobSetCompleted)
			s.await("ByJobSet", "")
			s.Expect(s.jobSet()).To(HaveField("UID", first.UID))
			s.Expect(s.stored()).To(HaveField("Status.Execution", Equal(&trainerv1.Execution{JobSetUID: first.UID, NeverRan: true})))
		})
	})

	t.Run("waits for what the pods need, and passes patches on at a resume", func(t *testing.T) {
		patch := func(pod upstream.PodSpecPatch) func(*trainerv1.TrainJob) {
			return func(job *trainerv1.TrainJob) {
				job.Spec.RuntimePatches = []upstream.RuntimePatch{{Manager: "me", TrainingRuntimeSpec: &upstream.TrainingRuntimeSpecPatch{
					Template: &upstream.JobSetTemplatePatch{Spec: &upstream.JobSetSpecPatch{ReplicatedJobs: []upstream.ReplicatedJobPatch{{
						Name: "node", Template: &upstream.JobTemplatePatch{Spec: &upstream.JobSpecPatch{Template: &upstream.PodTemplatePatch{Spec: &pod}}},
					}}}},
				}}}
			}
		}
		pod := upstream.PodSpecPatch{ServiceAccountName: new("trainer")}
		s := newStory(t, patch(pod))
		s.await(api.ReasonMissingDependency, "missing ServiceAccount trainer")
		s.Expect(server.Client.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.job.Namespace, Name: "trainer"}})).To(Succeed())
		s.edit(func(*trainerv1.TrainJob) {})
		first := s.awaitJobSet(false)
		pod.NodeSelector = map[string]string{"pool": "a"}
		s.edit(patch(pod))
		s.Eventually(s.jobSet).Should(And(HaveField("UID", first.UID), HaveField("Spec.Suspend", HaveValue(BeFalse())),
			HaveField("Spec.ReplicatedJobs", ConsistOf(HaveField("Template.Spec.Template.Spec.NodeSelector", pod.NodeSelector)))))
	})

	t.Run("builds what Trainer's controller builds", compareWithTrainer)

	t.Run("has a PodGroup only while the job may run", func(t *testing.T) {
		s := newStory(t, asCopy(nil), func(job *trainerv1.TrainJob) {
			runtime := &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: job.Spec.RuntimeRef.Name}}
			gang := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"podGroupPolicy": {"volcano": {}}}}`))
			NewWithT(t).Expect(server.Client.Patch(t.Context(), runtime, gang)).To(Succeed())
			job.Annotations = map[string]string{api.AnnotationHold: api.HoldSuspend}
		})
		queues := func() (names []string, err error) {
			var groups volcano.PodGroupList
			err = server.Client.List(t.Context(), &groups, client.InNamespace(s.job.Namespace))
			for _, group := range groups.Items {
				names = append(names, group.Spec.Queue)
			}
			return names, err
		}
		s.await(api.ReasonSuspended, "")
		s.hold("")
		s.awaitJobSet(false)
		s.Expect(queues()).To(HaveLen(1))
		s.hold(api.HoldSuspend)
		s.Eventually(queues).Should(BeEmpty())
		s.edit(func(job *trainerv1.TrainJob) {
			job.Spec.RuntimePatches = []upstream.RuntimePatch{{Manager: "me", TrainingRuntimeSpec: &upstream.TrainingRuntimeSpecPatch{
				Template: &upstream.JobSetTemplatePatch{Metadata: &metav1.ObjectMeta{Annotations: map[string]string{volcano.QueueNameAnnotationKey: "other"}}},
			}}}
		})
		s.hold("")
		set := s.awaitJobSet(false)
		s.Expect(queues()).To(ConsistOf("other"))
		s.end(set, jobset.JobSetCompleted)
		s.Eventually(queues).Should(BeEmpty())
	})

	t.Run("waits for the job's PriorityClass", func(t *testing.T) {
		s := newStory(t, func(job *trainerv1.TrainJob) {
			job.Annotations = map[string]string{api.AnnotationPriorityClass: "absent"}
		})
		s.await(api.ReasonMissingDependency, "missing PriorityClass absent")
	})

	t.Run("names the pod behind a failure", func(t *testing.T) {
		s := newStory(t)
		set := s.awaitJobSet(false)
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: "pod", Labels: map[string]string{jobset.JobSetUIDKey: string(set.UID), jobset.JobSetNameKey: set.Name}},
			Spec:       corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "node", Image: "image"}}},
		}
		s.Expect(server.Client.Create(t.Context(), pod)).To(Succeed())
		s.Eventually(s.stored).Should(WithTransform(lifecycle.ExecutionOf, HaveField("Scheduled", true)))
		pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, "Evicted"
		s.Expect(server.Client.Status().Update(t.Context(), pod)).To(Succeed())
		s.end(set, jobset.JobSetFailed)
		s.await("ByJobSet", "pod pod (rank 0, on node node) failed (Evicted)")
	})

	t.Run("never makes a deleted JobSet again", func(t *testing.T) {
		s := newStory(t)
		set := s.awaitJobSet(false)
		s.await(api.ReasonStarting, "")
		s.Expect(server.Client.Delete(t.Context(), set)).To(Succeed())
		s.await(api.ReasonJobSetDeleted, "")
		s.Expect(server.Client.Get(t.Context(), client.ObjectKeyFromObject(set), set)).To(Satisfy(apierrors.IsNotFound))
	})

	t.Run("fences a copy after one long silence, and not after many short ones", func(t *testing.T) {
		s := newStory(t, asCopy(map[string]string{api.AnnotationFenceAfter: "1m"}))
		s.awaitJobSet(false)
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: api.HubLeaseName("hub")}}
		s.Expect(server.Client.Create(t.Context(), lease)).To(Succeed())
		for i := range 10 {
			lease.Spec.RenewTime = new(metav1.NewMicroTime(clock.Now()))
			s.Expect(server.Client.Update(t.Context(), lease)).To(Succeed())
			clock.SetTime(clock.Now().Add(59 * time.Second))
			// A fenced copy would follow neither change.
			s.hold([]string{api.HoldSuspend, ""}[i%2])
			s.awaitJobSet(i%2 == 0)
		}
		clock.SetTime(s.job.CreationTimestamp.Add(time.Hour))
		s.hold("")
		s.awaitJobSet(true)
		s.Expect(s.stored()).To(HaveField("Status.Execution.Fenced", true))
	})

	t.Run("applies the deadline, and then the TTL", func(t *testing.T) {
		s := newStory(t, func(job *trainerv1.TrainJob) {
			job.Spec.ActiveDeadlineSeconds, job.Spec.TTLSecondsAfterFinished = 600, new(int32(600))
		})
		later := func() {
			clock.SetTime(clock.Now().Add(10 * time.Minute))
			s.edit(func(*trainerv1.TrainJob) {})
		}
		s.await(api.ReasonStarting, "")
		later()
		s.await(api.ReasonDeadlineExceeded, "")
		s.Eventually(s.jobSet).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		s.Expect(s.stored()).To(HaveField("DeletionTimestamp", BeNil()))
		later()
		s.Eventually(s.stored).Should(HaveField("DeletionTimestamp", Not(BeNil())))
	})
}
