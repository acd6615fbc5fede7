package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/showcase"
)

// demoUI shows a busy fleet in the dashboard, until it is interrupted.
func demoUI(ctx context.Context) error {
	fmt.Println("Starting a hub and two workers. The control planes are real; the pods and their metrics are simulated.")
	options := showcase.Options()
	options.Progress = os.Stdout
	f, err := fleet.Up(ctx, options)
	if err != nil {
		return err
	}
	if err = showcase.Start(ctx, f); err == nil {
		ui := f.Hub.PluginCommand(ctx, "ui")
		ui.Stdout, ui.Stderr = os.Stdout, os.Stderr
		// Ctrl-C reaches the plugin too, perhaps first.
		if err = ui.Run(); ctx.Err() != nil || ui.ProcessState.ExitCode() == exitInterrupted {
			err = nil
		}
	}
	if err := errors.Join(err, f.Down()); err != nil {
		return fmt.Errorf("%w\nThe logs are in %s", err, f.Dir())
	}
	return os.RemoveAll(f.Dir())
}
