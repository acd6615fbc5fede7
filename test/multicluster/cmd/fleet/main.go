// Command fleet runs a hub and its workers as local processes. See docs/local-fleet.md.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/internal/version"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := newCommand().ExecuteContext(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fleet:", err)
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "fleet",
		Long:              "Runs a hub and the workers east and west as local processes. Pods are simulated: no container runs.",
		Version:           version.Version,
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	var options fleet.Options
	root.PersistentFlags().StringVar(&options.Dir, "dir", cmp.Or(os.Getenv("FLEET_DIR"), ".fleet"),
		"directory of the fleet's kubeconfigs, state and logs (also $FLEET_DIR)")

	upCommand := plain("up", "Start a fleet in the background", func(ctx context.Context) error { return up(ctx, options) })
	serveCommand := plain("serve", "Own the processes of the fleet that up starts", func(ctx context.Context) error { return serve(ctx, options) })
	serveCommand.Hidden = true
	for _, command := range []*cobra.Command{upCommand, serveCommand} {
		command.Flags().StringVar((*string)(&options.Kueue), "kueue", "", "also run Kueue: workers, hub, both or multikueue")
		command.Flags().BoolVar(&options.Archive, "archive", false, "also run an S3 server, for logs and history")
		command.Flags().StringSliceVar(&options.Tunnel, "tunnel", nil, "workers that dial the hub, such as west")
		command.Flags().BoolVar(&options.BesideHub, "beside-hub", false, "also run jobs in the hub's own cluster, as the worker "+fleet.LocalName)
	}
	root.AddCommand(upCommand, serveCommand, toolCommand(),
		plain("down", "Stop the fleet and remove its state", func(ctx context.Context) error { return down(ctx, options.Dir) }),
		plain("demo", "Watch three jobs complete, fail and time out, on a fleet of their own", demo),
		plain("demo-ui", "Open the dashboard on a busy fleet of its own", demoUI),
	)
	for _, action := range actions {
		root.AddCommand(&cobra.Command{
			Use:   action.name + " NAME",
			Short: action.help,
			Args:  oneCluster,
			RunE: func(command *cobra.Command, args []string) error {
				return act(command.Context(), options.Dir, action.name, args[0])
			},
		})
	}
	return root
}

// plain makes a command that takes no arguments.
func plain(name, help string, run func(context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use:   name,
		Short: help,
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return run(command.Context()) },
	}
}

func oneCluster(command *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return fmt.Errorf("name one cluster, as in `%s east`", command.CommandPath())
	}
	return nil
}

func toolCommand() *cobra.Command {
	choices := strings.Join(tools.Names(), ", ")
	return &cobra.Command{
		Use:   "tool NAME...",
		Short: "Print the path of a pinned tool, getting it first if need be",
		Long:  "Prints the path of each pinned tool, getting it first if need be: " + choices + ".",
		RunE: func(command *cobra.Command, names []string) error {
			if len(names) == 0 {
				return fmt.Errorf("name a tool: %s", choices)
			}
			for _, name := range names {
				path, err := tools.Path(command.Context(), tools.Tool(name))
				if err != nil {
					return err
				}
				fmt.Println(path)
			}
			return nil
		},
	}
}
