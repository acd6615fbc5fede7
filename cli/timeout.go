package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// timeLimit is the flag --timeout. 0 is no limit.
type timeLimit struct{ time.Duration }

func addTimeout(command *cobra.Command, standard time.Duration, usage string) *timeLimit {
	limit := &timeLimit{standard}
	command.Flags().Var(limit, "timeout", usage+"; 0 is no limit")
	return limit
}

func (*timeLimit) Type() string { return "duration" }

func (l *timeLimit) Set(value string) error {
	var known bool
	if l.Duration, known = settings.Duration(value); !known {
		return errors.New("use a duration such as 90s, 1h30m or 1d")
	}
	return nil
}

// run does the work within the limit. A call that the limit cuts short also counts as a timeout.
func (l *timeLimit) run(ctx context.Context, work func(context.Context) error) error {
	if l.Duration == 0 {
		return work(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, l.Duration)
	defer cancel()
	err := work(ctx)
	if ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", remote.ErrTimeout, err)
	}
	return err
}
