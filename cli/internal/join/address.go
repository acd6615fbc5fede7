package join

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
)

// Address is how the hub reaches a worker's API server.
type Address struct {
	Server string
	// ServerName is the name in the server's certificate, if that is not the URL's.
	ServerName string
	ProxyURL   string
	// CA is PEM. Without it the hub trusts its system's roots.
	CA []byte
}

// validate applies the hub's own rules to the parts that are set.
func (a Address) validate() error {
	a.Server = cmp.Or(a.Server, "https://worker")
	_, err := a.kubeconfig("token")
	return err
}

// kubeconfig holds the address and the token, and so nothing of the administrator's credential.
func (a Address) kubeconfig(token string) ([]byte, error) {
	cluster := &clientcmdapi.Cluster{Server: a.Server, TLSServerName: a.ServerName, ProxyURL: a.ProxyURL, CertificateAuthorityData: a.CA}
	data, err := kubeconfig.For(cluster, &clientcmdapi.AuthInfo{Token: token})
	if err != nil {
		return nil, fmt.Errorf("a kubeconfig with this address would be refused: %w", err)
	}
	return data, nil
}

// storedAddress reads the address in the hub's kubeconfig. It is empty if that is unusable.
func storedAddress(data []byte) Address {
	config, err := kubeconfig.Parse(data)
	if err != nil {
		return Address{}
	}
	address := Address{Server: config.Host, ServerName: config.ServerName, CA: config.CAData}
	if config.Proxy != nil {
		// A kubeconfig's proxy is the same for every request.
		if proxy, err := config.Proxy(nil); err == nil && proxy != nil {
			address.ProxyURL = proxy.String()
		}
	}
	return address
}

// chooseAddress takes what the user gave over what the hub has used so far, and that over the
// administrator's context. clusterCA is the one that the worker gives its own pods.
func chooseAddress(given, stored Address, admin *rest.Config, clusterCA []byte) Address {
	base := Address{Server: admin.Host, ServerName: admin.ServerName, CA: admin.CAData}
	switch {
	case stored.Server != "" && (given.Server == "" || given.Server == stored.Server):
		base = stored
	case given.Server != "" && given.Server != admin.Host:
		base.ServerName = ""
	}
	if len(base.CA) > 0 || admin.Insecure && base.Server != stored.Server {
		// Another address of the same server, or a renewed CA, may need either of these.
		for _, ca := range [][]byte{admin.CAData, clusterCA} {
			if !bytes.Contains(base.CA, bytes.TrimSpace(ca)) {
				base.CA = slices.Concat(base.CA, []byte("\n"), ca)
			}
		}
	}
	if len(given.CA) > 0 {
		base.CA = given.CA
	}
	return Address{
		Server: cmp.Or(given.Server, base.Server), ServerName: cmp.Or(given.ServerName, base.ServerName),
		ProxyURL: cmp.Or(given.ProxyURL, base.ProxyURL), CA: base.CA,
	}
}

// local tells whether the address means another machine in the hub's pod than it does here.
func (a Address) local() bool {
	server, err := url.Parse(a.Server)
	return err == nil && (server.Hostname() == "localhost" || net.ParseIP(server.Hostname()).IsLoopback())
}
