package meter

import (
	"fmt"
	"runtime"

	"github.com/prometheus/procfs"
)

// Machine is the hardware that a benchmark runs on.
type Machine struct {
	Cores     int
	MemoryGiB float64
	Model     string
}

// ThisMachine describes the local machine.
func ThisMachine() (Machine, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return Machine{}, fmt.Errorf("the benchmark needs Linux's /proc: %w", err)
	}
	memory, err := proc.Meminfo()
	if err != nil {
		return Machine{}, err
	}
	machine := Machine{Cores: runtime.NumCPU(), MemoryGiB: float64(*memory.MemTotalBytes) / (1 << 30), Model: runtime.GOARCH}
	// Some architectures name no model.
	if cpus, err := proc.CPUInfo(); err == nil && len(cpus) > 0 && cpus[0].ModelName != "" {
		machine.Model = cpus[0].ModelName
	}
	return machine, nil
}

func (m Machine) String() string {
	return fmt.Sprintf("%d cores (%s), %.0f GiB", m.Cores, m.Model, m.MemoryGiB)
}
