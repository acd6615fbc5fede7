package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

const (
	logsFlag     = "--logs-bind-address"
	progressFlag = "--progress-bind-address"
)

// controller is how one installation runs bin/hub or bin/worker.
type controller struct {
	chartArgs                                       []string
	webhook, health, metrics, pprof, progress, logs port
	servesLogs, servesProgress                      bool
	logsAPI                                         manifest // The APIService, if one is registered.
}

func (c *Cluster) newController(ctx context.Context, chart []manifest) (*controller, error) {
	program, err := c.program(ctx, string(c.role))
	if err != nil {
		return nil, err
	}
	args, err := chartArgs(chart)
	if err != nil {
		return nil, err
	}
	help, err := exec.CommandContext(ctx, program, "--help").CombinedOutput()
	if len(help) == 0 && err != nil {
		return nil, fmt.Errorf("running %s --help: %w", program, err)
	}
	serves := func(flag string) bool {
		return bytes.Contains(help, []byte(flag[1:])) && !slices.Contains(args, flag+"=0")
	}
	k := &controller{chartArgs: args, servesLogs: serves(logsFlag), servesProgress: serves(progressFlag)}
	return k, k.takePorts(&c.fleet.ports)
}

func (k *controller) takePorts(from *portPool) error {
	return from.take(&k.webhook, &k.health, &k.metrics, &k.pprof, &k.progress, &k.logs)
}

// defineController runs the program with the chart's arguments and as the chart's ServiceAccount.
func (c *Cluster) defineController(ctx context.Context, k *controller) error {
	server, err := c.controllerServer()
	if err != nil {
		return err
	}
	if err := c.signIn(ctx, Controller, server, SystemNamespace, c.operatorName()); err != nil {
		return err
	}
	if c.role == hubRole && c.fleet.options.Standby {
		return c.defineReplicas(ctx, k)
	}
	return c.defineReplica(ctx, Controller, k)
}

func (c *Cluster) defineReplica(ctx context.Context, component Component, k *controller) error {
	p := &Process{
		Component:  component,
		HealthURL:  k.health.http(),
		MetricsURL: k.metrics.http() + "/metrics",
		PprofURL:   k.pprof.http() + "/debug/pprof",
		ready: func(ctx context.Context) error {
			if err := steps.InOrder(ctx, answers(probeClient, k.health.http()+"/readyz"), c.hasLeader); err != nil {
				return err
			}
			return c.recheckLogsAPI(ctx, k.logsAPI)
		},
		args: slices.Concat(k.chartArgs, []string{
			"--kubeconfig=" + c.componentKubeconfig(Controller),
			"--namespace=" + SystemNamespace,
			"--leader-elect-lease-duration=5m", // Long enough to outlast any overload or API server restart.
			"--manage-certs=false",
			"--cert-dir=" + c.certDir(),
			"--webhook-bind-address=" + k.webhook.address(),
			"--health-probe-bind-address=" + k.health.address(),
			"--metrics-bind-address=" + k.metrics.address(),
			"--metrics-secure=false",
			"--pprof-bind-address=" + k.pprof.address(),
		}),
	}
	p.prepare = func(ctx context.Context) error {
		if p != c.Controller() {
			return nil
		}
		return c.removeLeaderLease(ctx)
	}
	if len(c.archiveValues()) > 0 {
		keys, err := c.fleet.Archive.Keys(c.Name)
		if err != nil {
			return err
		}
		p.args = append(p.args, "--archive-credentials-dir="+keys)
	}
	if k.servesLogs {
		p.args = append(p.args, logsFlag+"="+k.logs.address())
	}
	if k.servesProgress {
		p.ProgressURL = k.progress.https()
		p.args = append(p.args, progressFlag+"="+k.progress.address(), "--progress-url="+p.ProgressURL)
	}
	return c.define(ctx, string(c.role), p)
}

// controllerServer returns the address at which the controller reaches its own API server.
func (c *Cluster) controllerServer() (url string, err error) {
	if c.tunnelled() {
		return c.fleet.Hub.tunnelLink(c)
	}
	if c.role != hubRole || !c.fleet.options.ProxyHubAPI {
		return c.Config.Host, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.APIProxy == nil {
		if c.APIProxy, err = newProxy(c.fleet.ca, c.apiPort); err != nil {
			return "", err
		}
	}
	return c.APIProxy.URL, nil
}

func (c *Cluster) leaderLease() *coordinationv1.Lease {
	name := c.operatorName()
	if c.BesideHub() {
		name += "-beside-hub"
	}
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: SystemNamespace, Name: name}}
}

// removeLeaderLease spares a new controller the wait for its killed predecessor's Lease.
func (c *Cluster) removeLeaderLease(ctx context.Context) error {
	return client.IgnoreNotFound(c.Client.Delete(ctx, c.leaderLease()))
}

func (c *Cluster) hasLeader(ctx context.Context) error {
	lease := c.leaderLease()
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(lease), lease); err != nil {
		return err
	}
	if ptr.Deref(lease.Spec.HolderIdentity, "") == "" {
		return errors.New("nobody holds the leader's Lease")
	}
	return nil
}
