package agent

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	testingclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/internal/tunnel"
	"github.com/trainyard-dev/trainyard/test/apiserver"
)

var server *apiserver.Server

func TestMain(m *testing.M) { apiserver.Main(m, &server) }

func TestTheAgentOutlastsALostAnswerAndRenewsAtHalfLife(t *testing.T) {
	g, ctx, ns := apiserver.Expectations(t), t.Context(), server.Namespace(t, "").Name
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: api.HubLinkName}}
	g.Expect(server.Client.Create(ctx, account)).To(Succeed())
	offers, failing := make(chan tunnel.Redemption, 100), atomic.Bool{}
	failing.Store(true)
	hub := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var offer tunnel.Redemption
		if path.Base(r.URL.Path) == logsv1.SubresourceInvitation && json.NewDecoder(r.Body).Decode(&offer) == nil {
			offers <- offer
		}
		token, err := credential.Issue(ctx, server.Client, client.ObjectKeyFromObject(account), authenticationv1.BoundObjectReference{}, credential.MinLifetime)
		if err != nil || failing.Load() || r.Method != http.MethodPost || json.NewEncoder(w).Encode(tunnel.Grant{Token: token}) != nil {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(hub.Close)
	invitation := tunnel.Access{
		Cluster: "east", Server: hub.URL, Token: "invited", LinkLifetime: metav1.Duration{Duration: time.Hour},
		CA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hub.Certificate().Raw}),
	}.Encode()
	// As a mail program would fold it.
	folded := invitation[:70] + "\r\n " + invitation[70:] + "\n"
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: api.TunnelSecretName}, StringData: map[string]string{invitationKey: folded}}
	g.Expect(server.Client.Create(ctx, secret)).To(Succeed())
	clock := testingclock.NewFakeClock(time.Now())
	a := &Agent{Client: server.Client, Live: server.Client, Namespace: ns, Clock: clock}
	server.Run(t, a.Setup)
	later := func() yardv1.TunnelStatus {
		if clock.HasWaiters() {
			clock.Step(time.Second)
		}
		return a.Status()
	}
	stored := func() string {
		later()
		g.Expect(server.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)).To(Succeed())
		access, _ := tunnel.Decode(string(secret.Data[accessKey]))
		return access.Token
	}

	g.Eventually(a.Status).Should(HaveField("Message", Not(BeEmpty())))
	failing.Store(false)
	g.Eventually(stored).ShouldNot(BeEmpty())
	first, lost, offer := stored(), <-offers, <-offers
	g.Expect(offer.Nonce).To(And(Equal(lost.Nonce), Not(BeEmpty())))
	g.Expect(credential.Read(offer.Token)).To(And(HaveField("Secret.UID", secret.UID), HaveField("Lifetime()", time.Hour)))

	failing.Store(true)
	g.Eventually(later).Should(HaveField("RenewalProblem", Not(BeEmpty())))
	g.Expect(clock.Now()).To(BeTemporally(">=", credential.Read(first).Issued.Add(5*time.Minute)))
	g.Expect(a.Status().Message).To(ContainSubstring("502"))
	failing.Store(false)
	g.Eventually(stored).ShouldNot(Equal(first))
	g.Eventually(a.Status).Should(HaveField("RenewalProblem", BeEmpty()))
}
