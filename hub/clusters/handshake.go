package clusters

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/version"
)

// localPort differs with each attempt, and would rewrite the status each time.
var localPort = regexp.MustCompile(`\S+:\d+->`)

// source is one version of a kubeconfig Secret.
type source struct {
	name, version, text string
}

func (l *link) source(ctx context.Context) source {
	m := l.fleet.Member(l.name)
	if m == nil {
		return source{}
	}
	var secret corev1.Secret
	name := m.Object.Spec.KubeconfigSecretRef.Name
	if l.fleet.mgr.GetClient().Get(ctx, client.ObjectKey{Namespace: l.fleet.namespace, Name: name}, &secret) != nil {
		return source{name: name}
	}
	return source{name, secret.ResourceVersion, string(secret.Data[api.KubeconfigKey])}
}

// dial returns a connection whose worker is the right one and whose caches are full.
func (l *link) dial(ctx context.Context, from source) (*Connection, error) {
	secret := l.fleet.namespace + "/" + from.name
	switch {
	case from.version == "":
		return nil, &Finding{api.ReasonKubeconfigMissing, fmt.Sprintf("Secret %s does not exist; create it, or run kubectl trainyard join", secret)}
	case from.text == "":
		return nil, &Finding{api.ReasonKubeconfigMissing, fmt.Sprintf("Secret %s has nothing under the key %q", secret, api.KubeconfigKey)}
	}
	config, err := kubeconfig.Parse([]byte(from.text))
	if err != nil {
		return nil, &Finding{api.ReasonKubeconfigRefused, fmt.Sprintf("the kubeconfig in Secret %s is refused: %v", secret, err)}
	}
	c, err := newConnection(ctx, l.name, config, l.fleet.mgr.GetScheme())
	if err != nil {
		return nil, &Finding{api.ReasonKubeconfigRefused, fmt.Sprintf("no client can be made from the kubeconfig in Secret %s", secret)}
	}
	if err = l.handshake(ctx, c); err == nil {
		err = c.watchWorker()
	}
	if err != nil {
		c.close()
		return nil, c.diagnose(err)
	}
	return c, nil
}

func (l *link) handshake(ctx context.Context, c *Connection) (err error) {
	probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if c.identity, err = identityOf(probeCtx, c.Client); err != nil {
		return err
	}
	if c.identity == l.fleet.Hub {
		return &Finding{api.ReasonWorkerNotInstalled, "the kubeconfig leads to the hub itself, which cannot be its own worker"}
	}
	report, err := c.liveReport(ctx)
	if err != nil {
		return err
	}
	if err := checkProtocol(report); err != nil {
		return err
	}
	// An informer would retry a refusal in silence.
	if err := c.Client.List(ctx, &trainerv1.TrainJobList{}, client.Limit(1)); err != nil {
		return err
	}
	if err := l.fleet.claim(l, c.identity); err != nil {
		return err
	}
	c.greeted = report
	return l.renew(ctx, c, report)
}

func (c *Connection) liveReport(ctx context.Context) (*yardv1.WorkerReportStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var report yardv1.WorkerReport
	if err := c.Client.Get(ctx, client.ObjectKey{Name: yardv1.WorkerReportName}, &report); err != nil {
		return nil, err
	}
	bound(&report)
	return &report.Status, nil
}

func checkProtocol(report *yardv1.WorkerReportStatus) error {
	if report.Protocol == yardv1.Protocol {
		return nil
	}
	older := "worker"
	if report.Protocol > yardv1.Protocol {
		older = "hub"
	}
	return &Finding{api.ReasonVersionSkew, fmt.Sprintf("the worker (%s) speaks protocol %d and the hub (%s) protocol %d; upgrade the %s",
		report.Version, report.Protocol, version.Version, yardv1.Protocol, older)}
}

// diagnose names the cause of a failed call, and the next step.
func (c *Connection) diagnose(err error) *Finding {
	if finding, ok := errors.AsType[*Finding](err); ok {
		return finding
	}
	detail := text.Line(localPort.ReplaceAllString(c.Redact(err.Error()), ""), 500)
	switch {
	case apierrors.IsUnauthorized(err):
		return &Finding{api.ReasonUnauthorized, "the worker rejects the hub's credential, which may have been revoked or expired; run kubectl trainyard join again"}
	case apierrors.IsForbidden(err):
		return &Finding{api.ReasonForbidden, "the hub's credential lacks a permission that the worker chart gives; is that chart installed? " + detail}
	case apierrors.IsNotFound(err):
		return &Finding{api.ReasonWorkerNotInstalled, "the cluster lacks Trainyard's CRDs or its WorkerReport; install the worker chart and check that its pods run"}
	case errors.Is(err, context.DeadlineExceeded):
		return &Finding{api.ReasonUnreachable, "the worker's API server does not answer; check the network path from the hub"}
	}
	return &Finding{api.ReasonUnreachable, "the worker's API server cannot be reached: " + detail}
}

// Redact removes the credential from text that the worker, or something in its place, has sent.
func (c *Connection) Redact(s string) string {
	if c.config.BearerToken == "" {
		return s
	}
	return strings.ReplaceAll(s, c.config.BearerToken, "<token>")
}

// bound cuts a report down to what an honest worker sends.
func bound(report *yardv1.WorkerReport) {
	s := &report.Status
	s.Version = text.Line(s.Version, 64)
	s.HeartbeatInterval.Duration = min(max(s.HeartbeatInterval.Duration, time.Second), time.Minute)
	s.Namespaces, s.Queues, s.Counted = first(s.Namespaces, yardv1.MaxNamespaces), first(s.Queues, yardv1.MaxQueues), first(s.Counted, yardv1.MaxCountedJobs)
	s.NodeShapes = first(s.NodeShapes, yardv1.MaxNodeShapes)
	groups := yardv1.MaxFreeGroups
	for i := range s.NodeShapes {
		s.NodeShapes[i].Free = first(s.NodeShapes[i].Free, groups)
		groups -= len(s.NodeShapes[i].Free)
	}
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }
