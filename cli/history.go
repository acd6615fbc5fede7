package cli

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/usage"
)

// shortID is as much of a past job's ID as tells it from others of its name.
const shortID = 8

func newHistory(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "history",
		Short: "List the jobs that have ended or were deleted, the latest first",
		Example: `  kubectl trainyard history --state failed --name 'sweep-*'
  kubectl trainyard history --since 2026-01-01 --until 2026-02-01 --limit 10000 -o json`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format, past := addOutput(command), addPastFlags(command, "7d")
	command.Flags().StringVar(&past.State, "state", "", "Only jobs that ended so: complete, failed or deleted")
	command.Flags().IntVar(&past.Limit, "limit", 100, "List at most this many")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if past.Limit < 1 || past.Limit > logsv1.MaxHistory {
			return usagef("--limit must be from 1 to %d", logsv1.MaxHistory)
		}
		if !slices.ContainsFunc([]string{"", api.ConditionComplete, api.ConditionFailed, logsv1.StateDeleted}, func(state string) bool { return strings.EqualFold(state, past.State) }) {
			return usagef("--state must be complete, failed or deleted")
		}
		hub, namespace, err := past.resolve(s, time.Now())
		if err != nil {
			return err
		}
		history, err := hub.History(command.Context(), namespace, past.HistoryOptions)
		switch {
		case err != nil:
			return err
		case format.structured():
			err = printValue(s.Out, format, history)
		case len(history.Jobs) == 0:
			term.Say(s.ErrOut, "No such job has ended in that time; --since looks further back.")
		default:
			err = historyTable(history.Jobs, past.everywhere, time.Now()).Print(s.Out)
		}
		if history.More {
			term.Say(s.ErrOut, "These are the latest %d; --limit lists more.", past.Limit)
		}
		if !history.Archived {
			term.Say(s.ErrOut, noArchive)
		}
		return err
	}
	return command
}

func historyTable(jobs []logsv1.PastJob, qualified bool, now time.Time) *term.Table {
	var table term.Table
	table.Row("JOB", "ID", "STATE", "REASON", "ENDED", "TOOK", "CLUSTERS", "GPUS", "GPU-HOURS", "SUBMITTED BY")
	for _, job := range jobs {
		var clusters []string
		var seconds int64
		for _, attempt := range job.Attempts {
			clusters, seconds = append(clusters, attempt.Cluster), seconds+usage.Total(attempt.Usage, job.Ended.Time)
		}
		if qualified {
			job.Name = job.Namespace + "/" + job.Name
		}
		table.Row(job.Name, job.ID[:min(len(job.ID), shortID)], job.State, job.Reason, term.Rough(now.Sub(job.Ended.Time))+" ago",
			term.Rough(job.Ended.Sub(job.Created.Time)), strings.Join(slices.Compact(clusters), ","), strconv.FormatInt(job.GPUs, 10), term.Hours(seconds), job.SubmittedBy)
	}
	return &table
}

func addID(command *cobra.Command, id *string) {
	command.Flags().StringVar(id, "id", "", "Take the past job with this ID, from history, and not the latest of the name")
}
