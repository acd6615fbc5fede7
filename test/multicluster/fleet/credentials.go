package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/internal/scheme"
)

// AdminUser is the user name of Cluster.Client and Cluster.Kubeconfig.
const AdminUser = "fleet-admin"

// ServiceAccountKubeconfig returns a kubeconfig with a new token of an existing ServiceAccount.
// Deleting the ServiceAccount revokes it.
func (c *Cluster) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) ([]byte, error) {
	return c.kubeconfigThrough(ctx, c.Config.Host, namespace, name)
}

func (c *Cluster) kubeconfigThrough(ctx context.Context, server, namespace, name string) ([]byte, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(credentialLifetime.Seconds()))},
	}
	if err := c.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, fmt.Errorf("getting a token for %s/%s on %s: %w", namespace, name, c.Name, err)
	}
	return c.kubeconfigFor(server, request.Status.Token)
}

// createUsers gives the administrator and each component that is not under test a kubeconfig,
// under names that tell them apart in the audit log. It returns the API server's token file.
func (c *Cluster) createUsers() (string, error) {
	kubeconfigs := map[string]string{AdminUser: c.Kubeconfig}
	for _, component := range []Component{ControllerManager, Scheduler, KWOK, JobSet} {
		kubeconfigs[string(component)] = c.componentKubeconfig(component)
	}
	var tokens []byte
	for user, path := range kubeconfigs {
		token := rand.Text()
		tokens = fmt.Appendf(tokens, "%s,%s,%[2]s,system:masters\n", token, user)
		kubeconfig, err := c.kubeconfigFor(c.apiPort.https(), token)
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
			return "", err
		}
	}
	if err := c.connect(); err != nil {
		return "", err
	}
	return c.writeFile("tokens.csv", tokens)
}

func (c *Cluster) connect() (err error) {
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	c.Config.QPS = -1
	c.Config.WarningHandlerWithContext = rest.NoWarnings{}
	types := scheme.New()
	if c.BesideHub() {
		types = scheme.BesideHub()
	}
	if err := apiextensionsv1.AddToScheme(types); err != nil {
		return err
	}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: types})
	return err
}

func (c *Cluster) componentKubeconfig(component Component) string {
	return c.path(string(component) + kubeconfigSuffix)
}

// signIn writes a component's kubeconfig, with the identity of a ServiceAccount.
func (c *Cluster) signIn(ctx context.Context, component Component, server, namespace, account string) error {
	kubeconfig, err := c.kubeconfigThrough(ctx, server, namespace, account)
	if err != nil {
		return err
	}
	return os.WriteFile(c.componentKubeconfig(component), kubeconfig, 0o600)
}

func (c *Cluster) kubeconfigFor(server, token string) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{c.Name: {Server: server, CertificateAuthorityData: c.fleet.ca.certPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{c.Name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{c.Name: {Cluster: c.Name, AuthInfo: c.Name}},
		CurrentContext: c.Name,
	})
}
