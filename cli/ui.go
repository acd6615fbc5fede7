package cli

import (
	"fmt"
	"net"
	"strconv"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/cli/internal/dashboard"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
)

func newUI(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:               "ui",
		Short:             "Open a dashboard of the fleet, the queue and each job",
		Long:              "Serve a dashboard to this machine alone, until you interrupt it. It has your rights, and so has whoever knows its address.",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	port := command.Flags().Uint16("port", 0, "The port on 127.0.0.1; by default any free one")
	open := command.Flags().Bool("open", true, "Open the browser")
	command.RunE = func(command *cobra.Command, _ []string) error {
		hub, err := s.hub()
		if err != nil {
			return err
		}
		namespace, err := s.namespace()
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(*port))))
		if err != nil {
			return fmt.Errorf("%w; choose another --port, or none", err)
		}
		server := dashboard.New(command.Context(), hub, namespace, *s.flags.Namespace != "")
		address, opener := server.Addresses(listener.Addr())
		fmt.Fprintln(s.Out, address)
		term.Say(s.ErrOut, "Keep that address to yourself. Press Ctrl-C to stop.")
		if *open {
			browser.Stdout, browser.Stderr = nil, nil
			go func() {
				if browser.OpenURL(opener) != nil {
					term.Say(s.ErrOut, "No browser could be started; open the address yourself.")
				}
			}()
		}
		return server.Serve(listener)
	}
	return command
}
