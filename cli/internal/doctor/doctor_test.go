package doctor

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	certutil "k8s.io/client-go/util/cert"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

func TestEachJudgementCanFailWithAFix(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	cluster := func(status string) *yardv1.WorkerCluster {
		return yamltest.Parse[yardv1.WorkerCluster](t, "{metadata: {name: east}, status: {"+status+"}}")
	}
	report := func(text string) *yardv1.WorkerReportStatus {
		return yamltest.Parse[yardv1.WorkerReportStatus](t, "{"+text+"}")
	}
	const expiry, queues = `credentialExpiry: "2026-01-03T00:00:00Z"`, "namespaces: [a, b], queues: [{namespace: a, name: q, clusterQueue: cq, active: "
	for says, c := range map[string]struct {
		Finding
		want Verdict
	}{
		"has not looked":       {judgePath(cluster("")), Failed},
		"revoked":              {judgePath(cluster(`conditions: [{type: Ready, status: "False", reason: Unauthorized, message: "revoked; join again"}]`)), Failed},
		"still using":          {judgePath(cluster(`conditions: [{type: Ready, status: "True"}, {type: KubeconfigAccepted, status: "False", message: still using}]`)), Failed},
		"valid for 2d":         {judgeCredential(cluster(expiry), now), OK},
		"expires in 2d; cause": {judgeCredential(cluster(expiry+", conditions: [{type: CredentialExpiring, message: cause}]"), now), Failed},
		"never expires":        {judgeCredential(cluster(""), now), Warning},
		"worker is v1":         {judgeVersion("worker", "v1", "v2"), Warning},
		"none is open":         {judgeNamespaces(report("")), Failed},
		"may create":           {judgeNamespaces(report("newNamespaceLabels: {a: b}")), OK},
		"a/q is not active":    {judgeQueues("", report(queues+"false}]")), Failed},
		"q is missing in b":    {judgeQueues("q", report(queues+"true}]")), Failed},
		"all active":           {judgeQueues("", report(queues+"true}]")), OK},
		"denied":               {judgeArchive(report("archives: true, archiveProblem: denied"), &logsv1.Check{Archives: true}), Failed},
		"only one":             {judgeArchive(report(""), &logsv1.Check{Archives: true}), Warning},
	} {
		g := NewWithT(t)
		g.Expect(c.Finding).To(And(HaveField("Verdict", c.want), HaveField("Message", ContainSubstring(says))))
		if c.want != OK {
			g.Expect(c.Fix).NotTo(BeEmpty(), says)
		}
	}
}

func TestACertificateCountsUntilItExpires(t *testing.T) {
	g := NewWithT(t)
	chain, _, err := certutil.GenerateSelfSignedCertKey("hub", nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	expires, err := expiryOf(chain, chain, time.Now())
	g.Expect(expires, err).To(BeTemporally("~", time.Now().AddDate(0, 0, 365), 24*time.Hour))
	g.Expect(expiryOf(chain, chain, expires.Add(time.Hour))).Error().To(MatchError(ContainSubstring("expired")))
	g.Expect(expiryOf(nil, chain, time.Now())).Error().To(MatchError(ContainSubstring("no CA bundle")))
}
