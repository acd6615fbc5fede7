package fleet

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// Component names one of a cluster's processes.
type Component string

// The components of a cluster.
const (
	Etcd              Component = "etcd"
	APIServer         Component = "kube-apiserver"
	ControllerManager Component = "kube-controller-manager"
	Scheduler         Component = "kube-scheduler"
	KWOK              Component = "kwok"
	JobSet            Component = "jobset"
	Kueue             Component = "kueue"
	// Controller is the cluster's TrainJob controller: bin/hub, bin/worker or Trainer's.
	Controller Component = "controller"
	// Standby is a hub's second replica, with Options.Standby.
	Standby Component = "standby"
)

const logTailLines = 15

// Process is a component of a cluster that can be killed and started again, on the same ports.
type Process struct {
	// Component says which process this is.
	Component Component
	// LogPath holds the output of all its runs.
	LogPath string
	// HealthURL is the base of /healthz and /readyz. Only Trainyard's controllers have it.
	HealthURL string
	// MetricsURL serves Prometheus metrics. Only Trainyard's controllers have it.
	MetricsURL string
	// PprofURL ends in /debug/pprof. Only Trainyard's controllers have it.
	PprofURL string
	// ProgressURL is the base of the progress protocol. Only Trainyard's worker has it.
	ProgressURL string

	cluster string
	program string
	args    []string
	env     []string
	prepare steps.Step // Optional; runs before each start.
	ready   steps.Step // Optional; polled after each start.

	mu  sync.Mutex
	run *run // Nil while stopped on purpose.
}

// run is one life of a Process.
type run struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func (r *run) alive() bool {
	select {
	case <-r.exited:
		return false
	default:
		return true
	}
}

// String names the process and its cluster.
func (p *Process) String() string { return fmt.Sprintf("%s's %s", p.cluster, p.Component) }

// Start starts the process unless it is running, and waits until it is ready. The flags override
// its usual ones for this run only.
func (p *Process) Start(ctx context.Context, flags ...string) error {
	if err := p.launch(ctx, flags); err != nil {
		return fmt.Errorf("starting %s: %w", p, err)
	}
	return poll.Until(ctx, fmt.Sprintf("waiting for %s (log: %s)", p, p.LogPath), func(ctx context.Context) error {
		if err := p.crash(); err != nil {
			return steps.Final(err)
		}
		if p.PID() == 0 {
			return steps.Final(fmt.Errorf("%s was stopped before it was ready", p))
		}
		if p.ready == nil {
			return nil
		}
		return p.ready(ctx)
	})
}

// Stop kills the process with SIGKILL, as a crash would, and waits until it is gone. It may be
// called from a Hook.
func (p *Process) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == nil {
		return
	}
	_ = p.run.cmd.Process.Kill() // Fails only if it has exited already.
	<-p.run.exited
	p.run = nil
}

// Restart is Stop, then Start.
func (p *Process) Restart(ctx context.Context, flags ...string) error {
	p.Stop()
	return p.Start(ctx, flags...)
}

// PID returns the process id, or 0 if the process is not running.
func (p *Process) PID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == nil || !p.run.alive() {
		return 0
	}
	return p.run.cmd.Process.Pid
}

func (p *Process) launch(ctx context.Context, flags []string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run != nil && p.run.alive() {
		return nil
	}
	if p.prepare != nil {
		if err := p.prepare(ctx); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(p.LogPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(p.program, slices.Concat(p.args, flags)...)
	cmd.Env = append(os.Environ(), p.env...)
	cmd.Stdout, cmd.Stderr = log, log
	if _, err := fmt.Fprintf(log, "+ %s\n", cmd); err != nil {
		return err
	}
	exited, err := spawn(cmd)
	if err != nil {
		return err
	}
	p.run = &run{cmd: cmd, exited: exited}
	return nil
}

func (p *Process) crash() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == nil || p.run.alive() {
		return nil
	}
	return fmt.Errorf("%s ended by itself (%s); %s ends:\n%s", p, p.run.cmd.ProcessState, p.LogPath, p.logTail())
}

// hasLogged checks that the latest run, which starts at its command line, has written a text.
func (p *Process) hasLogged(text string) steps.Step {
	return func(context.Context) error {
		log, err := os.ReadFile(p.LogPath)
		if err == nil && strings.LastIndex(string(log), text) < strings.LastIndex(string(log), "+ "+p.program) {
			return fmt.Errorf("it has not logged %q", text)
		}
		return err
	}
}

func (p *Process) logTail() string {
	log, err := os.ReadFile(p.LogPath)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
}
