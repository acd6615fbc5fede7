package v1alpha1

// A worker that dials the hub calls these subresources of its own name.
const (
	ResourceTunnels = "tunnels"
	// SubresourceTunnel is upgraded to a WebSocket. The API server lets only a few names outlast a minute.
	SubresourceTunnel = "proxy"
	// SubresourceInvitation redeems an invitation for the worker's credential, and SubresourceToken renews that.
	SubresourceInvitation = "invitation"
	SubresourceToken      = "token"
)

// TunnelPath returns the URL path of one of those.
func TunnelPath(cluster, subresource string) string {
	return FleetPath("", ResourceTunnels, cluster, subresource)
}
