package cli

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

func TestUsageKeepsNamesAsText(t *testing.T) {
	g := NewWithT(t)
	report := &logsv1.Usage{By: logsv1.ByUser, Rows: []logsv1.UsageRow{{Name: "\t=cmd(),\"x\"", Jobs: 2, GPUSeconds: 10800}, {Jobs: 1, GPUSeconds: 3600}}}
	var file strings.Builder
	g.Expect(writeUsageCSV(&file, report)).To(Succeed())
	g.Expect(file.String()).To(Equal("user,jobs,gpu_hours,gpu_seconds\n\"'=cmd(),\"\"x\"\"\",2,3.0000,10800\n,1,1.0000,3600\n"))
	g.Expect(usageTable(report).String()).To(MatchRegexp(`\(unknown\) +1 +1.0 +█{6}░{18} 25%\n\(total\) +- +4.0`))
}

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, 2, 8, 0, 0, 0, 0, time.UTC)
	for _, value := range []string{"7d", "168H", " 2026-02-01 ", "2026-02", "2026-02-01 00:00:00", "2026-02-01t01:00:00+01:00"} {
		at, known := parseMoment(value, now)
		NewWithT(t).Expect(known && at.Equal(now.AddDate(0, 0, -7))).To(BeTrue(), value)
	}
	_, known := parseMoment("last week", now)
	NewWithT(t).Expect(known).To(BeFalse())
}
