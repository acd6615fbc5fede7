package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The gateway is a part of Kubernetes' own API, in which one namespace's jobs have their pods.
const (
	// ResourceGateway is what a role must allow, with the verb of each request's method.
	ResourceGateway = "fleets/proxy"
	// SubresourceExec and SubresourcePortForward of trainjobs have no path. They are rights, with the verb create.
	SubresourceExec        = "exec"
	SubresourcePortForward = "portforward"
)

// GatewayPath returns what follows the hub's address in a kubeconfig for the gateway.
func GatewayPath(namespace string) string { return FleetPath(namespace, "fleets/all/proxy") }

const (
	// ResourcePlacements takes a TrainJob, and with the parameter count as many like it, and answers with a Placement.
	ResourcePlacements = "placements"
	PlacementKind      = "Placement"
	// MaxPlacements bounds count.
	MaxPlacements = 500
	// ResourceCode gives the archive's copy of a ConfigMap with a submitted folder, to whoever could read that.
	ResourceCode = "code"
)

// Placement is where jobs would run, by the room that the workers report now.
type Placement struct {
	metav1.TypeMeta `json:",inline"`

	// Clusters has one for each job that would be placed.
	Clusters []string `json:"clusters"`
	// Why says why the others would wait.
	Why string `json:"why,omitempty"`
	// RoomHeldOn is a cluster that keeps room for a job in the queue, and so may turn these away.
	RoomHeldOn string `json:"roomHeldOn,omitempty"`
}
