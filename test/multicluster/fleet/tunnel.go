package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/trainyard-dev/trainyard/api"
)

func (c *Cluster) tunnelled() bool { return slices.Contains(c.fleet.options.Tunnel, c.Name) }

// tunnelLink returns the address at which a tunnelled worker reaches its own API server, and so where
// the hub's calls pass. The link's hooks see only those, and its Cut acts between the worker and the hub.
func (c *Cluster) tunnelLink(worker *Cluster) (string, error) {
	server, err := c.linkServer(worker)
	if link := c.Link(worker.Name); err == nil && link != nil && link.tunnel == nil {
		link.tunnel, err = newProxy(c.fleet.ca, c.apiPort)
	}
	return server, err
}

// Invite returns what kubectl trainyard join --invite, with these flags, gives a worker.
func (c *Cluster) Invite(ctx context.Context, name string, flags ...string) (string, error) {
	args := []string{"join", name, "--invite", "--output=json"}
	if link := c.Link(name); link != nil && link.tunnel != nil {
		args = append(args, "--server="+link.tunnel.URL)
	}
	var values struct{ Tunnel struct{ Invitation string } }
	err := poll.Until(ctx, "inviting "+name, func(ctx context.Context) error {
		var stderr strings.Builder
		command := c.PluginCommand(ctx, append(args, flags...)...)
		command.Stderr = &stderr
		out, err := command.Output()
		if err != nil {
			// The aggregated API takes a moment to be served.
			return fmt.Errorf("%w: %s", err, &stderr)
		}
		return json.Unmarshal(out, &values)
	})
	return values.Tunnel.Invitation, err
}

// Accept gives a worker an invitation, as an upgrade of its chart with that value does.
func (c *Cluster) Accept(ctx context.Context, invitation string) error {
	chart, err := c.renderChart(ctx, []string{"tunnel.invitation=" + invitation})
	if err != nil {
		return err
	}
	return c.apply(ctx, slices.DeleteFunc(chart, func(m manifest) bool { return m.GetName() != api.TunnelSecretName })...)
}
