package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/cli/internal/backup"
	"github.com/trainyard-dev/trainyard/cli/internal/recovery"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

func addHubNamespace(command *cobra.Command, into *string) {
	command.Flags().StringVar(into, "hub-namespace", "", "The namespace of the hub chart (default: found)")
}

func newBackup(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the hub's jobs, runtimes and clusters to a file",
		Long: `Write every job with its status and runtime snapshot, the runtimes, the WorkerClusters, and the ConfigMaps that travel
with jobs. Only you can read the file. An existing one is replaced once the new one is whole.`,
		Args: arguments("FILE"),
	}
	options := backup.Options{Notes: s.ErrOut}
	addHubNamespace(command, &options.HubNamespace)
	credentials := command.Flags().Bool("include-credentials", false, "Also write the workers' kubeconfigs and the Secrets that travel with jobs")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		hub, err := s.hub()
		if err == nil && *credentials {
			options.HubNamespace, err = hub.HubNamespace(ctx, options.HubNamespace)
		}
		if err != nil {
			return err
		}
		file, err := backup.Take(ctx, hub, options, *credentials)
		if err != nil {
			return err
		}
		if err := file.Write(args[0]); err != nil {
			return err
		}
		holds := "no credentials, so each worker must join a new hub again"
		if *credentials {
			holds = "credentials in the clear, so keep it as you would those"
		}
		term.Say(s.Out, "Wrote %s and %s to %s. It holds %s.", text.Count(len(file.Jobs), "job"), text.Count(len(file.Clusters), "cluster"), args[0], holds)
		return nil
	}
	return command
}

func newRestore(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Apply a backup to this hub, which takes its runs back",
		Long: `Put the hub in recovery, create what it lacks, and give each job its run back. Nothing that the hub has is changed, so
you can run this again. The recovery ends by itself if every worker has answered and every run has a job.`,
		Args: arguments("FILE"),
	}
	options := backup.Options{Notes: s.ErrOut}
	addHubNamespace(command, &options.HubNamespace)
	dryRun := addDryRun(command, "Only show what would be created")
	force := command.Flags().Bool("force", false, "Take over even if the backup's hub is alive")
	timeout := addTimeout(command, 30*time.Minute, "How long the restore may take")
	command.RunE = func(command *cobra.Command, args []string) error {
		file, err := backup.Read(args[0])
		if err != nil {
			return err
		}
		hub, err := s.hub()
		if err != nil {
			return err
		}
		return timeout.run(command.Context(), func(ctx context.Context) error {
			if options.HubNamespace, err = hub.HubNamespace(ctx, options.HubNamespace); err != nil {
				return err
			} else if dryRun() {
				return s.planRestore(ctx, hub, file)
			}
			state, err := file.Restore(ctx, hub, options, *force)
			if state != nil {
				recovery.Print(s.Out, state)
			}
			return err
		})
	}
	return command
}

func (s *session) planRestore(ctx context.Context, hub *remote.Cluster, file *backup.File) error {
	identity, identityErr := hub.Identity(ctx)
	table, err := file.Plan(ctx, hub)
	if err := errors.Join(identityErr, err); err != nil {
		return err
	}
	for _, other := range file.Others(identity) {
		term.Say(s.ErrOut, "This hub would take over from hub %s, unless that is alive.", other)
	}
	_, err = fmt.Fprintf(s.Out, "%s\nThe backup is from %s. This was a dry run, and nothing was changed.\n", table, file.Time.UTC().Format(time.RFC3339))
	return err
}
