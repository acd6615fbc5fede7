package progress

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func TestParse(t *testing.T) {
	dated := func(fields string) string {
		return `{"trainerStatus": {"lastUpdatedTime": "2026-01-02T15:04:05Z", ` + fields + `}}`
	}
	metric := func(name string) string { return fmt.Sprintf(`{"name": %q, "value": "1"}`, name) }
	for body, why := range map[string]string{
		`{}`: "",
		dated(`"progressPercentage": 100, "new": 1`):                  "",
		dated(`"metrics": [` + metric(strings.Repeat("断", 64)) + `]`): "",
		``:                      "unexpected end",
		`{"trainerStatus": {}}`: "lastUpdatedTime is required",
		`{"trainerStatus": {"lastUpdatedTime": "9999-12-31T23:59:59-05:00"}}`:            "out of range",
		dated(`"progressPercentage": 0.5`):                                               "progressPercentage",
		dated(`"progressPercentage": -1`):                                                "from 0 to 100",
		dated(`"estimatedRemainingSeconds": -1`):                                         "must not be negative",
		dated(`"metrics": [` + metric("") + `]`):                                         "metrics[0] needs a name",
		dated(`"metrics": [` + metric(strings.Repeat("x", 65)) + `]`):                    "1 to 64 characters",
		dated(`"metrics": [` + strings.Repeat(metric("m")+",", 256) + metric("m") + `]`): "at most 256",
	} {
		if _, err := parse([]byte(body)); why == "" {
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
		} else {
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(why)))
		}
	}
}

// store is a cluster of one job.
type store struct {
	client.Client
	job     trainerv1.TrainJob
	writes  int
	outages int
}

type statusOf struct {
	client.SubResourceWriter
	store *store
}

func (s *store) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	s.job.DeepCopyInto(object.(*trainerv1.TrainJob))
	return nil
}

func (s *store) Status() client.SubResourceWriter { return statusOf{store: s} }

func (s statusOf) Update(_ context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	if s.store.outages > 0 {
		s.store.outages--
		return errors.New("timeout")
	}
	s.store.job = *object.(*trainerv1.TrainJob)
	s.store.writes++
	return nil
}

func TestReportsAreCoalesced(t *testing.T) {
	const count = 500
	rising := func(n int32) int32 { return n * 99 / count }
	for name, c := range map[string]struct {
		percent         func(n int32) int32
		outages, writes int
		shutDown        bool
	}{
		"50 a second for 10 s":     {percent: rising, writes: 5},
		"100% again and again":     {percent: func(n int32) int32 { return n % 2 * 100 }, writes: 6},
		"through an outage":        {percent: rising, outages: 6, writes: 1},
		"when the server is ended": {percent: rising, writes: 5, shutDown: true},
	} {
		t.Run(name, func(t *testing.T) {
			// Time is simulated here.
			synctest.Test(t, func(t *testing.T) {
				g, cluster, job := NewWithT(t), &store{outages: c.outages}, &trainerv1.TrainJob{}
				reports := &Reports{Client: cluster, Live: cluster}
				for n := range int32(count) {
					time.Sleep(time.Second / 50)
					reports.add(t.Context(), job, &upstream.TrainerStatus{ProgressPercentage: new(c.percent(n)), EstimatedRemainingSeconds: new(count - n)})
					synctest.Wait()
				}
				reports.Merge(job)
				g.Expect(job.Status.TrainerStatus.EstimatedRemainingSeconds).To(HaveValue(BeEquivalentTo(1)))

				if lastReport := time.Now(); c.shutDown {
					reports.flush()
					g.Expect(time.Since(lastReport)).To(BeZero())
				}
				reports.writers.Wait()
				g.Expect(cluster.job.Status).To(Equal(job.Status))
				g.Expect(cluster.writes).To(Equal(c.writes))
			})
		})
	}
}

func TestAReportReachesOnlyItsOwnJobAndNeverReplacesALaterOne(t *testing.T) {
	g, cluster := NewWithT(t), &store{}
	cluster.job.UID = "new"
	reports := &Reports{Client: cluster, Live: cluster}
	earlier, later := report{status: &upstream.TrainerStatus{}}, report{status: &upstream.TrainerStatus{}}
	earlier.received.Time, later.received.Time = time.Unix(1, 0), time.Unix(2, 0)
	g.Expect(reports.write(t.Context(), client.ObjectKey{}, "old", later)).To(Succeed())
	g.Expect(cluster.writes).To(BeZero())
	g.Expect(reports.write(t.Context(), client.ObjectKey{}, "new", later)).To(Succeed())
	g.Expect(reports.write(t.Context(), client.ObjectKey{}, "new", earlier)).To(Succeed())
	g.Expect(cluster.writes).To(Equal(1))
}
