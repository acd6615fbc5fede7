package fleet

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trainyard-dev/trainyard/api"
)

// Names that every fleet uses.
const (
	// HubName is the name of the first hub.
	HubName = "hub"
	// LocalName is the hub's own cluster as a worker.
	LocalName = "local"
	// SystemNamespace is where the charts are installed.
	SystemNamespace = api.DefaultNamespace
	// RuntimeName is the ClusterTrainingRuntime on each hub.
	RuntimeName = "torch-distributed"
	// QueueName is the ClusterQueue, and the LocalQueue in each namespace, where Kueue runs.
	QueueName = "queue"
	// ReserveAfter is the hub's placement.reserveAfter.
	ReserveAfter = "5s"
	// GPU is the extended resource of the simulated nodes.
	GPU corev1.ResourceName = "nvidia.com/gpu"
)

// KueueMode says which clusters run Kueue.
type KueueMode string

// The arrangements of Kueue.
const (
	KueueOff     KueueMode = ""
	KueueWorkers KueueMode = "workers"
	KueueHub     KueueMode = "hub"
	KueueBoth    KueueMode = "both"
	// MultiKueue is KueueBoth, with the hub's queue dispatching through MultiKueue.
	MultiKueue KueueMode = "multikueue"
)

// Operator says what serves TrainJobs.
type Operator int

const (
	// Trainyard runs bin/hub and bin/worker, installed from the charts.
	Trainyard Operator = iota
	// UpstreamTrainer runs Kubeflow Trainer's controller in every cluster, for comparison.
	UpstreamTrainer
	// NoOperator leaves the clusters without TrainJobs.
	NoOperator
)

// Options describes a fleet. The zero value is a hub and the workers east and west.
type Options struct {
	// Dir holds kubeconfigs, state and logs. The default is a new temporary directory.
	Dir string
	// Workers names the worker clusters. Nil means east and west; an empty slice means none.
	Workers []string
	// Tunnel names the workers that dial the first hub.
	Tunnel []string
	// BesideHub makes the first hub's own cluster a last worker, named LocalName.
	BesideHub bool
	// Standby gives each hub a second replica.
	Standby bool
	// Nodes is the number of nodes in each worker. The default is 2.
	Nodes int
	// NodeCapacity overrides entries of a node's 32 CPUs, 256Gi, 4 GPUs and 250 pods.
	NodeCapacity corev1.ResourceList
	// Operator chooses what serves TrainJobs.
	Operator Operator
	// Kueue chooses where Kueue runs.
	Kueue KueueMode
	// KueueForChildren also enables Kueue's Job and JobSet integrations on workers, as its
	// shipped configuration does.
	KueueForChildren bool
	// PeerLimit holds for Kueue and UpstreamTrainer. The default is 1,000 requests a second.
	PeerLimit RequestLimit
	// Without leaves out any of JobSet, Scheduler and KWOK. The JobSet CRD and the nodes stay.
	Without []Component
	// DirectLinks connects hubs straight to the workers' API servers, so Link returns nil.
	DirectLinks bool
	// ProxyHubAPI puts a Proxy between each hub controller and its own API server.
	ProxyHubAPI bool
	// Archive starts an S3 server, for the logs and history of the first hub and its first workers.
	Archive bool
	// Audit makes each API server log its requests, for Cluster.AuditEvents.
	Audit bool
	// Clusters holds the settings of single clusters, also of those added later, by name.
	Clusters map[string]ClusterOptions
	// Programs replaces programs, by file name ("hub", "worker", "kueue"), with other builds.
	Programs map[string]string
	// Release is a built checkout of another version. Each cluster has its chart and controller until Upgrade.
	Release string
	// Progress receives a line for each step of starting. Nil discards them.
	Progress io.Writer
}

// RequestLimit bounds the calls that a controller makes to its own API server.
type RequestLimit struct {
	QPS   float32
	Burst int32
}

// ClusterOptions holds the settings of one cluster.
type ClusterOptions struct {
	// Flags are appended to a component's command line, so they override the fleet's.
	Flags map[Component][]string
	// Env is added to a component's environment.
	Env map[Component][]string
	// Values are chart values, each as for `helm --set`.
	Values []string
	// Nodes overrides Options.Nodes.
	Nodes int
	// NodeCapacity overrides entries of Options.NodeCapacity.
	NodeCapacity corev1.ResourceList
}

// Validate reports the first option that cannot work.
func (o Options) Validate() error {
	if !slices.Contains([]KueueMode{KueueOff, KueueWorkers, KueueHub, KueueBoth, MultiKueue}, o.Kueue) {
		return fmt.Errorf("unknown Kueue mode %q: choose workers, hub, both or multikueue", o.Kueue)
	}
	if o.Nodes < 0 {
		return fmt.Errorf("a worker cannot have %d nodes: give 1 or more", o.Nodes)
	}
	for _, component := range o.Without {
		if component != JobSet && component != Scheduler && component != KWOK {
			return fmt.Errorf("a fleet cannot run without %s: only %s, %s and %s are optional", component, JobSet, Scheduler, KWOK)
		}
	}
	for _, name := range o.Tunnel {
		if workers := o.withDefaults().Workers; !slices.Contains(workers, name) {
			return fmt.Errorf("no worker is named %q: choose one of %s", name, strings.Join(workers, ", "))
		}
	}
	taken := []string{HubName, LocalName}
	for _, name := range o.Workers {
		if err := validateName(name, taken); err != nil {
			return err
		}
		taken = append(taken, name)
	}
	return nil
}

func validateName(name string, taken []string) error {
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return fmt.Errorf("%q cannot name a cluster: %s", name, strings.Join(problems, "; "))
	}
	if slices.Contains(taken, name) {
		return fmt.Errorf("the fleet already has a cluster named %q: choose another name", name)
	}
	return nil
}

func (o Options) withDefaults() Options {
	if o.Workers == nil {
		o.Workers = []string{"east", "west"}
	}
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	o.Nodes = cmp.Or(o.Nodes, 2)
	o.PeerLimit = cmp.Or(o.PeerLimit, RequestLimit{QPS: 1000, Burst: 1000})
	return o
}

func (o Options) runs(component Component) bool {
	return !slices.Contains(o.Without, component)
}

func (o Options) kueueOn(role role) bool {
	switch o.Kueue {
	case KueueOff:
		return false
	case KueueWorkers:
		return role == workerRole
	case KueueHub:
		return role == hubRole
	default:
		return true
	}
}

func defaultNodeCapacity() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("32"),
		corev1.ResourceMemory: resource.MustParse("256Gi"),
		corev1.ResourcePods:   resource.MustParse("250"),
		GPU:                   resource.MustParse("4"),
	}
}
