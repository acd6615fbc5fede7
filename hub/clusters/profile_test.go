package clusters

import (
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	inventory "sigs.k8s.io/cluster-inventory-api/apis/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"sigs.k8s.io/cluster-inventory-api/pkg/access"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

func TestAClusterProfileIsReachedThroughItsPlugin(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-inventory-api").Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(envtest.InstallCRDs(server.Config, envtest.CRDInstallOptions{
		Paths: []string{filepath.Join(strings.TrimSpace(string(module)), "config/crd/bases")}, MaxTime: time.Minute,
	})).Error().NotTo(HaveOccurred())
	dir := t.TempDir()
	plugin := func(name, script string) access.Provider {
		return access.Provider{Name: name, ProfileSourcedCLIArgsPolicy: access.ProfileSourcedCLIArgsPolicyAppend, ExecConfig: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "sh", Args: []string{"-c", script, "plugin"}, ProvideClusterInfo: true, Env: []clientcmdapi.ExecEnvVar{{Name: "DIR", Value: dir}},
		}}
	}
	good := plugin("good", `echo "$KUBERNETES_EXEC_INFO" >$DIR/info; echo >>$DIR/runs
echo "{\"status\": {\"token\": \"$*.$(wc -l <$DIR/runs)\", \"expirationTimestamp\": \"$(date -u -d 2min +%FT%TZ)\"}}"`)
	r := newRig(t, good, plugin("hung", "exec sleep 600"), plugin("broken", "echo secret >&2; exit 3"))
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.proxy.Certificate().Raw})
	offer := func(name, provider, address string) {
		r.Expect(server.Client.Create(t.Context(), &yardv1.WorkerCluster{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: yardv1.WorkerClusterSpec{ClusterProfileRef: yardv1.ClusterProfileReference{Name: name}},
		})).To(Succeed())
		r.await(name, api.ConditionReady, api.ReasonKubeconfigMissing, "ClusterProfile "+r.ns+"/"+name+" does not exist")
		profile := &inventory.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Namespace: r.ns, Name: name}, Spec: inventory.ClusterProfileSpec{ClusterManager: inventory.ClusterManager{Name: "test"}}}
		r.Expect(server.Client.Create(t.Context(), profile)).To(Succeed())
		profile.Status.AccessProviders = []inventory.AccessProvider{{Name: provider, Cluster: clientcmdv1.Cluster{
			Server: address, CertificateAuthorityData: ca, TLSServerName: "example.com", Extensions: []clientcmdv1.NamedExtension{
				{Name: "client.authentication.k8s.io/exec", Extension: runtime.RawExtension{Raw: []byte(`{"clusterName":"` + name + `"}`)}},
			},
		}}}
		r.Expect(server.Client.Status().Update(t.Context(), profile)).To(Succeed())
	}
	good.ExecConfig.Args = append(good.ExecConfig.Args, r.ns)
	offer("slow", "hung", r.proxy.URL)
	offer("plain", "good", strings.Replace(r.proxy.URL, "https", "http", 1))
	r.await("plain", api.ConditionReady, api.ReasonKubeconfigRefused, "plain HTTP")
	r.Expect(filepath.Join(dir, "runs")).NotTo(BeAnExistingFile())
	offer("foreign", "unknown", r.proxy.URL)
	r.await("foreign", api.ConditionReady, api.ReasonKubeconfigRefused, "none of its status.accessProviders")
	offer("failing", "broken", r.proxy.URL)
	r.Expect(fmt.Sprint(r.await("failing", api.ConditionReady, api.ReasonKubeconfigRefused, "exit status 3").Status)).NotTo(ContainSubstring("secret"))

	offer("east", "good", r.proxy.URL)
	r.Expect(r.await("east", api.ConditionReady, api.ReasonConnected, "", r.beating).Status.CredentialExpiry).NotTo(BeNil())
	r.Expect(os.ReadFile(filepath.Join(dir, "info"))).To(And(ContainSubstring(`"config":{"clusterName":"east"}`), ContainSubstring(`"tls-server-name":"example.com"`)))
	r.Eventually(func() string {
		r.living()
		return r.tokenInUse()
	}).Should(And(HavePrefix(r.ns+"."), Not(HaveSuffix(".1"))))
}
