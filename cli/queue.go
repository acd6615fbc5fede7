package cli

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

func newQueue(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "queue",
		Short: "List the waiting jobs in order, and say why each waits",
		Long: `List the namespace's waiting jobs in the order of the whole fleet, with the jobs of other namespaces as counts.
A job further back starts first if it fits, and no room is held for one that is ahead.`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := addOutput(command)
	everywhere := command.Flags().BoolP("all-namespaces", "A", false, "Name the jobs of all namespaces")
	command.RunE = func(command *cobra.Command, _ []string) error {
		hub, err := s.hub()
		if err != nil {
			return err
		}
		namespace, err := s.namespaceUnless(*everywhere)
		if err != nil {
			return err
		}
		switch queue, err := hub.Queue(command.Context(), namespace); {
		case err != nil:
			return err
		case format.structured():
			return printValue(s.Out, format, queue)
		case len(queue.Entries) == 0:
			term.Say(s.ErrOut, "No job is waiting.")
			return nil
		default:
			return queueTable(queue, *everywhere, time.Now()).Print(s.Out)
		}
	}
	return command
}

func queueTable(queue *logsv1.Queue, qualified bool, now time.Time) *term.Table {
	var table term.Table
	table.Row("POSITION", "JOB", "GPUS", "PRIORITY", "WAITED", "ROOM HELD ON", "WHY")
	for _, entry := range queue.Entries {
		position, gpus := "", strconv.FormatInt(entry.GPUs, 10)
		if entry.Jobs > 1 {
			position = fmt.Sprintf("%d-%d", entry.Position, entry.Position+entry.Jobs-1)
		} else if entry.Position > 0 {
			position = strconv.Itoa(entry.Position)
		}
		if entry.Name == "" {
			table.Row(position, "("+text.Count(entry.Jobs, "job")+" of others)", gpus, "", "", entry.RoomHeldOn, "")
			continue
		}
		name, why := entry.Name, entry.Message
		if qualified {
			name = entry.Namespace + "/" + name
		}
		if entry.Position == 0 {
			why = entry.Reason + ": " + why
		}
		table.Row(position, name, gpus, strconv.Itoa(int(entry.Priority)), term.Rough(now.Sub(entry.Since.Time)), entry.RoomHeldOn, why)
	}
	return &table
}
