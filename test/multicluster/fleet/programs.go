package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// fetchPrograms gets everything before anything starts, so that no wait for a process includes
// a build.
func (f *Fleet) fetchPrograms(ctx context.Context) error {
	needed := []string{string(Etcd), string(APIServer), string(ControllerManager)}
	switch f.options.Operator {
	case Trainyard:
		needed = append([]string{string(hubRole), string(workerRole), string(tools.Helm)}, needed...)
	case UpstreamTrainer:
		needed = append(needed, string(tools.Trainer))
	}
	for _, component := range []Component{Scheduler, JobSet, KWOK} {
		if f.options.runs(component) {
			needed = append(needed, string(component))
		}
	}
	if f.options.Kueue != KueueOff {
		needed = append(needed, string(Kueue))
	}
	for _, name := range needed {
		if _, err := f.program(ctx, name); err != nil {
			return err
		}
	}

	kubectl, err := f.program(ctx, string(tools.Kubectl))
	if err != nil {
		return err
	}
	if err := f.workspace.linkProgram(kubectl, string(tools.Kubectl)); err != nil {
		return err
	}
	return f.workspace.linkProgram(filepath.Join(f.root, "bin", "kubectl-trainyard"), "kubectl-trainyard")
}

// program returns the path of one of Trainyard's programs or of a pinned tool.
func (f *Fleet) program(ctx context.Context, name string) (string, error) {
	if path, ok := f.options.Programs[name]; ok {
		return filepath.Abs(path)
	}
	if name != string(hubRole) && name != string(workerRole) {
		return tools.Path(ctx, tools.Tool(name))
	}
	path := filepath.Join(f.root, "bin", name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: run `make build` first", err)
	}
	return path, nil
}

func (c *Cluster) program(ctx context.Context, name string) (string, error) {
	if c.release != "" && name == string(c.role) {
		return filepath.Join(c.release, "bin", name), nil
	}
	return c.fleet.program(ctx, name)
}
