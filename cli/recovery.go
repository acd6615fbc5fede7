package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/recovery"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
)

// recoveryStep does one thing to a hub's Recovery, and returns it.
type recoveryStep func(ctx context.Context, hub *remote.Cluster, args []string) (*yardv1.Recovery, error)

func newRecovery(s *session) *cobra.Command {
	command := s.recoveryCommand("recovery", "Show the hub's recovery: which workers have answered, and the runs without a job", arguments(),
		func(ctx context.Context, hub *remote.Cluster, _ []string) (*yardv1.Recovery, error) {
			return recovery.Get(ctx, hub)
		})
	start := s.recoveryCommand("start", "Put the hub in recovery, where it starts, stops and deletes nothing", arguments(),
		func(ctx context.Context, hub *remote.Cluster, _ []string) (*yardv1.Recovery, error) {
			return recovery.Edit(ctx, hub, func(spec *yardv1.RecoverySpec) { spec.Paused = true })
		})
	command.AddCommand(start, s.newTakeOver(), s.newFinish(),
		s.newRunsCommand("bring-back", "Make a job for each of these runs, which keep their pods", func(spec *yardv1.RecoverySpec) *[]types.UID { return &spec.BringBack }),
		s.newRunsCommand("delete", "Delete these runs, with their pods, logs and volumes", func(spec *yardv1.RecoverySpec) *[]types.UID { return &spec.Delete }))
	return command
}

func (s *session) recoveryCommand(use, short string, args cobra.PositionalArgs, step recoveryStep) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: args, ValidArgsFunction: cobra.NoFileCompletions}
	format, timeout := addOutput(command), addTimeout(command, 3*time.Minute, "How long to wait for the hub")
	command.RunE = func(command *cobra.Command, args []string) error {
		hub, err := s.hub()
		if err != nil {
			return err
		}
		return timeout.run(command.Context(), func(ctx context.Context) error {
			state, err := step(ctx, hub, args)
			switch {
			case err != nil:
				return err
			case format.structured():
				return format.printer(hub.Scheme()).PrintObj(state, s.Out)
			}
			recovery.Print(s.Out, state)
			return nil
		})
	}
	return command
}

func (s *session) newTakeOver() *cobra.Command {
	var force bool
	command := s.recoveryCommand("take-over HUB", "Take over the runs of an earlier hub, by its identity", arguments("HUB"),
		func(ctx context.Context, hub *remote.Cluster, args []string) (*yardv1.Recovery, error) {
			other := strings.ToLower(strings.TrimSpace(args[0]))
			if len(validation.IsDNS1123Label(other)) > 0 {
				return nil, usagef("%q is no hub's identity; kubectl trainyard recovery lists them under OTHER HUBS", args[0])
			}
			if err := recovery.TakeOver(ctx, hub, []types.UID{types.UID(other)}, force, s.ErrOut); err != nil {
				return nil, err
			}
			return recovery.Settle(ctx, hub)
		})
	command.Flags().BoolVar(&force, "force", false, "Take over even if that hub is alive")
	return command
}

func (s *session) newFinish() *cobra.Command {
	var without []string
	command := s.recoveryCommand("finish", "End the recovery", arguments(),
		func(ctx context.Context, hub *remote.Cluster, _ []string) (*yardv1.Recovery, error) {
			state, err := recovery.Settle(ctx, hub)
			if err != nil {
				return nil, err
			} else if err := recovery.Obstacle(state, without); err != nil {
				return nil, err
			}
			return recovery.Edit(ctx, hub, func(spec *yardv1.RecoverySpec) {
				spec.Paused, spec.Unanswered = false, sets.List(sets.New(without...).Insert(spec.Unanswered...))
			})
		})
	command.Flags().StringSliceVar(&without, "without", nil, "A cluster to stop waiting for, whose jobs may then run a second time; may be repeated")
	completeFlag(command, "without", s.completeClusters)
	return command
}

// newRunsCommand returns a command that adds runs to one of the Recovery's lists.
func (s *session) newRunsCommand(name, short string, list func(*yardv1.RecoverySpec) *[]types.UID) *cobra.Command {
	var all bool
	var cluster string
	command := s.recoveryCommand(name+" NAMESPACE/NAME...", short, cobra.ArbitraryArgs,
		func(ctx context.Context, hub *remote.Cluster, args []string) (*yardv1.Recovery, error) {
			if all == (len(args) > 0) {
				return nil, usagef("name the runs as kubectl trainyard recovery lists them, or give --all")
			}
			state, err := recovery.Get(ctx, hub)
			if err != nil {
				return nil, err
			}
			chosen, err := recovery.Choose(state, args, cluster)
			if err != nil {
				return nil, err
			}
			return recovery.Decide(ctx, hub, chosen, list)
		})
	command.Flags().BoolVar(&all, "all", false, "Take every listed run")
	// This hides kubectl's flag of the same name.
	command.Flags().StringVar(&cluster, "cluster", "", "Take only runs on this cluster")
	return command
}
