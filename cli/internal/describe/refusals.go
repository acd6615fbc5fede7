package describe

import (
	"regexp"
	"strconv"
	"strings"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// The words of a hub from before status.refusals.
const noCluster = "no cluster can take the job: "

var (
	clusterReason = regexp.MustCompile(`^([a-z0-9][-a-z0-9.]*): (.*)$`)
	otherClusters = regexp.MustCompile(`^and (\d+) other clusters?$`)
)

// Refusal is one cluster's reason not to take a job.
type Refusal struct {
	Cluster string `json:"cluster"`
	Reason  string `json:"reason"`
}

// RefusalsOf returns why each cluster cannot take a job, and how many are left out.
func RefusalsOf(job *trainerv1.TrainJob) (list []Refusal, omitted int32) {
	for _, refusal := range job.Status.Refusals {
		list = append(list, Refusal{refusal.Cluster, refusal.Message})
	}
	reasons, found := strings.CutPrefix(lifecycle.Current(job).Message, noCluster)
	if list != nil || !found {
		return list, job.Status.OmittedRefusals
	}
	for part := range strings.SplitSeq(reasons, "; ") {
		switch match, others := clusterReason.FindStringSubmatch(part), otherClusters.FindStringSubmatch(part); {
		case match != nil:
			list = append(list, Refusal{match[1], match[2]})
		case len(list) == 0:
			return nil, 0
		case others != nil:
			count, _ := strconv.ParseInt(others[1], 10, 32)
			omitted = int32(count)
		default:
			// A reason may itself hold a semicolon.
			list[len(list)-1].Reason += "; " + part
		}
	}
	return list, omitted
}
