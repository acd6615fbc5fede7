package gateway

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

func TestANamespaceSeesOtherJobsOnlyAsCounts(t *testing.T) {
	var jobs []trainerv1.TrainJob
	add := func(namespace, name string, gpus int64, state lifecycle.State) {
		job := trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, CreationTimestamp: metav1.Unix(int64(len(jobs)), 0)}}
		job.Status.Scheduling.GPUs = gpus
		lifecycle.Enter(&job, state, time.Unix(0, 0))
		jobs = append(jobs, job)
	}
	waits, blocked := lifecycle.Pending(api.ReasonWaitingForCluster, "full"), lifecycle.Pending(api.ReasonMissingDependency, "missing x")
	add("mine", "runs", 3, lifecycle.Running(api.ReasonTraining, ""))
	add("mine", "waits", 1, waits)
	add("mine", "blocked", 1, blocked)
	add("secret", "secret-blocked", 1, blocked)
	for i := range 5 {
		add("secret", fmt.Sprint("secret-", i), 2, waits)
	}
	rows := func(namespace string) (rows []string) {
		for _, e := range queueOf(jobs, namespace).Entries {
			rows = append(rows, fmt.Sprint(e.Position, " ", e.Name, " ", e.Jobs, e.GPUs))
		}
		return rows
	}
	g := NewWithT(t)
	g.Expect(rows("mine")).To(Equal([]string{"1  2 4", "3 waits 1 1", "4  3 6", "0 blocked 1 1"}))
	g.Expect(json.Marshal(queueOf(jobs, "mine"))).NotTo(ContainSubstring("secret"))
	g.Expect(rows("")).To(And(HaveLen(8), ContainElement("2 secret-1 1 2")))
}
