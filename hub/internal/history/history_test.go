package history

import (
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/test/bucket"
)

var now = time.Now().Truncate(time.Second)

func ago(hours int) time.Time { return now.Add(-time.Duration(hours) * time.Hour) }

// ran returns a job that has held 2 GPUs from some hours ago, until it ended as given, if it has.
func ran(namespace, name, id, cluster string, from, to int, result string) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID("job-" + id), Annotations: map[string]string{api.AnnotationSubmittedBy: namespace + "-user"}}}
	span := trainerv1.Usage{Model: "h100", Start: metav1.NewTime(ago(from)), End: metav1.NewTime(ago(from)), GPUs: 2}
	if result != "" {
		span.End, span.GPUs, span.GPUSeconds = metav1.NewTime(ago(to)), 0, int64(2*3600*(from-to))
		lifecycle.Enter(job, lifecycle.State{Type: result, Reason: "Why"}, ago(to))
	}
	job.Status.Attempts = []trainerv1.Attempt{{Number: 1, Cluster: cluster, CopyUID: types.UID(id), Usage: []trainerv1.Usage{span}}}
	return job
}

func lead(b *bucket.Bucket) *Recorder {
	r := &Recorder{Store: b.Store}
	r.init()
	return r
}

func reader(store *objectstore.Store, jobs ...client.Object) Reader {
	return Reader{Hub: fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(jobs...).Build(), Store: store}
}

func TestQueries(t *testing.T) {
	g, ctx, b := NewWithT(t), t.Context(), bucket.New(t)
	kept, running := ran("a", "kept", "3", "west", 4, 2, api.ConditionComplete), ran("a", "running", "4", "east", 1, 0, "")
	recorder := lead(b)
	for _, job := range []*trainerv1.TrainJob{
		ran("a", "sweep-1", "1", "east", 100, 90, api.ConditionFailed), ran("a", "sweep-1", "2", "east", 10, 5, api.ConditionComplete), ran("ab", "sweep-2", "5", "east", 7, 6, api.ConditionComplete), kept, running,
	} {
		recorder.see(job, false)
	}
	g.Expect(recorder.flush(ctx)).To(Succeed())
	r := reader(b.Store, kept, running)

	for name, c := range map[string]struct {
		namespace string
		options   logsv1.HistoryOptions
		want      string
	}{
		"all":          {want: "3251"},
		"a namespace":  {namespace: "a", want: "321"},
		"a period":     {options: logsv1.HistoryOptions{From: ago(6), To: ago(2)}, want: "25"},
		"a pattern":    {options: logsv1.HistoryOptions{Name: "sweep-*"}, want: "251"},
		"a state":      {options: logsv1.HistoryOptions{State: "failed"}, want: "1"},
		"a user":       {options: logsv1.HistoryOptions{User: "ab-user"}, want: "5"},
		"a cluster":    {options: logsv1.HistoryOptions{Cluster: "west"}, want: "3"},
		"only a limit": {options: logsv1.HistoryOptions{Limit: 2}, want: "32+"},
	} {
		if c.options.Limit == 0 {
			c.options.Limit = 10
		}
		history, err := r.History(ctx, c.namespace, c.options)
		got := ""
		for _, job := range history.Jobs {
			got += job.ID
		}
		if history.More {
			got += "+"
		}
		g.Expect(got, err).To(Equal(c.want), name)
	}

	g.Expect(r.Usage(ctx, "a", logsv1.HistoryOptions{From: ago(8), By: logsv1.ByCluster}, now)).To(HaveField("Rows", []logsv1.UsageRow{{Name: "east", Jobs: 2, GPUSeconds: 7200 * (3 + 1)}, {Name: "west", Jobs: 1, GPUSeconds: 7200 * 2}}))
	g.Expect(r.Usage(ctx, "", logsv1.HistoryOptions{From: ago(95), To: ago(94), By: logsv1.ByUser}, now)).To(HaveField("Rows", []logsv1.UsageRow{{Name: "a-user", Jobs: 1, GPUSeconds: 7200}}))
	g.Expect(reader(nil, kept).History(ctx, "", logsv1.HistoryOptions{Limit: 9})).To(And(HaveField("Archived", false), HaveField("Jobs", HaveLen(1))))

	key := client.ObjectKey{Namespace: "a", Name: "sweep-1"}
	g.Expect(r.Record(ctx, key, "")).To(HaveField("ID", "2"))
	g.Expect(r.Record(ctx, key, "1")).To(And(HaveField("State", api.ConditionFailed), HaveField("Job.UID", BeEquivalentTo("job-1"))))
	g.Expect(r.Record(ctx, client.ObjectKey{Namespace: "a", Name: "sweep"}, "")).To(BeNil())

	g.Expect(b.Put(ctx, indexKey(now), objectstore.Compress([]byte(`{"version":2}`), ""))).To(Succeed())
	g.Expect(r.History(ctx, "", logsv1.HistoryOptions{Limit: 9})).Error().To(MatchError(ContainSubstring("from a later release")))
}

