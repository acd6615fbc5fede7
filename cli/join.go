package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/cli/internal/join"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/internal/text"
)

func newJoin(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "join NAME (--worker-context CONTEXT | --invite | --beside-hub)",
		Short: "Add a worker to the fleet, or rotate the hub's credential for it",
		Long: `Check a worker, open namespaces on it, give the hub a token of the worker's limited ServiceAccount, register the
cluster and wait until it is Ready. Your own credential is never stored.

Run it again to add namespaces or labels. Each run replaces the token, which then renews itself.

With --invite, the worker dials the hub instead, and you need no access to it: this prints a Helm command for its
administrator. The flags --server, --server-name and --server-ca then describe the hub.`,
		Example: `  kubectl trainyard join east --worker-context east --namespace research --label region=us-east
  kubectl trainyard join basement --invite
  kubectl trainyard join here --beside-hub --namespace research
  kubectl trainyard join east --namespace research --dry-run --only hub -o yaml`,
		Args:              arguments("NAME"),
		ValidArgsFunction: firstOnly(s.completeClusters),
	}
	var request join.Request
	var worker workerFlags
	worker.addTo(s, command, "with the right to administer it")
	flags := command.Flags()
	// These two hide kubectl's flags of the same names.
	flags.StringSliceVarP(&request.Namespaces, "namespace", "n", nil, "A namespace to open to the hub, created if it is missing; may be repeated")
	flags.StringVar(&request.Address.Server, "server", "", "The URL at which the hub reaches the worker (default: the one in use, else the context's)")
	flags.StringVar(&request.Address.ServerName, "server-name", "", "The name in the worker's certificate, if --server has another")
	flags.StringVar(&request.Address.ProxyURL, "proxy-url", "", "A proxy through which the hub reaches the worker")
	caFile := flags.String("server-ca", "", "A PEM file with the CA of --server, if it is not the worker's own")
	labels := flags.StringSlice("label", nil, "A label for cluster selectors, as key=value; may be repeated")
	invite := flags.Bool("invite", false, "Print an invitation, with which the worker dials the hub; it works once, for an hour")
	besideHub := flags.Bool("beside-hub", false, "Join the hub's own cluster, which has the worker chart with besideHub=true")
	lifetime := &timeLimit{credential.DefaultLifetime}
	flags.Var(lifetime, "token-lifetime", "How long a token lasts unless it is renewed, from 10m to 30d; 0 is for ever")
	addHubNamespace(command, &request.HubNamespace)
	flags.StringVar(&request.WorkerNamespace, "worker-namespace", "", "With --dry-run, the namespace of the worker chart (default "+api.DefaultNamespace+")")
	timeout := addTimeout(command, 2*time.Minute, "How long to wait for Ready")
	dryRun := addDryRun(command, "Contact no cluster, and print manifests without a credential")
	only := addChoice(command, "only", "", "With --dry-run, print the manifests of one side", "hub", "worker")
	format := addOutput(command)
	completeFlag(command, "namespace", s.completeNamespaces)
	for _, other := range []string{"worker-context", "worker-kubeconfig"} {
		command.MarkFlagsMutuallyExclusive("invite", "beside-hub", other)
	}

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		request.Name, request.TokenLifetime = args[0], lifetime.Duration
		if request.Labels, err = join.ParseLabels(*labels); err != nil {
			return usageError{err}
		}
		if *caFile != "" {
			if request.Address.CA, err = os.ReadFile(*caFile); err != nil {
				return usagef("reading --server-ca: %v", err)
			}
		}
		switch err := request.Validate(); {
		case err != nil:
			return usageError{err}
		case *invite && len(request.Namespaces) > 0:
			return usagef("with --invite, the worker's administrator opens the namespaces")
		case *invite && (dryRun() || request.Address.ProxyURL != "" || request.TokenLifetime == 0):
			return usagef("--invite goes with none of --dry-run, --proxy-url and --token-lifetime=0; a worker takes its proxy from HTTPS_PROXY")
		case dryRun():
			return printManifests(s.Out, request, only.value, format)
		case only.value != "":
			return usagef("--only goes with --dry-run")
		case !worker.given() && !*invite && !*besideHub:
			return usagef("name the worker with --worker-context, or use --invite; kubectl config get-contexts lists the choices")
		}
		hub, err := s.hub()
		if err != nil {
			return err
		}
		workerClient := hub
		if worker.given() {
			if workerClient, err = worker.connect(s); err != nil {
				return err
			}
		}
		return timeout.run(command.Context(), func(ctx context.Context) error {
			if *invite {
				return s.invite(ctx, hub, request, format)
			}
			cluster, err := join.Run(ctx, hub, workerClient, request, s.ErrOut)
			if err != nil {
				return err
			}
			return format.result(s.Out, hub, cluster,
				fmt.Sprintf("Cluster %s is Ready, with %s.", cluster.Name, text.Count(int(cluster.Status.GPUs), "GPU")))
		})
	}
	return command
}

func (s *session) invite(ctx context.Context, hub *remote.Cluster, request join.Request, format output) error {
	invitation, err := join.Invite(ctx, hub, request, s.ErrOut)
	if err != nil {
		return err
	}
	if format.structured() {
		// Values for the worker's chart.
		return printValue(s.Out, format, map[string]map[string]string{"tunnel": {"invitation": invitation.Encode()}})
	}
	term.Say(s.ErrOut, "Give this to the administrator of %s. It is a secret, and works once, within an hour.", request.Name)
	_, err = fmt.Fprintf(s.Out, `# Add the image values of docs/install.md, unless the chart is installed already.
helm upgrade --install %s %s --namespace %s --create-namespace \
  --reset-then-reuse-values --wait --set tunnel.invitation=%s
# Then, for each namespace where the hub may run jobs:
# kubectl label namespace NAME %s=true
`, api.WorkerName, "dist/"+api.WorkerName+"-*.tgz", api.DefaultNamespace, invitation.Encode(), api.LabelHubAccess)
	return err
}

// printManifests prints YAML documents, each under a comment that says where it goes, or a JSON list.
func printManifests(w io.Writer, request join.Request, only string, format output) error {
	sides := []struct {
		name, comment string
		objects       []client.Object
	}{
		{"worker", "# For the worker.\n", request.WorkerManifests()},
		{"hub", fmt.Sprintf("# For the hub. It also needs a Secret %s in its own namespace, with the key %s.\n", request.Name, api.KubeconfigKey),
			request.HubManifests()},
	}
	list := metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	for _, side := range sides {
		if only != "" && only != side.name {
			continue
		}
		for _, object := range side.objects {
			if list.Items = append(list.Items, runtime.RawExtension{Object: object}); format.value == formatJSON {
				continue
			}
			fmt.Fprint(w, "---\n", side.comment)
			if err := printValue(w, output{&choice{value: formatYAML}}, object); err != nil {
				return err
			}
		}
	}
	if format.value == formatJSON {
		return printValue(w, format, list)
	}
	return nil
}
