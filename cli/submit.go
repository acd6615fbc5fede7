package cli

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/cli/internal/submit"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

func newSubmit(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "submit FOLDER [flags] -- COMMAND...",
		Short: "Run a command in a copy of a folder, as a job or a sweep",
		Long: `Run a command in a writable copy of a folder, under torchrun on a torch runtime.

The copy is frozen now, and leaves out .git, .env and what .gitignore names. It may have 4 MB when compressed.
In the command, $(NAME) stands for a variable from --env or --sweep.`,
		Example: `  kubectl trainyard submit . --nodes 2 --gpus 4 --follow -- python train.py --lr 3e-4
  kubectl trainyard submit . --sweep LR=1e-3,3e-4 --sweep SEED=1,2,3 -- python train.py --lr '$(LR)'`,
		Args: func(command *cobra.Command, args []string) error {
			if dash := command.ArgsLenAtDash(); dash != 1 || len(args) < 2 {
				return errors.New("give a folder, and then the command after two dashes, as in: submit . -- python train.py")
			}
			return nil
		},
	}
	launch := addLaunchFlags(s, command)
	runtimeName := command.Flags().String("runtime", "", "The runtime; by default torch-distributed, or the only one")
	excluded := command.Flags().StringArray("exclude", nil, "Also leave out what this `pattern` of .gitignore's matches; may be repeated")
	torchrun := command.Flags().Bool("torchrun", true, "Start the command under torchrun; turn this off for a script that calls a launcher")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if err := launch.check(); err != nil {
			return err
		}
		folder, err := submit.Pack(args[0], *excluded)
		if err != nil {
			return err
		}
		hub, err := s.hub()
		if err != nil {
			return err
		}
		namespace, err := s.namespace()
		if err != nil {
			return err
		}
		runtime, kind, err := submit.Runtime(ctx, hub, namespace, *runtimeName)
		if err != nil {
			return err
		}
		job, err := submit.New(runtime, kind, folder, submit.Command{Words: args[1:], Torchrun: *torchrun, Variables: launch.variables})
		if err != nil {
			return err
		}
		for _, note := range folder.Notes[:min(len(folder.Notes), 10)] {
			term.Say(s.ErrOut, "%s", note)
		}
		term.Say(s.ErrOut, "Packed %s into %d kB.", text.Count(folder.Files, "file"), (folder.Bytes+999)/1000)
		// Pack has made the same call.
		path, _ := filepath.Abs(args[0])
		job.Namespace, job.Name = namespace, submit.NameAfter(filepath.Base(path))
		return launch.run(ctx, hub, job, folder.Parts)
	}
	return command
}

func newRerun(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:               "rerun JOB",
		Short:             "Submit a job again under a new name, with changes",
		Long:              "Submit a new job with the spec and the folder of an earlier one, which with an archive may be gone.",
		Example:           "  kubectl trainyard rerun llama-sft --env LR=1e-4",
		Args:              arguments("JOB"),
		ValidArgsFunction: firstOnly(s.completeJobs),
	}
	launch := addLaunchFlags(s, command)
	var id string
	addID(command, &id)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if err := launch.check(); err != nil {
			return err
		}
		hub, key, err := s.job(args[0])
		if err != nil {
			return err
		}
		earlier, _, err := hub.JobOrRecord(ctx, key, id)
		if err != nil {
			return err
		}
		job, parts, err := submit.Rerun(ctx, hub, earlier)
		if err != nil {
			return err
		}
		return launch.run(ctx, hub, job, parts)
	}
	return command
}
