package cli

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
)

const formatCSV = "csv"

func newUsage(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "usage",
		Short: "Sum the GPU-hours that jobs' pods have spent on nodes",
		Example: `  kubectl trainyard usage --by user
  kubectl trainyard usage -A --since 2026-01-01 --until 2026-02-01 -o csv`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format, past := addOutput(command, formatCSV), addPastFlags(command, "30d")
	by := addChoice(command, "by", "", "What each row is, by default the first", logsv1.ByNamespace, logsv1.ByUser, logsv1.ByCluster, logsv1.ByModel)
	command.RunE = func(command *cobra.Command, _ []string) error {
		hub, namespace, err := past.resolve(s, time.Now())
		if err != nil {
			return err
		}
		past.By = by.value
		report, err := hub.Usage(command.Context(), namespace, past.HistoryOptions)
		switch {
		case err != nil:
			return err
		case format.structured():
			err = printValue(s.Out, format, report)
		case format.value == formatCSV:
			err = writeUsageCSV(s.Out, report)
		default:
			term.Say(s.ErrOut, "From %s to %s UTC:", report.From.UTC().Format(time.DateTime), report.To.UTC().Format(time.DateTime))
			err = usageTable(report).Print(s.Out)
		}
		if !report.Archived {
			term.Say(s.ErrOut, noArchive)
		}
		return err
	}
	return command
}

func usageTable(report *logsv1.Usage) *term.Table {
	var total int64
	for _, row := range report.Rows {
		total += row.GPUSeconds
	}
	var table term.Table
	table.Row(strings.ToUpper(report.By), "JOBS", "GPU-HOURS", "SHARE")
	for _, row := range report.Rows {
		share := strconv.FormatFloat(100*float64(row.GPUSeconds)/float64(max(total, 1)), 'f', 0, 64)
		table.Row(cmp.Or(row.Name, "(unknown)"), strconv.Itoa(row.Jobs), term.Hours(row.GPUSeconds), term.Bar(row.GPUSeconds, total, 24)+" "+share+"%")
	}
	table.Row("(total)", "", term.Hours(total), "")
	return &table
}

func writeUsageCSV(w io.Writer, report *logsv1.Usage) error {
	rows := [][]string{{report.By, "jobs", "gpu_hours", "gpu_seconds"}}
	for _, row := range report.Rows {
		name := strings.TrimSpace(term.Clean(row.Name))
		// A spreadsheet would run such a name as a formula.
		if strings.IndexAny(name, "=+-@") == 0 {
			name = "'" + name
		}
		rows = append(rows, []string{name, strconv.Itoa(row.Jobs), strconv.FormatFloat(float64(row.GPUSeconds)/3600, 'f', 4, 64), strconv.FormatInt(row.GPUSeconds, 10)})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
