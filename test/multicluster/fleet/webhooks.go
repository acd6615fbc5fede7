package fleet

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const (
	mutatingKind   = "MutatingWebhookConfiguration"
	validatingKind = "ValidatingWebhookConfiguration"
)

// routeWebhooks points a webhook configuration at a loopback port. If any API groups are given,
// it drops the webhooks for other groups. It leaves manifests of other kinds alone.
func (c *Cluster) routeWebhooks(m manifest, to port, groups ...string) error {
	unwanted := func(rules []admissionv1.RuleWithOperations) bool {
		return len(groups) > 0 && !slices.Contains(groups, rules[0].APIGroups[0])
	}
	route := func(config *admissionv1.WebhookClientConfig) {
		url := to.https() + ptr.Deref(config.Service.Path, "")
		*config = admissionv1.WebhookClientConfig{URL: &url, CABundle: c.fleet.ca.certPEM}
	}
	switch m.GetKind() {
	case mutatingKind:
		return edit(m, func(config *admissionv1.MutatingWebhookConfiguration) {
			config.Webhooks = slices.DeleteFunc(config.Webhooks, func(w admissionv1.MutatingWebhook) bool { return unwanted(w.Rules) })
			for i := range config.Webhooks {
				route(&config.Webhooks[i].ClientConfig)
			}
		})
	case validatingKind:
		return edit(m, func(config *admissionv1.ValidatingWebhookConfiguration) {
			config.Webhooks = slices.DeleteFunc(config.Webhooks, func(w admissionv1.ValidatingWebhook) bool { return unwanted(w.Rules) })
			for i := range config.Webhooks {
				route(&config.Webhooks[i].ClientConfig)
			}
		})
	}
	return nil
}

// applyShippedWebhooks registers a pinned tool's webhooks for some API groups. The configurations
// get names of the fleet's, under which no certificate rotator replaces their CA.
func (c *Cluster) applyShippedWebhooks(ctx context.Context, tool tools.Tool, file string, to port, groups ...string) error {
	configurations, err := shippedManifests(ctx, tool, file)
	if err != nil {
		return err
	}
	for _, m := range configurations {
		m.SetName("fleet-" + string(tool))
		if err := c.routeWebhooks(m, to, groups...); err != nil {
			return err
		}
	}
	return c.apply(ctx, configurations...)
}
