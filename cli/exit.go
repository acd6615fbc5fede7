package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/trainyard-dev/trainyard/cli/internal/board"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
)

// Exit codes. Scripts rely on them.
const (
	ExitOK = 0
	// ExitError means that the command could not do what was asked.
	ExitError = 1
	// ExitUsage means that the command line is wrong, and nothing was done.
	ExitUsage = 2
	// ExitJobFailed means that a watched job failed.
	ExitJobFailed = 3
	// ExitJobDeleted means that a watched job was deleted before it finished.
	ExitJobDeleted = 4
	// ExitTimeout means that --timeout ran out.
	ExitTimeout = 5
	// ExitInterrupted is the shell's code for Ctrl-C.
	ExitInterrupted = 130
)

// usageError is a mistake in the command line.
type usageError struct{ error }

// passedOn is the exit code of a program that has said all there is to say.
type passedOn int

func (code passedOn) Error() string { return fmt.Sprint("exit code ", int(code)) }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func exitCode(err error) int {
	switch _, isUsage := errors.AsType[usageError](err); {
	case isUsage:
		return ExitUsage
	case errors.Is(err, board.ErrFailed):
		return ExitJobFailed
	case errors.Is(err, board.ErrDeleted):
		return ExitJobDeleted
	case errors.Is(err, remote.ErrTimeout):
		return ExitTimeout
	}
	return ExitError
}

// report prints an error, which may quote a job or a worker.
func report(w io.Writer, err error) {
	message := err.Error()
	if meta.IsNoMatchError(err) {
		message = "this cluster is not a Trainyard hub; name the hub with --context (" + message + ")"
	}
	for line := range strings.SplitSeq(strings.TrimSpace("error: "+message), "\n") {
		term.Say(w, "%s", strings.ReplaceAll(line, "\t", "  "))
	}
}
