package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trainyard-dev/trainyard/cli/internal/tail"
)

func newExec(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "exec JOB [flags] -- COMMAND...",
		Short: "Run a command, or a shell, in one of a job's pods",
		Example: `  kubectl trainyard exec llama-sft -it -- bash
  kubectl trainyard exec llama-sft --node 3 -- nvidia-smi`,
		Args: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("give a job, and then the command after two dashes, as in: exec mnist -- ls")
			}
			return nil
		},
		ValidArgsFunction: firstOnly(s.completeJobs),
	}
	inPod, flags := addPodFlags(s, command), command.Flags()
	container := flags.StringP("container", "c", "", "This container instead of the main one")
	stdin, tty := flags.BoolP("stdin", "i", false, "Pass standard input on"), flags.BoolP("tty", "t", false, "Standard input is a terminal")
	command.RunE = func(command *cobra.Command, args []string) error {
		return inPod(command.Context(), args[0], func(pod, main string) []string {
			return slices.Concat([]string{"exec", pod, "--container=" + cmp.Or(*container, main), fmt.Sprint("--stdin=", *stdin), fmt.Sprint("--tty=", *tty), "--"}, args[1:])
		})
	}
	return command
}

func newPortForward(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:     "port-forward JOB [LOCAL:]PORT...",
		Short:   "Reach a port in one of a job's pods, such as TensorBoard's, on localhost",
		Example: "  kubectl trainyard port-forward llama-sft 6006",
		Args: func(command *cobra.Command, args []string) error {
			return arguments("JOB", "PORT")(command, args[:min(len(args), 2)])
		},
		ValidArgsFunction: firstOnly(s.completeJobs),
	}
	inPod := addPodFlags(s, command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return inPod(command.Context(), args[0], func(pod, _ string) []string { return append([]string{"port-forward", "--", pod}, args[1:]...) })
	}
	return command
}

// addPodFlags returns a function that finds a job's pod and runs kubectl on it through the
// gateway. kubectl has the terminal's handling and every protocol's fallback.
func addPodFlags(s *session, command *cobra.Command) func(ctx context.Context, job string, arguments func(pod, container string) []string) error {
	node := command.Flags().Uint16("node", 0, "The rank of the trainer node; by default the launcher, or else node 0")
	return func(ctx context.Context, job string, arguments func(pod, container string) []string) error {
		hub, key, err := s.job(job)
		if err != nil {
			return err
		}
		var options tail.Options
		if command.Flags().Changed("node") {
			options.Node = new(int(*node))
		}
		pod, err := options.RunningPod(ctx, hub, key)
		if err != nil {
			return err
		}
		return s.kubectl(ctx, arguments("pod/"+pod.Name, pod.Containers[0].Name))
	}
}

func (s *session) kubectl(ctx context.Context, arguments []string) error {
	config, err := s.gatewayConfig("")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "trainyard")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "kubeconfig")
	if err := clientcmd.WriteToFile(*config, file); err != nil {
		return err
	}
	kubectl := exec.CommandContext(ctx, "kubectl", append([]string{"--kubeconfig", file}, arguments...)...)
	kubectl.Stdin, kubectl.Stdout, kubectl.Stderr = s.In, s.Out, s.ErrOut
	// It must put the terminal back.
	kubectl.Cancel = func() error { return kubectl.Process.Signal(os.Interrupt) }
	err = kubectl.Run()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		return passedOn(max(exit.ExitCode(), ExitError))
	}
	return err
}
