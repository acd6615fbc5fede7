package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// checkCluster also returns the cluster's report, if it could be read. Own is nil without the hub's aggregated API.
func (d *Doctor) checkCluster(ctx context.Context, cluster *yardv1.WorkerCluster, own *logsv1.Check) ([]Finding, *yardv1.WorkerReportStatus) {
	findings := []Finding{judgePath(cluster)}
	if cluster.NotReady() != "" {
		return findings, nil
	}
	if findings = append(findings, judgeCredential(cluster, time.Now())); own == nil {
		return findings, nil
	}
	report, err := d.Hub.Report(ctx, cluster.Name)
	var check *logsv1.Check
	if err == nil {
		check, err = d.Hub.Check(ctx, cluster.Name)
	}
	const repair = "run helm upgrade for the worker's chart, which puts its roles back"
	switch {
	case err != nil:
		return append(findings, failed("rights", err.Error(), "check the path from every replica of the hub; else "+repair)), nil
	case len(check.MissingRights) > 0:
		findings = append(findings, failed("rights", "the hub may not "+text.List(check.MissingRights, 5), repair))
	default:
		findings = append(findings, ok("rights", "the hub has all that it needs"))
	}
	status := &report.Status
	findings = append(findings, judgeVersion("worker", status.Version, own.Version), judgeNamespaces(status))
	if status.Kueue {
		findings = append(findings, judgeQueues(cluster.Spec.DefaultQueue, status))
	}
	if own.Archives || status.Archives {
		findings = append(findings, judgeArchive(status, own))
	}
	if d.RunJobs {
		findings = append(findings, d.runJob(ctx, cluster.Name))
	}
	return findings, status
}

func judgePath(cluster *yardv1.WorkerCluster) Finding {
	const check, advice = "path", "see the reason %s in docs/clusters.md"
	for _, conditionType := range []string{api.ConditionReady, api.ConditionKubeconfigAccepted} {
		switch condition := meta.FindStatusCondition(cluster.Status.Conditions, conditionType); {
		case condition == nil:
			return failed(check, "the hub has not looked at this cluster", "check the pods of Deployment "+api.HubName)
		case condition.Status != metav1.ConditionTrue:
			// The message ends with the next step, where the hub knows one.
			cause, fix, _ := strings.Cut(condition.Message, "; ")
			return failed(check, cause, strings.TrimPrefix(fix+"; "+fmt.Sprintf(advice, condition.Reason), "; "))
		}
	}
	if cluster.Spec.Tunnel {
		return ok(check, "Ready, through its tunnel")
	}
	return ok(check, "Ready")
}

func judgeCredential(cluster *yardv1.WorkerCluster, now time.Time) Finding {
	const check = "credential"
	expiry, rejoin := cluster.Status.CredentialExpiry, "run kubectl trainyard join "+cluster.Name+" again"
	switch expiring := meta.FindStatusCondition(cluster.Status.Conditions, api.ConditionCredentialExpiring); {
	case expiring != nil && expiry != nil:
		return failed(check, fmt.Sprintf("it expires in %s; %s", term.Rough(expiry.Sub(now)), expiring.Message), "remove that cause, or "+rejoin)
	case expiry != nil:
		return ok(check, "valid for "+term.Rough(expiry.Sub(now)))
	case cluster.Spec.ClusterProfileRef.Name != "":
		return ok(check, "from an access plugin")
	}
	return warning(check, "it never expires", rejoin+", for one that renews itself")
}

func judgeNamespaces(report *yardv1.WorkerReportStatus) Finding {
	const check = "namespaces"
	switch {
	case report.NewNamespaceLabels != nil:
		return ok(check, "the hub may create them")
	case len(report.Namespaces) == 0:
		return failed(check, "none is open to the hub", openFix("NAME"))
	}
	return ok(check, text.List(report.Namespaces, 5))
}

func judgeQueues(defaultQueue string, report *yardv1.WorkerReportStatus) Finding {
	const check = "queues"
	lacking := sets.New(report.Namespaces...)
	for _, queue := range report.Queues {
		if !queue.Active {
			return failed(check, fmt.Sprintf("LocalQueue %s/%s is not active", queue.Namespace, queue.Name),
				fmt.Sprintf("on the worker, kubectl describe clusterqueue %s says why", queue.ClusterQueue))
		} else if queue.Name == defaultQueue {
			lacking.Delete(queue.Namespace)
		}
	}
	if defaultQueue != "" && lacking.Len() > 0 {
		return failed(check, fmt.Sprintf("the default queue %s is missing in %s", defaultQueue, text.List(sets.List(lacking), 5)),
			"create that LocalQueue on the worker, or change the WorkerCluster's defaultQueue")
	}
	return ok(check, text.Count(len(report.Queues), "LocalQueue")+", all active")
}

func judgeArchive(report *yardv1.WorkerReportStatus, own *logsv1.Check) Finding {
	const check = "archive"
	switch {
	case report.ArchiveProblem != "":
		return failed(check, report.ArchiveProblem, "check archive.* in the worker's chart, and the bucket's policy (docs/archive.md)")
	case report.Archives != own.Archives:
		return warning(check, "only one of the hub and this worker has an archive, so its jobs' logs go with them", "give both charts the same archive.* values")
	}
	return ok(check, "no upload is late")
}
