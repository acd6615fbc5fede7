// Package doctor checks an installation from its hub, and names the fix for what is wrong.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/version"
)

// Verdict is how a check went. A warning needs no action today.
type Verdict string

// Values of Verdict.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
)

// Finding is the outcome of one check of the hub or of one cluster.
type Finding struct {
	Check   string  `json:"check"`
	Cluster string  `json:"cluster,omitempty"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	Fix     string  `json:"fix,omitempty"`
}

func ok(check, message string) Finding { return Finding{Check: check, Verdict: OK, Message: message} }

func warning(check, message, fix string) Finding {
	return Finding{Check: check, Verdict: Warning, Message: message, Fix: fix}
}

func failed(check, message, fix string) Finding {
	return Finding{Check: check, Verdict: Failed, Message: message, Fix: fix}
}

// Doctor is one run of the checks.
type Doctor struct {
	Hub *remote.Cluster
	// HubNamespace is the chart's, and Namespace the one that jobs are tried in.
	HubNamespace, Namespace string
	// Job is what the webhooks are shown, and with RunJobs what each cluster runs.
	Job     Job
	RunJobs bool
}

// Run returns the hub's findings, and then each cluster's.
func (d *Doctor) Run(ctx context.Context) ([]Finding, error) {
	var fleet yardv1.WorkerClusterList
	if err := d.Hub.List(ctx, &fleet); err != nil {
		return nil, fmt.Errorf("listing the hub's clusters, which takes an administrator: %w", err)
	}
	own, err := d.Hub.Check(ctx, "")
	findings := []Finding{d.checkWebhooks(ctx), d.checkCertificate(ctx, time.Now()), d.judgeAPI(err)}
	if own != nil {
		findings = append(findings, judgeVersion("plugin", version.Version, own.Version), judgeHubArchive(own))
	}

	each, reports := make([][]Finding, len(fleet.Items)), make([]*yardv1.WorkerReportStatus, len(fleet.Items))
	var checks errgroup.Group
	checks.SetLimit(16)
	for i := range fleet.Items {
		checks.Go(func() error {
			each[i], reports[i] = d.checkCluster(ctx, &fleet.Items[i], own)
			for j := range each[i] {
				each[i][j].Cluster = fleet.Items[i].Name
			}
			return nil
		})
	}
	_ = checks.Wait() // None fails.
	if own != nil || len(reports) == 0 {
		findings = append(findings, d.checkNamespaces(ctx, reports))
	}
	return slices.Concat(findings, slices.Concat(each...)), nil
}
