package fleet

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// role is also the name of Trainyard's program and chart for such a cluster.
type role string

const (
	hubRole    role = "hub"
	workerRole role = "worker"
)

// Cluster is a hub or a worker. Its clients act as an administrator, and no cut affects them.
type Cluster struct {
	// Name is the cluster's name in the fleet, and that of its WorkerCluster.
	Name string
	// Client reads live, and knows Trainyard's, JobSet's and Kueue's types.
	Client client.WithWatch
	// Config is what Client was made from. Its CAData signs every server in the fleet.
	Config *rest.Config
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	// APIProxy sits between a hub's controller and its own API server, with Options.ProxyHubAPI.
	APIProxy *Proxy

	fleet *Fleet
	// host, if set, is the cluster whose control plane this one shares.
	host      *Cluster
	besideHub bool
	role      role
	options   ClusterOptions
	dir       string
	// release is Options.Release until the cluster is upgraded.
	release           string
	apiPort, etcdPort port
	kubeletPort       port
	logServer         *http.Server
	services          []net.Listener

	mu        sync.Mutex
	processes map[Component]*Process
	links     map[string]*Proxy // On a hub, by the worker's name.
}

func (f *Fleet) newCluster(name string, role role) (*Cluster, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := validateName(name, names(f.clusters)); err != nil {
		return nil, err
	}
	c := &Cluster{
		Name:       name,
		Kubeconfig: f.workspace.path(name + kubeconfigSuffix),
		fleet:      f,
		role:       role,
		release:    f.options.Release,
		options:    f.options.Clusters[name],
		dir:        f.workspace.path(stateDir, name),
		processes:  map[Component]*Process{},
		links:      map[string]*Proxy{},
	}
	f.clusters = append(f.clusters, c)
	return c, errors.Join(
		f.ports.take(&c.apiPort, &c.kubeletPort),
		f.ca.issueInto(c.certDir(), name, x509.ExtKeyUsageServerAuth, c.operatorName()+"."+SystemNamespace+".svc"),
	)
}

// Process returns one of the cluster's components, or nil if it has no such component.
func (c *Cluster) Process(component Component) *Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.host != nil && slices.Contains([]Component{Etcd, APIServer, ControllerManager}, component) {
		return c.host.Process(component)
	}
	return c.processes[component]
}

// Controller returns the cluster's TrainJob controller.
func (c *Cluster) Controller() *Process { return c.Process(Controller) }

// Processes returns all of the cluster's components, sorted by name.
func (c *Cluster) Processes() []*Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	var processes []*Process
	for _, component := range slices.Sorted(maps.Keys(c.processes)) {
		processes = append(processes, c.processes[component])
	}
	return processes
}

// start brings the cluster up with everything that the fleet's options ask for.
func (c *Cluster) start(ctx context.Context) error {
	var installs []steps.Step
	switch c.fleet.options.Operator {
	case Trainyard:
		installs = append(installs, func(ctx context.Context) error { return c.installChart(ctx, nil) })
	case UpstreamTrainer:
		installs = append(installs, c.installTrainer)
	}
	if c.role == workerRole {
		installs = append(installs, c.installWorkerParts)
	}
	if c.fleet.options.kueueOn(c.role) {
		installs = append(installs, c.installKueue)
	}
	return c.startWith(ctx, installs...)
}

// startWith runs the installs, which apply manifests and define processes, before it starts any
// controller. That way the garbage collector and Kueue know every CRD from the start.
func (c *Cluster) startWith(ctx context.Context, installs ...steps.Step) error {
	c.fleet.report("%s: starting etcd and the API server", c.Name)
	if err := c.startAPIServer(ctx); err != nil {
		return err
	}
	c.fleet.report("%s: installing", c.Name)
	if err := steps.Together(ctx, append(installs, c.defineControllerManager)...); err != nil {
		return err
	}
	c.fleet.report("%s: starting controllers", c.Name)
	if err := c.startProcesses(ctx); err != nil {
		return err
	}
	if err := c.furnish(ctx); err != nil {
		return err
	}
	c.fleet.report("%s: ready", c.Name)
	return nil
}

