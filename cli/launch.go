package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/board"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/submit"
	"github.com/trainyard-dev/trainyard/cli/internal/tail"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// launch is what submit and rerun do once they have a job.
type launch struct {
	*session
	*jobFlags
	name   string
	follow bool
	dryRun func() bool
	format output
	sweep  submit.Sweep
}

func addLaunchFlags(s *session, command *cobra.Command) *launch {
	l := &launch{session: s, jobFlags: addJobFlags(command), format: addOutput(command, formatName)}
	l.StringVar(&l.name, "name", "", "The name of the job or the sweep; by default a new one")
	l.BoolVarP(&l.follow, "follow", "f", false, "Show why it waits and then its logs, or a sweep's metrics, and exit with the result")
	l.dryRun = addDryRun(command, "Only say where it would run now; with -o, only print the manifests")
	return l
}

func (l *launch) check() (err error) {
	if l.sweep, err = submit.ParseSweep(l.sweeps); err != nil {
		return usageError{err}
	}
	for _, variable := range l.sweep[0] {
		l.variables = append(l.variables, variable.Name)
	}
	if l.Changed("gpu-resource") && !l.Changed("gpus") {
		return usagef("--gpu-resource needs --gpus")
	}
	if l.name != "" {
		l.name, err = objectName("trainjob", l.name)
	}
	return err
}

func (l *launch) run(ctx context.Context, hub *remote.Cluster, like *trainerv1.TrainJob, parts []*corev1.ConfigMap) error {
	like.Name = cmp.Or(l.name, like.Name)
	if err := l.apply(ctx, hub, like); err != nil {
		return err
	}
	jobs, printer := l.sweep.Jobs(like), l.format.printer(hub.Scheme())
	var objects []client.Object
	for _, part := range parts {
		part.Namespace, objects = like.Namespace, append(objects, part)
	}
	show := func(job *trainerv1.TrainJob) error {
		if l.format.structured() {
			return printer.PrintObj(job, l.Out)
		} else if l.format.value == formatName {
			_, err := fmt.Fprintln(l.Out, "trainjob."+trainerv1.GroupVersion.Group+"/"+job.Name)
			return err
		}
		term.Say(l.ErrOut, "Submitted job %s.", job.Name)
		return nil
	}
	switch {
	case l.dryRun() && l.format.structured():
		for _, job := range jobs {
			objects = append(objects, job)
		}
		for _, object := range objects {
			if err := printer.PrintObj(object, l.Out); err != nil {
				return err
			}
		}
		return nil
	case l.dryRun():
		return l.predict(ctx, hub, jobs)
	}
	if err := submit.Send(ctx, hub, parts, jobs, show); err != nil {
		return err
	}
	sweep := jobs[0].Labels[api.LabelSweep]
	next := "logs -f " + like.Name
	if sweep != "" {
		next = "watch --sweep " + sweep
	}
	var err error
	if l.follow && sweep != "" {
		var names []string
		for _, job := range jobs {
			names = append(names, job.Name)
		}
		err = board.Watch(ctx, hub, like.Namespace, names, board.Comparison(l.Out, ""))
	} else if l.follow {
		err = l.followJob(ctx, hub, client.ObjectKeyFromObject(like))
	}
	if !l.follow || ctx.Err() != nil {
		term.Say(l.ErrOut, "It goes on by itself. Follow it with: kubectl trainyard %s -n %s", next, like.Namespace)
	}
	return err
}

// followJob ends with the job's result, even if its log could not be read to the end.
func (l *launch) followJob(ctx context.Context, hub *remote.Cluster, key client.ObjectKey) error {
	if err := (&tail.Printer{Hub: hub, Job: key, Options: tail.Options{LogOptions: logsv1.LogOptions{Follow: true}}, Out: l.Out, Notes: l.ErrOut}).Run(ctx); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		term.Say(l.ErrOut, "The log is not whole: %v", err)
	}
	var failure *trainerv1.PodFailure
	err := board.Watch(ctx, hub, key.Namespace, []string{key.Name}, board.Objects(func(job *trainerv1.TrainJob) error {
		failure = job.Status.LastFailure
		return nil
	}))
	if err == nil {
		term.Say(l.ErrOut, "Job %s is Complete.", key.Name)
	} else if errors.Is(err, board.ErrFailed) && failure != nil && failure.Rank > 0 && failure.Output != "" {
		// The log that was followed is that of rank 0.
		term.Say(l.ErrOut, "The last output of rank %d, which failed first:", failure.Rank)
		for line := range strings.Lines(failure.Output) {
			term.Say(l.ErrOut, "| %s", strings.TrimRight(line, "\n"))
		}
	}
	return err
}

func (l *launch) predict(ctx context.Context, hub *remote.Cluster, jobs []*trainerv1.TrainJob) error {
	if err := submit.Check(ctx, hub, jobs); err != nil {
		return err
	}
	placement, err := hub.Placement(ctx, jobs[0], len(jobs))
	if err != nil {
		return fmt.Errorf("the job is valid, but the hub cannot say where it would run: %w", err)
	}
	counts := map[string]int{}
	for _, cluster := range placement.Clusters {
		counts[cluster]++
	}
	for _, cluster := range slices.Sorted(maps.Keys(counts)) {
		term.Say(l.Out, "%s would go to %s now.", text.Count(counts[cluster], "job"), cluster)
	}
	if waiting := len(jobs) - len(placement.Clusters); waiting > 0 {
		term.Say(l.Out, "%s would wait: %s.", text.Count(waiting, "job"), placement.Why)
	}
	if placement.RoomHeldOn != "" {
		term.Say(l.Out, "But room on %s is held for a job in the queue, which may go first.", placement.RoomHeldOn)
	}
	term.Say(l.ErrOut, "This was a dry run, and nothing was submitted.")
	return nil
}
