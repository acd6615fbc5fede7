package tail

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
)

// maxLine is where a line is split when several pods share the output.
const maxLine = 64 << 10

// Printer prints one job's logs.
type Printer struct {
	Hub     *remote.Cluster
	Job     client.ObjectKey
	Options Options
	// Out gets the logs, and Notes what the printer has to say itself.
	Out, Notes io.Writer

	// writing keeps the lines of different pods apart.
	writing sync.Mutex
}

// Run prints the logs that exist and, with Options.Follow, the rest until the job has finished.
func (p *Printer) Run(ctx context.Context) error {
	if p.Options.Follow {
		return p.follow(ctx)
	}
	job, err := p.Hub.Job(ctx, p.Job)
	if err != nil {
		return err
	}
	list, err := p.Hub.Pods(ctx, p.Job)
	if err != nil {
		return err
	}
	chosen := p.Options.choose(list.Pods, true)
	if err := p.Options.mistake(job, list.Pods, chosen); err != nil {
		return err
	}
	sources := p.Options.sources(chosen)
	if len(sources) == 0 {
		return p.Options.absence(job, chosen)
	}
	if !p.Options.All && p.Options.Pod == "" && initializes(chosen[0]) {
		p.note("The job has no trainer pod. This is the log of %s.", chosen[0].Name)
	}
	var errs []error
	for _, from := range sources {
		errs = append(errs, p.print(ctx, from, p.Options.LogOptions, nil))
	}
	return errors.Join(errs...)
}

func (p *Printer) note(format string, args ...any) {
	p.writing.Lock()
	defer p.writing.Unlock()
	term.Say(p.Notes, format, args...)
}

// print copies one log. stopped may be nil; see untilQuiet.
func (p *Printer) print(ctx context.Context, from source, options logsv1.LogOptions, stopped <-chan struct{}) error {
	options.Pod, options.Container = from.pod, from.container
	stream, err := p.Hub.Log(ctx, p.Job, options)
	if err != nil {
		return err
	}
	defer stream.Close()
	log := &untilQuiet{log: stream, stopped: stopped}
	if p.Options.All {
		err = p.copyLines("["+term.Clean(from.pod)+"] ", log)
	} else {
		_, err = io.Copy(p.Out, log)
	}
	if err != nil {
		return fmt.Errorf("the log of %s broke off: %w; run the command again, with --tail to skip what you have", from.pod, err)
	}
	return nil
}

// copyLines writes whole lines, each after the prefix.
func (p *Printer) copyLines(prefix string, log io.Reader) error {
	reader := bufio.NewReaderSize(log, maxLine)
	for {
		line, readErr := reader.ReadSlice('\n')
		if len(line) > 0 {
			whole := append([]byte(prefix), line...)
			if readErr != nil {
				whole = append(whole, '\n')
			}
			p.writing.Lock()
			_, err := p.Out.Write(whole)
			p.writing.Unlock()
			if err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil && !errors.Is(readErr, bufio.ErrBufferFull) {
			return readErr
		}
	}
}
