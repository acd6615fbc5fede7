// Package kubeconfig turns the text of a worker's kubeconfig into a client configuration. It
// refuses anything that would run a program or read a file in the hub's pod, or expose the
// credential. No error repeats the text.
package kubeconfig

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/version"
)

// MaxSize bounds a kubeconfig, in bytes.
const MaxSize = 256 << 10

var lineNumber = regexp.MustCompile(`yaml: (line \d+):`)

// Parse checks a kubeconfig and returns the configuration of its current or only context.
// It makes no connection.
func Parse(data []byte) (*rest.Config, error) {
	cluster, user, err := read(data)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(checkCluster(cluster), checkUser(user)); err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), "\n", "; "))
	}

	config, err := clientcmd.NewDefaultClientConfig(minimal(cluster, user), &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, errors.New("its settings contradict each other; check it with kubectl --kubeconfig")
	}
	if _, err := rest.TLSConfigFor(config); err != nil {
		return nil, errors.New("its certificate-authority-data, client-certificate-data or client-key-data is not valid PEM")
	}
	config.UserAgent, config.QPS = "trainyard-hub/"+version.Version, -1
	return config, nil
}

func read(data []byte) (*clientcmdapi.Cluster, *clientcmdapi.AuthInfo, error) {
	if len(data) > MaxSize {
		return nil, nil, fmt.Errorf("it is larger than %d KiB; keep one context with kubectl config view --minify --flatten", MaxSize>>10)
	}
	// PowerShell saves UTF-16, and Notepad starts UTF-8 with a byte order mark.
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return nil, nil, errors.New("it is empty or not text")
	}
	file, err := clientcmd.Load(data)
	if err != nil {
		// The parser's own message may quote a credential.
		if where := lineNumber.FindStringSubmatch(err.Error()); where != nil {
			return nil, nil, fmt.Errorf("it is not valid YAML near %s", where[1])
		}
		if strings.Contains(err.Error(), "illegal base64") {
			return nil, nil, errors.New("its certificate-authority-data, client-certificate-data or client-key-data is not valid base64; copy each whole, on one line")
		}
		return nil, nil, errors.New("it is not a kubeconfig in YAML or JSON; check it with kubectl config view")
	}
	return choose(file)
}

func choose(file *clientcmdapi.Config) (*clientcmdapi.Cluster, *clientcmdapi.AuthInfo, error) {
	names, name := slices.Sorted(maps.Keys(file.Contexts)), file.CurrentContext
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	context := file.Contexts[name]
	switch {
	case len(names) == 0:
		return nil, nil, errors.New("it has no context")
	case context == nil:
		return nil, nil, fmt.Errorf("set its current-context to one of %s", text.Line(text.List(names, 5), 300))
	case file.Clusters[context.Cluster] == nil:
		return nil, nil, errors.New("its context names a cluster that it does not define")
	case file.AuthInfos[context.AuthInfo] == nil:
		return nil, nil, errors.New("its context names a user that it does not define")
	}
	cluster, user := file.Clusters[context.Cluster], file.AuthInfos[context.AuthInfo]
	cluster.Server, user.Token = strings.TrimSpace(cluster.Server), strings.TrimSpace(user.Token)
	return cluster, user, nil
}

func checkCluster(cluster *clientcmdapi.Cluster) error {
	switch server, err := url.Parse(cluster.Server); {
	case err == nil && server.Scheme == "http":
		return errors.New("its server uses plain HTTP; use https://")
	case err != nil || server.Scheme != "https" || server.Host == "":
		return errors.New("its server is not an https:// URL")
	case server.User != nil || server.RawQuery != "":
		return errors.New("its server URL holds a user or a query; put the credential in the user's token")
	case cluster.InsecureSkipTLSVerify:
		return errors.New("it sets insecure-skip-tls-verify; give certificate-authority-data instead")
	case cluster.CertificateAuthority != "":
		return errors.New("its certificate-authority is a file path; embed it with kubectl config view --minify --flatten")
	}
	if cluster.ProxyURL != "" {
		if proxy, err := url.Parse(cluster.ProxyURL); err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return errors.New("its proxy-url is not an http://, https:// or socks5:// URL")
		}
	}
	return nil
}

func checkUser(user *clientcmdapi.AuthInfo) error {
	const instead = "use the token of the worker's ServiceAccount trainyard-hub-link"
	switch {
	case user.Exec != nil:
		return errors.New("it uses an exec plugin; " + instead)
	case user.AuthProvider != nil:
		return errors.New("it uses an auth provider; " + instead)
	case user.TokenFile != "":
		return errors.New("its tokenFile is a file path; give the token itself")
	case user.ClientCertificate != "" || user.ClientKey != "":
		return errors.New("its client-certificate or client-key is a file path; embed it with kubectl config view --minify --flatten")
	case user.Token == "" && len(user.ClientCertificateData) == 0:
		return errors.New("its user has no token or client certificate; " + instead)
	case strings.ContainsFunc(user.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("its token has a space, a line break or another stray character in it")
	}
	return nil
}
