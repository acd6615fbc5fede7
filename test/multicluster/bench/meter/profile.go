package meter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/google/pprof/profile"
	"golang.org/x/sync/errgroup"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// cpuSlice is one request's share of a CPU profile. pprof wants the length in advance, which a
// burst's is not, so slices are taken until it ends and then merged.
const cpuSlice = "/profile?seconds=3"

// Profiler saves profiles of Trainyard's controllers and of the API servers.
type Profiler struct {
	Fleet *fleet.Fleet
	// Dir receives the files. If it is empty, nothing is profiled.
	Dir string
	// Name starts each file's name.
	Name string
}

// During profiles the CPU while work runs, and the controllers' heaps when it has ended.
func (p Profiler) During(ctx context.Context, phase string, work func() error) error {
	if p.Dir == "" {
		return work()
	}
	if err := os.MkdirAll(p.Dir, 0o755); err != nil {
		return err
	}
	var group errgroup.Group
	var done atomic.Bool
	for _, cluster := range p.Fleet.Clusters() {
		file := func(kind string) string {
			return filepath.Join(p.Dir, fmt.Sprintf("%s-%s-%s-%s.pprof", p.Name, phase, cluster.Name, kind))
		}
		group.Go(func() error {
			return saveCPU(ctx, cluster, cluster.Config.Host+"/debug/pprof", file("apiserver-cpu"), &done)
		})
		if controller := cluster.Controller(); controller != nil && controller.PprofURL != "" {
			group.Go(func() error {
				if err := saveCPU(ctx, cluster, controller.PprofURL, file("cpu"), &done); err != nil {
					return err
				}
				heap, err := get(ctx, cluster, controller.PprofURL+"/heap?gc=1")
				if err != nil {
					return err
				}
				return os.WriteFile(file("heap"), heap, 0o644)
			})
		}
	}
	err := work()
	done.Store(true)
	return errors.Join(err, group.Wait())
}

func saveCPU(ctx context.Context, cluster *fleet.Cluster, pprofURL, file string, done *atomic.Bool) error {
	var parts []*profile.Profile
	for len(parts) == 0 || !done.Load() {
		data, err := get(ctx, cluster, pprofURL+cpuSlice)
		if err != nil {
			return err
		}
		part, err := profile.ParseData(data)
		if err != nil {
			return err
		}
		parts = append(parts, part)
	}
	whole, err := profile.Merge(parts)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	if err := whole.Write(&data); err != nil {
		return err
	}
	return os.WriteFile(file, data.Bytes(), 0o644)
}
