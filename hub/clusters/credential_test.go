package clusters

import (
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/credential"
)

// issue stores a real token of ten minutes, bound to a Secret or not.
func (r *rig) issue(bound bool) string {
	named := metav1.ObjectMeta{Namespace: r.ns, Name: api.HubLinkName}
	secret := &corev1.Secret{}
	r.Expect(server.Client.Create(r.t.Context(), &corev1.ServiceAccount{ObjectMeta: named})).To(Succeed())
	if bound {
		secret.ObjectMeta = named
		r.Expect(server.Client.Create(r.t.Context(), secret)).To(Succeed())
	}
	token, err := credential.Issue(r.t.Context(), server.Client, client.ObjectKey{Namespace: r.ns, Name: named.Name}, credential.BoundTo(secret), credential.MinLifetime)
	r.Expect(err).NotTo(HaveOccurred())
	r.store(token)
	r.register("east")
	object := r.await("east", api.ConditionReady, api.ReasonConnected, "", r.beating)
	r.Expect(object.Status.CredentialExpiry.Time).To(BeTemporally("==", credential.Read(token).Expires))
	return token
}

func (r *rig) tokenInUse() string {
	if c := r.fleet.Member("east").Connection; c != nil {
		return c.endpoint.Config.BearerToken
	}
	return ""
}

// living lets a second pass, with a heartbeat.
func (r *rig) living() {
	r.clock.Step(time.Second)
	r.beat()
}

func TestATokenRenewsItselfAtHalfLifeAndSaysWhenItCannot(t *testing.T) {
	r := newRig(t)
	first := r.issue(true)
	r.denied.Store(new(func(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, "/token") }))
	r.await("east", api.ConditionCredentialExpiring, api.ReasonNotRenewed, "lacks a permission", r.living)
	r.Expect(r.clock.Now()).To(BeTemporally("~", credential.Read(first).Issued.Add(5*time.Minute+30*time.Second), 30*time.Second))

	r.denied.Store(nil)
	r.Eventually(func() string {
		r.living()
		return r.tokenInUse()
	}).ShouldNot(BeElementOf(first, ""))
	renewed := credential.Read(r.tokenInUse())
	r.Expect(renewed.Secret).To(Equal(credential.Read(first).Secret))
	r.Expect(renewed.Lifetime()).To(Equal(credential.MinLifetime))
	r.Eventually(func() []metav1.Condition { return r.fleet.Member("east").Object.Status.Conditions }).ShouldNot(ContainElement(HaveField("Type", api.ConditionCredentialExpiring)))
}

func TestATokenThatJoinDidNotMakeIsNotRenewed(t *testing.T) {
	r := newRig(t)
	token := r.issue(false)
	r.await("east", api.ConditionCredentialExpiring, api.ReasonNotRenewed, "does not renew itself", r.living)
	r.Expect(r.store(token)).To(Equal(r.fleet.Member("east").kubeconfigVersion))
}
