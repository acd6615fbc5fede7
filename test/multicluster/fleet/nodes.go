package fleet

import (
	"cmp"
	"context"
	_ "embed" // For the stages.
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The environment variables that script a simulated pod. They are read from its containers, the
// last value winning, and apply to the whole pod.
const (
	// EnvRunSeconds is how long the pod runs. The default is 3.
	EnvRunSeconds = "FLEET_RUN_SECONDS"
	// EnvExitCode is the containers' exit code. Any but 0 fails the pod, whatever its restartPolicy.
	EnvExitCode = "FLEET_EXIT_CODE"
	// EnvExitReason is the reason of the exit, such as OOMKilled. The default is Completed or Error.
	EnvExitReason = "FLEET_EXIT_REASON"
	// EnvWaitingReason keeps the containers waiting with that reason, such as ErrImagePull.
	EnvWaitingReason = "FLEET_WAITING_REASON"
	// EnvRejectedOn has the nodes whose names start with it fail the pod before any container starts.
	EnvRejectedOn = "FLEET_REJECTED_ON"
	// EnvNeverReady, if "true" or "1", lets the pod run without becoming ready.
	EnvNeverReady = "FLEET_NEVER_READY"
	// EnvStopSeconds is how long a deleted pod takes to stop, whatever its grace period.
	EnvStopSeconds = "FLEET_STOP_SECONDS"
	// EnvLogRate is the lines that the pod logs a second. The default is 0, or 1 with an archive.
	EnvLogRate = "FLEET_LOG_RATE"
	// EnvLogBreakAfter has the node end each followed stream after that many lines.
	EnvLogBreakAfter = "FLEET_LOG_BREAK_AFTER"
)

//go:embed stages.yaml
var stages []byte

// NewNode returns a Ready node of the worker's usual shape, for a test to change and create.
func (c *Cluster) NewNode(name string) *corev1.Node {
	capacity := defaultNodeCapacity()
	maps.Copy(capacity, c.fleet.options.NodeCapacity)
	maps.Copy(capacity, c.options.NodeCapacity)
	now := metav1.Now()
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   name,
			Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"},
		},
		Status: corev1.NodeStatus{
			Capacity:        capacity,
			Allocatable:     capacity.DeepCopy(),
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(c.kubeletPort)}},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "Simulated",
				LastHeartbeatTime: now, LastTransitionTime: now,
			}},
		},
	}
}

func (c *Cluster) installNodes(ctx context.Context) error {
	for i := range cmp.Or(c.options.Nodes, c.fleet.options.Nodes) {
		if err := c.create(ctx, c.NewNode(fmt.Sprintf("%s-%d", c.Name, i))); err != nil {
			return err
		}
	}
	if !c.fleet.options.runs(KWOK) {
		return nil
	}
	config, err := c.writeFile("kwok.yaml", stages)
	if err := errors.Join(err, c.serveLogs()); err != nil {
		return err
	}
	kwok := &Process{
		Component: KWOK,
		args: []string{
			"--kubeconfig=" + c.componentKubeconfig(KWOK),
			"--config=" + config,
			"--manage-all-nodes",
			"--node-lease-duration-seconds=0", // A restarted KWOK would have to wait for its old Leases.
			"--cidr=10.244.0.1/16",
			"--node-ip=" + loopback,
		},
	}
	// No health server: starting it races with the first node over a global map, which kills KWOK v0.8.0.
	kwok.ready = kwok.hasLogged("Watch all nodes")
	return c.define(ctx, string(KWOK), kwok)
}