// startProcesses starts a standby last, so that the controller leads.
func (c *Cluster) startProcesses(ctx context.Context) error {
	standby := c.Process(Standby)
	err := steps.Each(ctx, slices.DeleteFunc(c.Processes(), func(p *Process) bool { return p == standby }), func(p *Process, ctx context.Context) error { return p.Start(ctx) })
	if err == nil && standby != nil {
		err = standby.Start(ctx)
	}
	return err
}

// startAddition starts a component that was installed into a running cluster. It restarts the
// controller manager, whose garbage collector would take 30 seconds to notice new CRDs.
func (c *Cluster) startAddition(ctx context.Context, component Component) error {
	if err := c.Process(ControllerManager).Restart(ctx); err != nil {
		return err
	}
	if err := c.Process(component).Start(ctx); err != nil {
		return err
	}
	if standby := c.Process(Standby); standby != nil {
		if err := standby.Start(ctx); err != nil {
			return err
		}
	}
	return c.furnish(ctx)
}

func (c *Cluster) installWorkerParts(ctx context.Context) error {
	return steps.Together(ctx, c.installJobSet, c.installNodes, c.defineScheduler)
}

func (c *Cluster) stop() {
	for _, process := range c.Processes() {
		process.Stop()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, link := range c.links {
		link.close()
	}
	for _, service := range c.services {
		_ = service.Close()
	}
	if c.logServer != nil {
		_ = c.logServer.Close()
	}
	if c.APIProxy != nil {
		c.APIProxy.close()
	}
}

// define adds a process to the cluster without starting it, and stops the one it replaces.
func (c *Cluster) define(ctx context.Context, program string, p *Process) (err error) {
	if p.program, err = c.program(ctx, program); err != nil {
		return err
	}
	p.cluster = c.Name
	p.LogPath = c.logPath(string(p.Component))
	flagsOf := p.Component
	if flagsOf == Standby {
		flagsOf = Controller
	}
	p.args = slices.Concat(p.args, c.options.Flags[flagsOf])
	// Keeps the user's own configuration files out of the fleet.
	p.env = append(p.env, "HOME="+c.dir, "KUBECONFIG=")
	p.env = append(p.env, c.options.Env[flagsOf]...)
	if p.Component != Controller && p.Component != Standby && p.Component != Kueue {
		// Trades memory for CPU, except in the controllers that the benchmark measures.
		p.env = append(p.env, "GOGC=200")
	}
	if replaced := c.Process(p.Component); replaced != nil {
		replaced.Stop()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes[p.Component] = p
	return nil
}

func (c *Cluster) path(elements ...string) string {
	return filepath.Join(c.dir, filepath.Join(elements...))
}

func (c *Cluster) logPath(name string) string {
	return c.fleet.workspace.path(logDir, fmt.Sprintf("%s-%s.log", c.Name, name))
}

// certDir holds the certificate that all of the cluster's servers present. Its place is where
// controller-runtime looks, under $TMPDIR, in a program with no setting for it.
func (c *Cluster) certDir() string { return c.path("k8s-webhook-server", "serving-certs") }

// CAFile returns the path of the CA that signs every server in the fleet.
func (c *Cluster) CAFile() string { return filepath.Join(c.certDir(), caFile) }

// writeFile writes to the cluster's directory and returns the path.
func (c *Cluster) writeFile(name string, data []byte) (string, error) {
	return c.path(name), os.WriteFile(c.path(name), data, 0o600)
}

func writeYAML[T any](c *Cluster, name string, value T) (string, error) {
	data, err := yaml.Marshal(value)
	if err != nil {
		return "", err
	}
	return c.writeFile(name, data)
}
