// Package cli holds the commands of `kubectl trainyard`.
package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/trainyard-dev/trainyard/internal/version"
)

// completerName is the program that kubectl runs to complete a plugin's arguments. A link of that
// name to this one is enough.
const completerName = "kubectl_complete-trainyard"

// Run runs the command line, whose first word is the program, and returns the exit code.
func Run(ctx context.Context, commandLine []string, streams genericiooptions.IOStreams) int {
	args := commandLine[1:]
	if strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe") == completerName {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	s := &session{IOStreams: streams, flags: genericclioptions.NewConfigFlags(true)}
	root := newRoot(s)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	switch code, passed := errors.AsType[passedOn](err); {
	case err == nil:
		return ExitOK
	case ctx.Err() != nil:
		return ExitInterrupted
	case passed:
		return int(code)
	case !s.started:
		err = usageError{err}
	}
	code := exitCode(err)
	report(streams.ErrOut, err)
	if code == ExitUsage {
		fmt.Fprintf(streams.ErrOut, "See '%s --help'.\n", command.CommandPath())
	}
	return code
}

func newRoot(s *session) *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-trainyard",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl trainyard"},
		Short:         "Run and inspect TrainJobs on a fleet of clusters, from its hub",
		Version:       version.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		// cobra checks these two only after this hook.
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := command.ValidateRequiredFlags(); err != nil {
				return err
			}
			if err := command.ValidateFlagGroups(); err != nil {
				return err
			}
			s.started = true
			return nil
		},
	}
	root.SetIn(s.In)
	root.SetOut(s.Out)
	root.SetErr(s.ErrOut)
	s.flags.AddFlags(root.PersistentFlags())
	// kubectl's twenty flags would bury a command's own.
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(),
		"Global Flags:\n{{.InheritedFlags.FlagUsages | trimTrailingWhitespaces}}",
		"kubectl's flags, such as --context and --kubeconfig, choose the hub. See 'kubectl trainyard --help'.", 1))
	completeFlag(root, "context", s.completeContexts)
	completeFlag(root, "namespace", s.completeNamespaces)

	addGroup(root, "Jobs", newUI(s), newSubmit(s), newRerun(s), newDescribe(s), newLogs(s), newWatch(s), newQueue(s), newSuspend(s), newResume(s), newMove(s), newTTL(s), newHistory(s), newUsage(s))
	addGroup(root, "Pods", newExec(s), newPortForward(s), newKubeconfig(s))
	addGroup(root, "Clusters", newClusters(s), newDoctor(s), newJoin(s), newCordon(s), newUncordon(s), newDrain(s), newLeave(s), newSimulate(s))
	addGroup(root, "Recovery", newBackup(s), newRestore(s), newRecovery(s))
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
