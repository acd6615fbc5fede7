package kubeconfig_test

import (
	"testing"

	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
)

func TestANewTokenKeepsTheAddress(t *testing.T) {
	g := NewWithT(t)
	first, err := kubeconfig.For(&clientcmdapi.Cluster{Server: "https://east.example", TLSServerName: "inner"}, &clientcmdapi.AuthInfo{Token: "old"})
	g.Expect(err).NotTo(HaveOccurred())
	second, err := kubeconfig.WithToken(first, "new")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(kubeconfig.Parse(second)).To(And(HaveField("Host", "https://east.example"), HaveField("ServerName", "inner"), HaveField("BearerToken", "new")))

	g.Expect(kubeconfig.For(&clientcmdapi.Cluster{Server: "http://east.example"}, &clientcmdapi.AuthInfo{Token: "old"})).Error().To(HaveOccurred())
	g.Expect(kubeconfig.WithToken([]byte("{"), "new")).Error().To(HaveOccurred())
}
