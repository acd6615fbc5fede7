package kubeconfig

import (
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// For returns the text of a kubeconfig with nothing but this cluster and user, if Parse accepts it.
func For(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) ([]byte, error) {
	data, err := clientcmd.Write(minimal(cluster, user))
	if err == nil {
		_, err = Parse(data)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// WithToken returns a kubeconfig that Parse accepts, with another token.
func WithToken(data []byte, token string) ([]byte, error) {
	cluster, _, err := read(data)
	if err != nil {
		return nil, err
	}
	return For(cluster, &clientcmdapi.AuthInfo{Token: token})
}

func minimal(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) clientcmdapi.Config {
	const name = "worker"
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
}
