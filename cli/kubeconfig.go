package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
)

// gatewaySuffix ends the server of a context that this command made.
var gatewaySuffix = regexp.MustCompile(strings.Replace(regexp.QuoteMeta(logsv1.GatewayPath("NS")), "NS", "[^/]+", 1) + "/?$")

func newKubeconfig(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "kubeconfig",
		Short: "Print a kubeconfig in which a namespace's jobs have pods, as on one cluster",
		Long: `Print a kubeconfig for the hub's gateway, through which kubectl and the Kubeflow SDK see a namespace's pods, logs and events.

It has your own credential, so keep it as you keep that.`,
		Example: `  kubectl trainyard kubeconfig -n research --add && kubectl --context fleet-research get pods
  kubectl trainyard kubeconfig -n research > fleet.kubeconfig`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	add := command.Flags().Bool("add", false, "Add a context to your kubeconfig instead, and leave the current one as it is")
	name := command.Flags().String("name", "", "The context's name; by default fleet-NAMESPACE")
	command.RunE = func(*cobra.Command, []string) error {
		config, err := s.gatewayConfig(*name)
		if err != nil {
			return err
		} else if *add {
			return s.addContext(config)
		}
		// The file may be used on another machine.
		if err := clientcmdapi.FlattenConfig(config); err != nil {
			return err
		}
		text, err := clientcmd.Write(*config)
		if err == nil {
			_, err = s.Out.Write(text)
		}
		return err
	}
	return command
}

// gatewayConfig has one context, with the credential that this command was given.
func (s *session) gatewayConfig(name string) (*clientcmdapi.Config, error) {
	hub, err := s.hub()
	if err != nil {
		return nil, err
	}
	namespace, err := s.namespace()
	if err != nil {
		return nil, err
	}
	from := hub.Config
	cluster := &clientcmdapi.Cluster{
		Server: strings.TrimSuffix(from.Host, "/") + logsv1.GatewayPath(namespace), TLSServerName: from.ServerName, InsecureSkipTLSVerify: from.Insecure,
		CertificateAuthority: from.CAFile, CertificateAuthorityData: from.CAData,
	}
	if from.Proxy != nil {
		// A kubeconfig's proxy is the same for every request.
		if proxy, _ := from.Proxy(&http.Request{}); proxy != nil {
			cluster.ProxyURL = proxy.String()
		}
	}
	user := &clientcmdapi.AuthInfo{
		ClientCertificate: from.CertFile, ClientCertificateData: from.CertData, ClientKey: from.KeyFile, ClientKeyData: from.KeyData,
		TokenFile: from.BearerTokenFile, Username: from.Username, Password: from.Password, AuthProvider: from.AuthProvider, Exec: from.ExecProvider,
		Impersonate: from.Impersonate.UserName, ImpersonateUID: from.Impersonate.UID, ImpersonateGroups: from.Impersonate.Groups, ImpersonateUserExtra: from.Impersonate.Extra,
	}
	// A pod's token is renewed in its file.
	if user.TokenFile == "" {
		user.Token = from.BearerToken
	}
	name = cmp.Or(name, "fleet-"+namespace)
	return &clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: cluster}, AuthInfos: map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts: map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}}, CurrentContext: name,
	}, nil
}

func (s *session) addContext(gateway *clientcmdapi.Config) error {
	files, name := s.flags.ToRawKubeConfigLoader().ConfigAccess(), gateway.CurrentContext
	config, err := files.GetStartingConfig()
	if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	hub := config.Contexts[cmp.Or(*s.flags.Context, config.CurrentContext)]
	if hub == nil {
		return errors.New("there is no kubeconfig to add to; leave out --add, and save what is printed")
	}
	if old := config.Clusters[name]; (old != nil || config.Contexts[name] != nil || config.AuthInfos[name] != nil) && (old == nil || old.Server != gateway.Clusters[name].Server) {
		return fmt.Errorf("your kubeconfig has something else named %s; choose another with --name", name)
	}
	config.Clusters[name], config.Contexts[name] = gateway.Clusters[name], gateway.Contexts[name]
	if *s.flags.Impersonate+*s.flags.BearerToken+*s.flags.CertFile == "" {
		// One entry for both contexts, so that a new login serves both.
		config.Contexts[name].AuthInfo = cmp.Or(*s.flags.AuthInfoName, hub.AuthInfo)
	} else {
		config.AuthInfos[name] = gateway.AuthInfos[name]
	}
	if err := clientcmd.ModifyConfig(files, *config, false); err != nil {
		return fmt.Errorf("writing the kubeconfig: %w", err)
	}
	term.Say(s.Out, "Added the context %s. Try: kubectl --context %[1]s get pods", name)
	return nil
}
