package sync_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// place starts an attempt, and returns its copy, which has held one GPU for 10 seconds.
func place(job *trainerv1.TrainJob, attempt int32, cluster string) *trainerv1.TrainJob {
	job.Status.Placement = &trainerv1.Placement{Attempt: attempt, Cluster: cluster, ClusterID: types.UID(cluster), CopyUID: types.UID(strconv.Itoa(int(attempt)))}
	jobCopy, start := &trainerv1.TrainJob{}, 100*int64(attempt)
	jobCopy.Status.Execution = &trainerv1.Execution{Scheduled: true}
	jobCopy.Status.Usage = []trainerv1.Usage{{Model: "h100", Start: metav1.Unix(start, 0), End: metav1.Unix(start+10, 0), GPUSeconds: 10}}
	return jobCopy
}

func TestFoldAttemptKeepsOneEntryForACopyThatHadANode(t *testing.T) {
	g, job := NewWithT(t), hubJob()
	first := place(job, 1, "east")
	jobsync.FoldAttempt(job, &trainerv1.TrainJob{}, time.Unix(110, 0))
	g.Expect(job.Status.Attempts).To(BeEmpty())

	jobsync.FoldAttempt(job, first, time.Unix(110, 0))
	first.Status.Usage[0].GPUs = 2
	jobsync.FoldAttempt(job, first, time.Unix(110, 0))
	g.Expect(job.Status.Attempts).To(HaveExactElements(trainerv1.Attempt{Number: 1, Cluster: "east", ClusterID: "east", CopyUID: "1", Usage: first.Status.Usage}))

	jobsync.FoldAttempt(job, place(job, 2, "west"), time.Unix(210, 0))
	g.Expect(job.Status.Attempts).To(HaveLen(2))
	g.Expect(job.Status.Attempts[0].Usage).To(HaveExactElements(
		trainerv1.Usage{Model: "h100", Start: metav1.Unix(100, 0), End: metav1.Unix(210, 0), GPUSeconds: 210},
	), "the earlier attempt no longer counts up")
}

func TestFoldAttemptKeepsEachClustersUsagePastTheLimit(t *testing.T) {
	g, job := NewWithT(t), hubJob()
	for attempt := range int32(100) {
		jobsync.FoldAttempt(job, place(job, attempt+1, []string{"east", "west"}[attempt%2]), time.Unix(20_000, 0))
	}
	used := map[string]int64{}
	for _, attempt := range job.Status.Attempts {
		g.Expect(len(attempt.Usage)).To(BeNumerically("<=", trainerv1.MaxUsage))
		for _, span := range attempt.Usage {
			used[attempt.Cluster] += span.GPUSeconds
		}
	}
	g.Expect(used).To(Equal(map[string]int64{"east": 500, "west": 500}))
	g.Expect(job.Status.Attempts).To(HaveLen(trainerv1.MaxAttempts))
	g.Expect([]int32{job.Status.Attempts[0].Number, job.Status.Attempts[trainerv1.MaxAttempts-1].Number}).To(Equal([]int32{1, 100}))
}

func TestFoldFailureBoundsWhatAWorkerSays(t *testing.T) {
	g, job := NewWithT(t), hubJob()
	reported := &trainerv1.PodFailure{Time: metav1.Unix(1, 0), Message: "a\nb", Pod: "p\x1b", ExitCode: 1, Output: strings.Repeat("x", trainerv1.MaxOutput) + "\nKeyError"}
	want := trainerv1.PodFailure{Time: reported.Time, Message: "a b", Pod: "p ", ExitCode: 1}

	jobsync.FoldFailure(job, reported, true)
	g.Expect(job.Status.LastFailure).To(HaveValue(Equal(want)))
	want.Output = "KeyError"
	jobsync.FoldFailure(job, reported, false)
	g.Expect(job.Status.LastFailure).To(HaveValue(Equal(want)))
	jobsync.FoldFailure(job, nil, false)
	g.Expect(job.Status.LastFailure).To(HaveValue(Equal(want)), "a new attempt does not erase it")
}
