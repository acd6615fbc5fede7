package meter

import (
	"fmt"
	"os"

	"github.com/prometheus/procfs"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const mebibyte = 1 << 20

// Usage is an amount of CPU or memory, by kind of process.
type Usage struct {
	// Hub and Workers are the controllers under test: Trainyard's or Trainer's, and Kueue.
	Hub     float64 `json:"hub"`
	Workers float64 `json:"workers"`

	APIServers float64 `json:"apiServers"`
	Etcd       float64 `json:"etcd"`
	// Other is the controller managers, whose garbage collectors watch everything.
	Other float64 `json:"other"`
	// Driver is the benchmark itself.
	Driver float64 `json:"driver"`
}

// Controllers is the usage of the controllers under test, in all clusters.
func (u Usage) Controllers() float64 { return u.Hub + u.Workers }

// PerJob returns the growth since an earlier reading, divided among jobs.
func (u Usage) PerJob(earlier Usage, jobs int) Usage {
	n := float64(jobs)
	return Usage{
		Hub: (u.Hub - earlier.Hub) / n, Workers: (u.Workers - earlier.Workers) / n,
		APIServers: (u.APIServers - earlier.APIServers) / n, Etcd: (u.Etcd - earlier.Etcd) / n,
		Other: (u.Other - earlier.Other) / n, Driver: (u.Driver - earlier.Driver) / n,
	}
}

func (u *Usage) share(component fleet.Component, onHub bool) *float64 {
	switch component {
	case fleet.Controller, fleet.Kueue:
		if onHub {
			return &u.Hub
		}
		return &u.Workers
	case fleet.APIServer:
		return &u.APIServers
	case fleet.Etcd:
		return &u.Etcd
	default:
		return &u.Other
	}
}

// Reading is the state of a fleet at one moment.
type Reading struct {
	// CPU is user and system time, in milliseconds.
	CPU Usage
	// Memory is the resident memory and Peak the sum of each process's highest, in MiB.
	Memory, Peak Usage
	Writes       Writes
}

func (r *Reading) readProcesses(f *fleet.Fleet) error {
	if err := f.Crashes(); err != nil {
		return err
	}
	for _, cluster := range f.Clusters() {
		for _, process := range cluster.Processes() {
			if process.PID() == 0 {
				// The benchmark has stopped it.
				continue
			}
			share := func(u *Usage) *float64 { return u.share(process.Component, cluster == f.Hub) }
			if err := r.addProcess(process.PID(), share); err != nil {
				return fmt.Errorf("measuring %s, which needs Linux's /proc: %w", process, err)
			}
		}
	}
	return r.addProcess(os.Getpid(), func(u *Usage) *float64 { return &u.Driver })
}

func (r *Reading) addProcess(pid int, share func(*Usage) *float64) error {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return err
	}
	stat, err := process.Stat()
	if err != nil {
		return err
	}
	status, err := process.NewStatus()
	if err != nil {
		return err
	}
	*share(&r.CPU) += stat.CPUTime() * 1000
	*share(&r.Memory) += float64(status.VmRSS) / mebibyte
	*share(&r.Peak) += float64(max(status.VmHWM, status.VmRSS)) / mebibyte
	return nil
}