func TestEachJobGetsOneRecord(t *testing.T) {
	g, ctx, b := NewWithT(t), t.Context(), bucket.New(t)
	done, deleted, unseen := ran("a", "done", "1", "east", 2, 1, api.ConditionComplete), ran("a", "deleted", "2", "east", 2, 0, ""), ran("a", "unseen", "3", "east", 2, 0, "")
	first := lead(b)
	first.see(done, false)
	first.see(deleted, false)
	first.see(unseen, false)
	b.Down.Store(true)
	g.Expect(first.flush(ctx)).To(MatchError(ContainSubstring("full")))
	g.Expect(first.Recorded(done)).To(BeFalse())
	b.Down.Store(false)
	g.Expect(first.flush(ctx)).To(Succeed())
	g.Expect(first.Recorded(done)).To(BeTrue())

	done = done.DeepCopy()
	done.Status.TrainerStatus = &upstream.TrainerStatus{Metrics: []upstream.Metric{{Name: "loss", Value: "0.1"}}}
	first.see(done, false)
	first.see(deleted, true)
	g.Expect(first.flush(ctx)).To(Succeed())

	// A restore gives a job a new UID.
	restored, second, puts := done.DeepCopy(), lead(b), b.Puts.Load()
	restored.UID = "new"
	second.see(restored, false)
	g.Expect(second.flush(ctx)).To(Succeed())
	g.Expect(b.Puts.Load()).To(Equal(puts))
	g.Expect(second.recover(ctx, sets.New("1"))).To(Succeed())
	g.Expect(second.flush(ctx)).To(Succeed())

	r := reader(b.Store)
	wasDeleted := And(HaveField("State", logsv1.StateDeleted), HaveField("Attempts", ConsistOf(HaveField("Usage", ConsistOf(HaveField("GPUSeconds", BeNumerically(">=", 4*3600)))))))
	g.Expect(r.History(ctx, "a", logsv1.HistoryOptions{Limit: 9})).To(HaveField("Jobs", HaveExactElements(wasDeleted, wasDeleted, HaveField("Name", "done"))))
	g.Expect(r.Record(ctx, client.ObjectKeyFromObject(done), "")).To(HaveField("Job.Status.TrainerStatus.Metrics", HaveLen(1)))
	g.Expect(b.List(ctx, runningFolder, "")).To(BeEmpty())
	g.Expect(b.List(ctx, jobsFolder, "")).To(HaveLen(3))
}

func TestTheMeterCountsFromItsStartAndNeverFalls(t *testing.T) {
	g, m, key := NewWithT(t), &Meter{}, account{"a", "east"}
	g.Expect(m.read(now)).To(BeEmpty())
	m.begin(ago(3))
	m.see(ran("a", "job", "1", "east", 5, 0, ""), false, ago(3))
	g.Expect(m.read(ago(1))).To(HaveKeyWithValue(key, 2*7200.0))
	m.see(ran("a", "job", "1", "east", 5, 2, api.ConditionComplete), true, ago(1))
	g.Expect(m.read(now)).To(HaveKeyWithValue(key, 2*7200.0))
	m.see(ran("a", "next", "2", "east", 2, 0, ""), false, now)
	g.Expect(m.read(now)).To(HaveKeyWithValue(key, 3*7200.0))
}
