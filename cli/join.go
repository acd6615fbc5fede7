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
	"github.com/trainyard-dev/trainyard/internal/text"
)

func newJoin(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "join NAME --worker-context CONTEXT",
		Short: "Add a worker to the fleet, or rotate the hub's credential for it",
		Long: `Check a worker, open namespaces on it, give the hub a token of the worker's limited ServiceAccount, register the
cluster and wait until it is Ready. Your own credential is never stored.

Run it again to add namespaces or labels. Each run replaces the token.`,
		Example: `  kubectl trainyard join east --worker-context east --namespace research --label region=us-east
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
	addHubNamespace(command, &request.HubNamespace)
	flags.StringVar(&request.WorkerNamespace, "worker-namespace", "", "With --dry-run, the namespace of the worker chart (default "+api.DefaultNamespace+")")
	timeout := addTimeout(command, 2*time.Minute, "How long to wait for Ready")
	dryRun := addDryRun(command, "Contact no cluster, and print manifests without a credential")
	only := addChoice(command, "only", "", "With --dry-run, print the manifests of one side", "hub", "worker")
	format := addOutput(command)
	completeFlag(command, "namespace", s.completeNamespaces)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		request.Name = args[0]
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
		case dryRun():
			return printManifests(s.Out, request, only.value, format)
		case only.value != "":
			return usagef("--only goes with --dry-run")
		case !worker.given():
			return usagef("name the worker with --worker-context; kubectl config get-contexts lists the choices")
		}
		hub, err := s.hub()
		if err != nil {
			return err
		}
		workerClient, err := worker.connect(s)
		if err != nil {
			return err
		}
		return timeout.run(command.Context(), func(ctx context.Context) error {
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
