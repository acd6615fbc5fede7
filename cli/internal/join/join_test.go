package join

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

func TestChooseAddress(t *testing.T) {
	private := rest.TLSClientConfig{CAData: []byte("CONTEXT"), ServerName: "api"}
	both := []byte("CONTEXT\nCLUSTER")
	stored := Address{Server: "https://inside", ProxyURL: "https://proxy", CA: both}
	for name, c := range map[string]struct {
		given, stored Address
		tls           rest.TLSClientConfig
		want          Address
	}{
		"the context's by default":             {tls: private, want: Address{Server: "https://laptop", ServerName: "api", CA: both}},
		"a public CA stays public":             {want: Address{Server: "https://laptop"}},
		"skipped verification is not kept":     {tls: rest.TLSClientConfig{Insecure: true}, want: Address{Server: "https://laptop", CA: []byte("\nCLUSTER")}},
		"another server has another name":      {given: Address{Server: "https://new"}, tls: private, want: Address{Server: "https://new", CA: both}},
		"a rotation keeps the hub's address":   {stored: stored, tls: private, want: stored},
		"a new server drops the old one's all": {given: Address{Server: "https://new"}, stored: stored, tls: private, want: Address{Server: "https://new", CA: both}},
		"a given CA stands alone":              {given: Address{CA: []byte("OWN")}, tls: private, want: Address{Server: "https://laptop", ServerName: "api", CA: []byte("OWN")}},
	} {
		admin := &rest.Config{Host: "https://laptop", TLSClientConfig: c.tls}
		NewWithT(t).Expect(chooseAddress(c.given, c.stored, admin, []byte("CLUSTER"))).To(Equal(c.want), name)
	}
}

func TestAddressSurvivesAKubeconfig(t *testing.T) {
	g := NewWithT(t)
	address := Address{Server: "https://east.example:6443", ServerName: "api", ProxyURL: "socks5://proxy.example:1080"}
	data, err := address.kubeconfig("token")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(storedAddress(data)).To(Equal(address))
}

func TestOneClusterHasOneName(t *testing.T) {
	g := NewWithT(t)
	fleet := []yardv1.WorkerCluster{
		{ObjectMeta: metav1.ObjectMeta{Name: "east"}, Status: yardv1.WorkerClusterStatus{Identity: "e"}},
		{ObjectMeta: metav1.ObjectMeta{Name: "never-connected"}},
	}
	g.Expect(registered(fleet, "east", "e")).To(HaveField("Name", "east"))
	g.Expect(registered(fleet, "never-connected", "w")).To(HaveField("Name", "never-connected"))
	g.Expect(registered(fleet, "west", "w")).To(BeNil())
	g.Expect(registered(fleet, "west", "e")).Error().To(MatchError(ContainSubstring("already joined as east")))
	g.Expect(registered(fleet, "east", "w")).Error().To(MatchError(ContainSubstring("belongs to another cluster")))
}
