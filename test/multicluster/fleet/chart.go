package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// Kinds that a chart renders only to run its pods, which the fleet replaces with a process.
var podKinds = []string{"Deployment", "PodDisruptionBudget", "Service", "ServiceMonitor", "PrometheusRule"}

// accessKinds make up identities and their rights.
var accessKinds = []string{"ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"}

// InstallTrainyard installs the cluster's chart and starts its controller. On a cluster that has
// them, it applies the chart again and restarts the controller, but removes no object. The values
// are as for `helm --set`, and follow those in ClusterOptions.
func (c *Cluster) InstallTrainyard(ctx context.Context, values ...string) error {
	if err := c.installChart(ctx, values); err != nil {
		return err
	}
	return c.startAddition(ctx, Controller)
}

// Upgrade replaces the chart and the controller of Options.Release with this checkout's.
func (c *Cluster) Upgrade(ctx context.Context) error {
	c.release = ""
	return c.InstallTrainyard(ctx)
}

// operatorName is the name of the controller's ServiceAccount, Service and Lease.
func (c *Cluster) operatorName() string {
	if c.role == hubRole {
		return api.HubName
	}
	return api.WorkerName
}

func (c *Cluster) installChart(ctx context.Context, values []string) error {
	chart, err := c.renderChart(ctx, values)
	if err != nil {
		return err
	}
	controller, err := c.newController(ctx, chart)
	if err != nil {
		return err
	}
	if err := c.create(ctx, namespace(SystemNamespace)); err != nil {
		return err
	}
	for _, m := range chart {
		if err := c.applyFromChart(ctx, m, controller); err != nil {
			return err
		}
	}
	return c.defineController(ctx, controller)
}

// installChartAccess installs only the chart's identities, so that a hub can sign in.
func (c *Cluster) installChartAccess(ctx context.Context) error {
	chart, err := c.renderChart(ctx, nil)
	if err != nil {
		return err
	}
	if err := c.create(ctx, namespace(SystemNamespace)); err != nil {
		return err
	}
	return c.apply(ctx, slices.DeleteFunc(chart, func(m manifest) bool { return !slices.Contains(accessKinds, m.GetKind()) })...)
}

func (c *Cluster) renderChart(ctx context.Context, values []string) ([]manifest, error) {
	helm, err := c.fleet.program(ctx, string(tools.Helm))
	if err != nil {
		return nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return nil, err
	}
	args := []string{
		"template", c.operatorName(), filepath.Join(cmp.Or(c.release, c.fleet.root), "charts", string(c.role)),
		"--namespace", SystemNamespace, "--kube-version", version.GitVersion, "--include-crds", "--no-hooks",
	}
	for _, value := range slices.Concat(c.chartValues(), c.archiveValues(), c.options.Values, values) {
		args = append(args, "--set", value)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, helm, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("rendering the %s chart for %s: %w\n%s", c.role, c.Name, err, stderr.String())
	}
	return parseManifests(out)
}

// chartValues shorten the waits of failure detection and of reservation to what a test can sit through.
func (c *Cluster) chartValues() []string {
	switch {
	case c.BesideHub():
		return []string{"heartbeatInterval=2s", "besideHub=true"}
	case c.role != hubRole:
		return []string{"heartbeatInterval=2s"}
	case c.release != "":
		return []string{"fenceMargin=5s"}
	}
	return []string{"fenceMargin=5s", "placement.reserveAfter=" + ReserveAfter}
}

func (c *Cluster) applyFromChart(ctx context.Context, m manifest, controller *controller) error {
	if slices.Contains(podKinds, m.GetKind()) {
		return nil
	}
	if m.GetKind() == "APIService" {
		return c.routeLogsAPI(ctx, m, controller)
	}
	if err := c.routeWebhooks(m, controller.webhook); err != nil {
		return err
	}
	return c.apply(ctx, m)
}

// routeLogsAPI registers the hub's aggregated API. An APIService must name a Service, so this one
// is an alias of localhost.
func (c *Cluster) routeLogsAPI(ctx context.Context, apiService manifest, controller *controller) error {
	if !controller.servesLogs {
		return nil // An APIService that nothing serves would stall every namespace's deletion.
	}
	if err := c.create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: SystemNamespace, Name: c.operatorName()},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}); err != nil {
		return err
	}
	if err := unstructured.SetNestedField(apiService.Object, int64(controller.logs), "spec", "service", "port"); err != nil {
		return err
	}
	if err := unstructured.SetNestedField(apiService.Object, c.fleet.ca.base64(), "spec", "caBundle"); err != nil {
		return err
	}
	controller.logsAPI = apiService
	return c.apply(ctx, apiService)
}

// recheckLogsAPI touches the APIService, if any, so that the API server notices at once that the
// hub is back. In a real cluster the Service's new endpoints have that effect.
func (c *Cluster) recheckLogsAPI(ctx context.Context, apiService manifest) error {
	if apiService == nil {
		return nil
	}
	touched := apiService.DeepCopy()
	touched.SetAnnotations(map[string]string{"fleet.trainyard.dev/started": time.Now().Format(time.RFC3339Nano)})
	return client.IgnoreNotFound(c.Client.Patch(ctx, touched, client.MergeFrom(apiService)))
}

// chartArgs returns the command line that the chart gives the controller.
func chartArgs(chart []manifest) ([]string, error) {
	for _, m := range chart {
		if m.GetKind() == "Deployment" {
			deployment, err := typed[appsv1.Deployment](m)
			if err != nil {
				return nil, err
			}
			return deployment.Spec.Template.Spec.Containers[0].Args, nil
		}
	}
	return nil, fmt.Errorf("the chart has no Deployment among its %d objects", len(chart))
}
