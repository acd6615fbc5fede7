package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/version"
)

// session is what all commands share: the streams, and kubectl's flags, which choose the hub.
type session struct {
	genericiooptions.IOStreams
	flags *genericclioptions.ConfigFlags
	// started is true once cobra has accepted the command line.
	started bool
}

func (s *session) hub() (*remote.Cluster, error) {
	return s.connect(s.flags.ToRawKubeConfigLoader(), *s.flags.Context, *s.flags.ClusterName)
}

func (s *session) connect(loader clientcmd.ClientConfig, contextName, clusterName string) (*remote.Cluster, error) {
	// For a kubeconfig that leads nowhere, the loader would fall back on localhost:8080, or call all of it empty.
	if file, err := loader.RawConfig(); err == nil && *s.flags.APIServer == "" {
		if len(file.Clusters)+len(file.Contexts) > 0 {
			err = missingFrom(file, contextName, clusterName)
		} else if _, err = rest.InClusterConfig(); err != nil {
			err = errors.New("found no kubeconfig; set KUBECONFIG or give --kubeconfig")
		}
		if err != nil {
			return nil, err
		}
	}
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// The gateway's context serves as well as the hub's.
	config.Host = gatewaySuffix.ReplaceAllString(config.Host, "")
	config.UserAgent, config.QPS = "kubectl-trainyard/"+version.Version, -1
	config.WarningHandler = rest.NewWarningWriter(s.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	return remote.Connect(config)
}

// missingFrom names the context or cluster that a kubeconfig lacks.
func missingFrom(file clientcmdapi.Config, contextName, clusterName string) error {
	contextName, contexts := cmp.Or(contextName, file.CurrentContext), text.List(slices.Sorted(maps.Keys(file.Contexts)), 10)
	switch chosen := file.Contexts[contextName]; {
	case chosen != nil:
		clusterName = cmp.Or(clusterName, chosen.Cluster)
	case contextName != "":
		return fmt.Errorf("the context %q does not exist; the kubeconfig has %s", contextName, contexts)
	case clusterName == "":
		return fmt.Errorf("the kubeconfig has no current context; name one of %s", contexts)
	}
	if file.Clusters[clusterName] == nil {
		return fmt.Errorf("the cluster %q does not exist; the kubeconfig has %s", clusterName, text.List(slices.Sorted(maps.Keys(file.Clusters)), 10))
	}
	return nil
}

func (s *session) namespace() (string, error) {
	namespace, _, err := s.flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return "", usagef("%q cannot name a namespace", namespace)
	}
	return namespace, nil
}

// namespaceUnless returns "" for all namespaces.
func (s *session) namespaceUnless(everywhere bool) (string, error) {
	if everywhere {
		return "", nil
	}
	return s.namespace()
}

// job returns the hub and the key of the job that an argument names.
func (s *session) job(argument string) (*remote.Cluster, client.ObjectKey, error) {
	name, err := objectName("trainjob", argument)
	if err != nil {
		return nil, client.ObjectKey{}, err
	}
	hub, err := s.hub()
	if err != nil {
		return nil, client.ObjectKey{}, err
	}
	namespace, err := s.namespace()
	return hub, client.ObjectKey{Namespace: namespace, Name: name}, err
}

// changeJob changes the job that an argument names, and prints the outcome.
func (s *session) changeJob(ctx context.Context, argument string, format output, change func(context.Context, *remote.Cluster, *trainerv1.TrainJob) (string, error)) error {
	hub, key, err := s.job(argument)
	if err != nil {
		return err
	}
	job, err := hub.Job(ctx, key)
	if err != nil {
		return err
	}
	sentence, err := change(ctx, hub, job)
	if err != nil {
		return err
	}
	return format.result(s.Out, hub, job, sentence)
}

// cluster returns the hub and the WorkerCluster that an argument names.
func (s *session) cluster(ctx context.Context, argument string) (*remote.Cluster, *yardv1.WorkerCluster, error) {
	name, err := objectName("workercluster", argument)
	if err != nil {
		return nil, nil, err
	}
	hub, err := s.hub()
	if err != nil {
		return nil, nil, err
	}
	cluster, err := hub.WorkerCluster(ctx, name)
	return hub, cluster, err
}

// objectName reads a name, alone or after its kind as `kubectl get -o name` prints it.
func objectName(kind, argument string) (string, error) {
	name := argument
	if prefix, rest, found := strings.Cut(argument, "/"); found {
		if resource, _, _ := strings.Cut(strings.ToLower(prefix), "."); resource == kind || resource == kind+"s" {
			name = rest
		}
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return "", usagef("%q cannot name a %s", argument, kind)
	}
	return name, nil
}

// arguments accepts exactly the arguments named.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing %s", strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// workerFlags choose a worker, for the commands that an administrator of both clusters runs.
type workerFlags struct{ context, kubeconfig string }

func (w *workerFlags) addTo(s *session, command *cobra.Command, purpose string) {
	command.Flags().StringVar(&w.context, "worker-context", "", "The kubeconfig context of the worker, "+purpose)
	command.Flags().StringVar(&w.kubeconfig, "worker-kubeconfig", "", "The worker's kubeconfig file, if it is not the hub's")
	completeFlag(command, "worker-context", s.completeContexts)
}

func (w *workerFlags) given() bool { return w.context != "" || w.kubeconfig != "" }

// connect takes none of kubectl's flags but --kubeconfig: the rest are the hub's credentials.
func (w *workerFlags) connect(s *session) (*remote.Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	if rules.ExplicitPath = w.kubeconfig; w.kubeconfig == "" {
		rules.ExplicitPath = *s.flags.KubeConfig
	}
	worker, err := s.connect(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: w.context}), w.context, "")
	if err != nil {
		return nil, fmt.Errorf("for the worker: %w", err)
	}
	return worker, nil
}
