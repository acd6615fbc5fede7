// Package fleet runs a hub and its workers as local processes, for the demo, the suites and the
// benchmark.
//
// Each cluster is a real etcd, API server and controller manager. Workers add the scheduler, the
// JobSet controller and KWOK, which simulates nodes: no container runs. Everything listens on
// loopback, and on Linux every process dies with the one that called Up.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// Fleet is a set of running clusters. Its methods may be called concurrently.
type Fleet struct {
	// Hub is the first hub.
	Hub *Cluster
	// Archive is nil without Options.Archive.
	Archive *Archive

	options   Options
	root      string
	workspace *workspace
	ports     portPool
	ca        *authority
	proxyCA   *authority // Signs only the API servers' front-proxy certificate.
	started   time.Time

	mu       sync.Mutex
	clusters []*Cluster
}

// Up starts a fleet and returns once jobs can run in the namespace default. The context bounds
// only the start; call Down to stop the fleet. Trainyard's programs come from `make build`.
func Up(ctx context.Context, options Options) (*Fleet, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	f := &Fleet{options: options.withDefaults(), started: time.Now()}
	var err error
	if f.root, err = tools.Root(); err != nil {
		return nil, err
	}
	if f.workspace, err = openWorkspace(options.Dir); err != nil {
		return nil, err
	}
	if err := f.start(ctx); err != nil {
		return nil, errors.Join(err, f.Down())
	}
	return f, nil
}

func (f *Fleet) start(ctx context.Context) (err error) {
	if err := f.fetchPrograms(ctx); err != nil {
		return err
	}
	if f.ca, err = newAuthority("fleet"); err != nil {
		return err
	}
	if f.proxyCA, err = newAuthority("fleet front proxy"); err != nil {
		return err
	}
	if f.options.Archive {
		if f.Archive, err = NewArchive(ctx, f.workspace.path(stateDir, "_archive"), loopback); err != nil {
			return err
		}
	}
	if f.Hub, err = f.newCluster(HubName, hubRole); err != nil {
		return err
	}
	for _, name := range f.options.Workers {
		if _, err := f.newCluster(name, workerRole); err != nil {
			return err
		}
	}
	if err := steps.Each(ctx, f.Clusters(), (*Cluster).start); err != nil {
		return err
	}
	if f.options.BesideHub {
		if err := f.addBesideHub(ctx); err != nil {
			return err
		}
	}
	if f.Archive != nil {
		if err := f.startArchive(ctx); err != nil {
			return err
		}
	}
	if f.options.Kueue == MultiKueue {
		if err := f.Hub.connectMultiKueue(ctx, f.Workers()); err != nil {
			return err
		}
	}
	if f.options.Operator == Trainyard {
		return f.Hub.registerAll(ctx, f.Workers())
	}
	return nil
}

// Down kills every process and removes the clusters' state. The logs stay.
func (f *Fleet) Down() error {
	var group sync.WaitGroup
	for _, cluster := range f.Clusters() {
		group.Go(cluster.stop)
	}
	group.Wait()
	if f.Archive != nil {
		f.Archive.Close()
	}
	f.ports.release()
	return f.workspace.close()
}

// Dir returns the absolute path of the fleet's directory.
func (f *Fleet) Dir() string { return f.workspace.dir }

// Clusters returns every cluster, in the order they were added.
func (f *Fleet) Clusters() []*Cluster {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.clusters)
}

// Workers returns the worker clusters, in the order they were added.
func (f *Fleet) Workers() []*Cluster {
	return slices.DeleteFunc(f.Clusters(), func(c *Cluster) bool { return c.role != workerRole })
}

// Cluster returns the cluster of that name, or nil.
func (f *Fleet) Cluster(name string) *Cluster {
	cluster, _ := f.Find(name)
	return cluster
}

// Find returns the cluster of that name, or an error that lists the names there are.
func (f *Fleet) Find(name string) (*Cluster, error) {
	clusters := f.Clusters()
	for _, cluster := range clusters {
		if cluster.Name == name {
			return cluster, nil
		}
	}
	return nil, fmt.Errorf("no cluster is named %q: choose one of %s", name, strings.Join(names(clusters), ", "))
}

// AddHub starts another hub and registers the fleet's first workers with it.
func (f *Fleet) AddHub(ctx context.Context, name string) (*Cluster, error) {
	hub, err := f.AddEmptyHub(ctx, name)
	if err != nil {
		return nil, err
	}
	return hub, hub.registerAll(ctx, f.Workers()[:len(f.options.Workers)])
}

// AddEmptyHub starts another hub, which knows no worker.
func (f *Fleet) AddEmptyHub(ctx context.Context, name string) (*Cluster, error) {
	hub, err := f.newCluster(name, hubRole)
	if err != nil {
		return nil, err
	}
	return hub, hub.start(ctx)
}

// AddWorker starts another worker, which no hub knows until Cluster.Register.
func (f *Fleet) AddWorker(ctx context.Context, name string) (*Cluster, error) {
	worker, err := f.newCluster(name, workerRole)
	if err != nil {
		return nil, err
	}
	return worker, worker.start(ctx)
}

// AddBareWorker starts a worker that a hub can sign in to, but that lacks Trainyard's CRDs and
// controller until Cluster.InstallTrainyard. No hub knows it until Cluster.Register.
func (f *Fleet) AddBareWorker(ctx context.Context, name string) (*Cluster, error) {
	worker, err := f.newCluster(name, workerRole)
	if err != nil {
		return nil, err
	}
	return worker, worker.startWith(ctx, worker.installChartAccess, worker.installWorkerParts)
}

// Crashes reports each process that has exited without being stopped, with the end of its log.
// Nothing restarts such a process, so suites should check this.
func (f *Fleet) Crashes() error {
	var crashes []error
	for _, cluster := range f.Clusters() {
		for _, process := range cluster.Processes() {
			crashes = append(crashes, process.crash())
		}
	}
	return errors.Join(crashes...)
}

func (f *Fleet) report(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, _ = fmt.Fprintf(f.options.Progress, "%5.1fs  %s\n", time.Since(f.started).Seconds(), fmt.Sprintf(format, args...))
}

func names(clusters []*Cluster) []string {
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
	}
	return names
}
