package dashboard

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/describe"
	"github.com/trainyard-dev/trainyard/internal/curves"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

func TestTheAddressFiltersSortsAndPages(t *testing.T) {
	var rows []*jobRow
	for i := range 250 {
		rows = append(rows, &jobRow{
			Namespace: "team", Name: fmt.Sprintf("job-%03d", i), GPUs: int64(i % 10), Cluster: []string{"east", "west"}[i%2],
			State: lifecycle.State{Type: states[i%5]}, Created: time.Unix(int64(i), 0),
		})
	}
	for query, want := range map[string]string{
		"":                            "job-249, 1 to 100 of 250, next jobs?page=2",
		"sort=nonsense&page=-4":       "job-249, 1 to 100 of 250, next jobs?page=2&sort=nonsense",
		"sort=name&page=99":           "job-200, 201 to 250 of 250, next ",
		"sort=-gpus&cluster=east":     "job-248, 1 to 100 of 125, next jobs?cluster=east&page=2&sort=-gpus",
		"state=failed&q=+WEST++b-01+": "job-013, 1 to 1 of 1, next ",
	} {
		list := listOf(slices.Clone(rows), visitOf(httptest.NewRequest(http.MethodGet, "/jobs?"+query, nil)))
		NewWithT(t).Expect(fmt.Sprintf("%s, %d to %d of %d, next %s", list.Rows[0].Name, list.First, list.Last, list.Matches, list.Next)).To(Equal(want))
	}
}

func TestGPUsAreUsedHeldOrFree(t *testing.T) {
	g := NewWithT(t)
	status := yardv1.WorkerClusterStatus{GPUModels: []yardv1.GPUModel{{Model: "a", GPUs: 8, Free: 2}, {Model: "b", GPUs: 8, Free: 99}}}
	g.Expect(modelsOf(status, 5)).To(Equal([]gpus{{"a", 6, 2, 0}, {"b", 0, 3, 5}}))
	g.Expect(gpus{Used: 1, Free: 2}.Cells()).To(Equal([]string{"used", "free", "free"}))
	g.Expect(gpus{Used: 1e17, Free: 1}.Cells()).To(And(HaveLen(maxCells+1), ContainElement("free")))
}

func TestADivergedLossIsAGap(t *testing.T) {
	lines := []line{lineOf("loss", curves.Curve{Seconds: []int32{0, 3, 6}, Values: []float64{1, math.NaN(), math.Inf(1)}}, 10)}
	NewWithT(t).Expect(chart{Lines: lines}.JSON()).To(ContainSubstring(`"x":[10,13,16],"y":[1,null,null]`))
}

func TestATimelineTellsWaitingFromRunning(t *testing.T) {
	at := func(second int64) metav1.Time { return metav1.Unix(1_800_000_000+second, 0) }
	ran := func(from, to, gpus int64) []trainerv1.Usage {
		return []trainerv1.Usage{{Start: at(from), End: at(to), GPUs: gpus}}
	}
	report := &describe.Report{
		Job: &trainerv1.TrainJob{}, Created: at(0),
		Attempts: []trainerv1.Attempt{{Number: 1, Cluster: "east", Usage: ran(10, 40, 0)}, {Number: 2, Cluster: "west", Usage: ran(50, 50, 8)}},
		Placement: &trainerv1.Placement{Cluster: "west", Attempt: 2, Started: true, Time: new(at(50)), Departures: []trainerv1.Departure{
			{Cluster: "east", Reason: api.MoveDrain, Message: "drained", Time: at(41)},
		}},
		LastFailure: &trainerv1.PodFailure{Time: at(60), Message: "exit 1"},
	}
	told := func() (lines []string) {
		for _, m := range timelineOf(report, at(100).Time) {
			lines = append(lines, fmt.Sprintf("%s %t %.0f+%.0f", m.What, m.OnNodes, m.X, m.Width))
		}
		return lines
	}
	g := NewWithT(t)
	g.Expect(told()).To(Equal([]string{
		"Submitted false 0+10", "Attempt 1 has nodes on east true 10+30", "Its pods on east stopped false 40+1", "Left east (" + api.MoveDrain + "): drained false 41+9",
		"Attempt 2 placed on west false 50+0", "Attempt 2 has nodes on west true 50+10", "A pod failed: exit 1 true 60+40",
	}))
	report.Attempts, report.LastFailure, report.Placement.Departures = nil, nil, nil
	lifecycle.Enter(report.Job, lifecycle.Failed("FailedJobs", ""), at(200).Time)
	g.Expect(told()).To(Equal([]string{"Submitted false 0+25", "Attempt 2 placed on west true 25+75", "Failed (FailedJobs) false 100+0"}), "without GPUs")
}
