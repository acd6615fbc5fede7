package dial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	inventory "sigs.k8s.io/cluster-inventory-api/apis/v1alpha1"
	"sigs.k8s.io/cluster-inventory-api/pkg/access"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const pluginTimeout = 20 * time.Second

// Profiles say how to reach the clusters that have a ClusterProfile. The zero value reaches none.
type Profiles struct {
	// Namespace is the only one that is read: whoever writes a profile chooses where a credential goes.
	Namespace string
	Providers []access.Provider
}

// ReadProfiles reads the file of access providers.
func ReadProfiles(namespace, file string) (Profiles, error) {
	config, err := access.NewFromFile(file)
	if err != nil {
		return Profiles{}, fmt.Errorf("--clusterprofile-provider-file: %w", err)
	}
	if len(config.Providers) == 0 || slices.ContainsFunc(config.Providers, func(p access.Provider) bool { return p.ExecConfig == nil || p.ExecConfig.Command == "" }) {
		return Profiles{}, errors.New("--clusterprofile-provider-file must list providers, each with an execConfig.command")
	}
	return Profiles{namespace, config.Providers}, nil
}

// sourceOf leaves out what changes with a cluster's health.
func (p Profiles) sourceOf(ctx context.Context, cached client.Reader, name string) Source {
	source, profile := Source{Object: client.ObjectKey{Namespace: p.Namespace, Name: name}, profile: true}, inventory.ClusterProfile{}
	if len(p.Providers) > 0 && cached.Get(ctx, source.Object, &profile) == nil {
		// Fleet managers still write the older field. Both were decoded from JSON.
		offered, _ := json.Marshal(slices.Concat(profile.Status.AccessProviders, profile.Status.CredentialProviders))
		source.Version, source.text = fmt.Sprintf("%08x", crc32.ChecksumIEEE(offered)), string(offered)
	}
	return source
}

// config runs the profile's plugin, and returns when its credential expires, if ever.
func (p Profiles) config(ctx context.Context, source Source) (_ *rest.Config, expires time.Time, _ error) {
	refused := func(format string, args ...any) (*rest.Config, time.Time, error) {
		return nil, time.Time{}, &Error{api.ReasonKubeconfigRefused, fmt.Sprintf("ClusterProfile %s: %s", source.Object, text.Line(fmt.Sprintf(format, args...), 500))}
	}
	var offered []inventory.AccessProvider
	switch {
	case len(p.Providers) == 0:
		return nil, expires, &Error{api.ReasonKubeconfigMissing, "the hub has no access plugin for ClusterProfiles; set clusterProfiles.providers in its chart"}
	case json.Unmarshal([]byte(source.text), &offered) != nil:
		return nil, expires, &Error{api.ReasonKubeconfigMissing, fmt.Sprintf("ClusterProfile %s does not exist; check its name, and clusterProfiles.namespace in the hub's chart", source.Object)}
	}
	for _, provider := range p.Providers {
		i := slices.IndexFunc(offered, func(a inventory.AccessProvider) bool { return a.Name == provider.Name })
		if i < 0 {
			continue
		}
		// The library writes a profile's own arguments into the provider.
		provider.ExecConfig = provider.ExecConfig.DeepCopy()
		built, err := access.New([]access.Provider{provider}).BuildConfigFromCP(&inventory.ClusterProfile{Status: inventory.ClusterProfileStatus{AccessProviders: offered[i : i+1]}})
		if err != nil {
			return refused("%v", err)
		}
		at := offered[i].Cluster
		cluster := &clientcmdapi.Cluster{
			Server: at.Server, TLSServerName: at.TLSServerName, ProxyURL: at.ProxyURL, InsecureSkipTLSVerify: at.InsecureSkipTLSVerify,
			CertificateAuthority: at.CertificateAuthority, CertificateAuthorityData: at.CertificateAuthorityData,
		}
		if _, err := kubeconfig.For(cluster, &clientcmdapi.AuthInfo{Token: "unasked"}); err != nil {
			return refused("%v", err)
		}
		given, err := runPlugin(ctx, built.ExecProvider, cluster)
		if err != nil {
			return refused("the plugin of provider %s %v", provider.Name, err)
		}
		data, err := kubeconfig.For(cluster, &clientcmdapi.AuthInfo{Token: given.Token, ClientCertificateData: []byte(given.ClientCertificateData), ClientKeyData: []byte(given.ClientKeyData)})
		if err != nil {
			return refused("the plugin of provider %s gave no usable token or certificate", provider.Name)
		}
		config, err := kubeconfig.Parse(data)
		return config, ptr.Deref(given.ExpirationTimestamp, metav1.Time{}).Time, err
	}
	return refused("none of its status.accessProviders is among the hub's clusterProfiles.providers")
}

// runPlugin does what client-go would, but with a deadline, and for one cluster alone.
func runPlugin(ctx context.Context, plugin *clientcmdapi.ExecConfig, cluster *clientcmdapi.Cluster) (*clientauthv1.ExecCredentialStatus, error) {
	exchange := clientauthv1.ExecCredential{TypeMeta: metav1.TypeMeta{APIVersion: plugin.APIVersion, Kind: "ExecCredential"}}
	if plugin.ProvideClusterInfo {
		exchange.Spec.Cluster = &clientauthv1.Cluster{
			Server: cluster.Server, TLSServerName: cluster.TLSServerName, CertificateAuthorityData: cluster.CertificateAuthorityData,
			ProxyURL: cluster.ProxyURL, Config: runtime.RawExtension{Object: plugin.Config},
		}
	}
	request, err := json.Marshal(exchange)
	if err != nil {
		return nil, fmt.Errorf("cannot be told of the cluster: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, pluginTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, plugin.Command, plugin.Args...)
	command.Env, command.WaitDelay = append(os.Environ(), "KUBERNETES_EXEC_INFO="+string(request)), time.Second
	for _, variable := range plugin.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	answer, err := command.Output()
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("gave no answer within %s", pluginTimeout)
	case exited:
		// Everyone who may list clusters reads the condition, and the plugin may have printed a secret.
		log.FromContext(ctx).Info("An access plugin failed", "output", text.Tail(string(exit.Stderr), 2000))
		return nil, fmt.Errorf("failed with %w; the hub's log has its output", exit)
	case err != nil:
		return nil, fmt.Errorf("cannot be run; mount it with clusterProfiles.volumes: %w", err)
	case json.Unmarshal(answer, &exchange) != nil || exchange.Status == nil:
		return nil, errors.New("printed no ExecCredential")
	}
	return exchange.Status, nil
}
