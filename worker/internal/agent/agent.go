// Package agent is the worker's end of a tunnel. It redeems an invitation, keeps its credential
// fresh, and keeps a tunnel open to each of the hub's replicas. Every replica of the worker runs one.
package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/serving"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/tunnel"
	"github.com/trainyard-dev/trainyard/internal/version"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// The keys of the Secret api.TunnelSecretName. The chart writes the first, and the agent the others.
const (
	invitationKey = "invitation"
	redeemedKey   = "redeemed"
	accessKey     = "access"
)

const (
	callTimeout = 15 * time.Second
	retryPause  = 5 * time.Second
)

// Agent does nothing until its Secret has an invitation.
type Agent struct {
	Client    client.Client
	Live      client.Reader
	Namespace string
	Clock     clock.Clock

	// own is this cluster's API server, the only place that a stream is ever joined to.
	own     *rest.Config
	changed requeue.Signal
	// nextRenewal and stopDialling are Start's alone.
	nextRenewal  time.Time
	stopDialling context.CancelFunc

	mu     sync.Mutex
	access tunnel.Access
	// invitationProblem outranks message.
	invitationProblem string
	status            yardv1.TunnelStatus
}

// Setup adds the agent to a manager, whose cache must hold its Secret.
func (a *Agent) Setup(ctx context.Context, mgr manager.Manager) error {
	a.own, a.changed, a.stopDialling = rest.CopyConfig(mgr.GetConfig()), requeue.NewSignal(), func() {}
	return errors.Join(watch.OnChange(ctx, mgr.GetCache(), &corev1.Secret{}, func(*corev1.Secret) { a.changed.Raise() }), mgr.Add(serving.OnEveryReplica(a.run)))
}

// Status is for the worker's report.
func (a *Agent) Status() yardv1.TunnelStatus {
	a.mu.Lock()
	defer a.mu.Unlock()
	status := a.status
	if a.invitationProblem != "" {
		status.Message = strings.TrimSuffix(a.invitationProblem+"; "+status.Message, "; ")
	}
	return status
}

func (a *Agent) change(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *Agent) run(ctx context.Context) error {
	for {
		pause := time.Minute
		if !a.follow(ctx) {
			pause = retryPause
		}
		select {
		case <-a.changed:
		case <-a.Clock.After(pause):
		case <-ctx.Done():
			return nil
		}
	}
}

// follow does what the Secret calls for, and tells whether all of it is done.
func (a *Agent) follow(ctx context.Context) (done bool) {
	var secret corev1.Secret
	if err := a.Client.Get(ctx, client.ObjectKey{Namespace: a.Namespace, Name: api.TunnelSecretName}, &secret); client.IgnoreNotFound(err) != nil {
		return false
	}
	access, _ := tunnel.Decode(string(secret.Data[accessKey]))
	a.use(ctx, access)
	problem := func(err error) string {
		if err == nil || apierrors.IsConflict(err) {
			return ""
		}
		return text.Line(err.Error(), 500)
	}

	var err error
	if invitation := secret.Data[invitationKey]; len(invitation) > 0 && !bytes.Equal(secret.Data[redeemedKey], digestOf(invitation)) {
		err = a.redeem(ctx, &secret)
	}
	a.change(func() { a.invitationProblem = problem(err) })
	if now := a.Clock.Now(); !credential.Read(access.Token).Due(now) {
		a.change(func() { a.status.RenewalProblem = "" })
	} else if !now.Before(a.nextRenewal) {
		a.nextRenewal = now.Add(credential.RenewalPause)
		renewErr := a.exchange(ctx, &secret, access, logsv1.SubresourceToken, nil)
		a.change(func() { a.status.RenewalProblem = problem(renewErr) })
	}
	return err == nil
}

// use keeps the tunnels as they are when only the token is new.
func (a *Agent) use(ctx context.Context, access tunnel.Access) {
	a.mu.Lock()
	defer a.mu.Unlock()
	was := a.access
	if a.access = access; was.Server != access.Server || was.Cluster != access.Cluster {
		a.stopDialling()
		if a.status = (yardv1.TunnelStatus{}); access.Server != "" {
			ctx, a.stopDialling = context.WithCancel(ctx)
			go a.keepOpen(ctx)
		}
	}
	a.status.CredentialExpiry = metav1.NewTime(credential.Read(access.Token).Expires)
}

func digestOf(invitation []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(invitation)) }

// redeem binds the hub's token to the agent's Secret, so that deleting that revokes both directions.
func (a *Agent) redeem(ctx context.Context, secret *corev1.Secret) error {
	invitation, err := tunnel.Decode(string(secret.Data[invitationKey]))
	if err != nil {
		return err
	}
	var system corev1.Namespace
	server, err := url.Parse(a.own.Host)
	if err := errors.Join(err, rest.LoadTLSFiles(a.own), a.Live.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)); err != nil {
		return fmt.Errorf("describing this cluster to the hub: %w", err)
	}
	offer := &tunnel.Redemption{Nonce: string(secret.UID), Identity: system.UID, ServerName: cmp.Or(a.own.ServerName, server.Hostname()), CA: a.own.CAData}
	link := client.ObjectKey{Namespace: a.Namespace, Name: api.HubLinkName}
	if offer.Token, err = credential.Issue(ctx, a.Client, link, credential.BoundTo(secret), invitation.LinkLifetime.Duration); err != nil {
		return err
	}
	redeemed := secret.DeepCopy()
	redeemed.Data[redeemedKey] = digestOf(secret.Data[invitationKey])
	if err = a.exchange(ctx, redeemed, invitation, logsv1.SubresourceInvitation, offer); apierrors.IsUnauthorized(err) {
		return errors.New("the invitation has expired, was replaced, or is another hub's; ask the hub's administrator for a new one")
	}
	return err
}

// exchange trades one token for the next, and stores that.
func (a *Agent) exchange(ctx context.Context, secret *corev1.Secret, access tunnel.Access, subresource string, offer *tunnel.Redemption) error {
	hub, err := corev1client.NewForConfig(configOf(access))
	if err != nil {
		return fmt.Errorf("the invitation's address or CA is unusable: %w", err)
	}
	body, err := json.Marshal(offer)
	if err != nil {
		return err
	}
	result := hub.RESTClient().Post().AbsPath(logsv1.TunnelPath(access.Cluster, subresource)).Timeout(callTimeout).Body(body).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	var grant tunnel.Grant
	if answer, _ := result.Raw(); json.Unmarshal(answer, &grant) != nil || grant.Token == "" {
		return errors.New("the hub's answer has no token")
	}
	access.Token = grant.Token
	secret.Data[accessKey] = []byte(access.Encode())
	return a.Client.Update(ctx, secret)
}

// configOf follows HTTPS_PROXY, as every client-go transport does.
func configOf(access tunnel.Access) *rest.Config {
	return &rest.Config{
		Host: access.Server, BearerToken: access.Token, UserAgent: api.WorkerName + "/" + version.Version,
		// HTTP/2 has no upgrades.
		TLSClientConfig: rest.TLSClientConfig{ServerName: access.ServerName, CAData: access.CA, NextProtos: []string{"http/1.1"}},
	}
}
