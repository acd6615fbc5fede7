package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/cli/internal/doctor"
	"github.com/trainyard-dev/trainyard/cli/internal/submit"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

func newDoctor(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check an installation, and name the fix for what is wrong",
		Long: `Check the hub's webhooks, certificates, aggregated API and archive, and each cluster's path, credential, rights,
version, namespaces and queues. It takes an administrator of the hub, and no access to any worker.`,
		Example:           `  kubectl trainyard doctor -n research --run-jobs --image busybox`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var d doctor.Doctor
	command.Flags().BoolVar(&d.RunJobs, "run-jobs", false, "Also run a job of one pod, with no GPU, on each cluster")
	command.Flags().StringVar(&d.Job.Runtime, "runtime", submit.DefaultRuntime, "The ClusterTrainingRuntime of those jobs")
	command.Flags().StringVar(&d.Job.Image, "image", "", "Their image (default: the runtime's)")
	timeout := addTimeout(command, 10*time.Minute, "How long to wait for each of them")
	addHubNamespace(command, &d.HubNamespace)
	format := addOutput(command)
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		d.Job.Timeout = timeout.Duration
		if d.Hub, err = s.hub(); err != nil {
			return err
		}
		if d.Namespace, err = s.namespace(); err != nil {
			return err
		}
		if d.HubNamespace, err = d.Hub.HubNamespace(command.Context(), d.HubNamespace); err != nil {
			return err
		}
		findings, err := d.Run(command.Context())
		if err != nil {
			return err
		}
		if format.structured() {
			err = printValue(s.Out, format, findings)
		} else {
			err = findingsTable(findings).Print(s.Out)
		}
		if failures := len(slices.DeleteFunc(findings, func(f doctor.Finding) bool { return f.Verdict != doctor.Failed })); failures > 0 {
			return fmt.Errorf("%s failed", text.Count(failures, "check"))
		}
		return err
	}
	return command
}

func findingsTable(findings []doctor.Finding) *term.Table {
	var table term.Table
	table.Row("CLUSTER", "CHECK", "RESULT", "DETAIL")
	for _, f := range findings {
		if table.Row(cmp.Or(f.Cluster, "(hub)"), f.Check, string(f.Verdict), f.Message); f.Fix != "" {
			table.Row(" ", " ", " ", "Fix: "+f.Fix)
		}
	}
	return &table
}
