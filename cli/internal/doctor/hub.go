package doctor

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// certificateNotice is well inside the 90 days before its expiry at which the hub renews its own.
const certificateNotice = 14 * 24 * time.Hour

func (d *Doctor) podsFix() string {
	return fmt.Sprintf("see kubectl -n %s describe deployment %s; if its pods are ready, let the control plane reach their ports (docs/install.md)", d.HubNamespace, api.HubName)
}

// checkWebhooks has the API server call both, with a job that is not stored.
func (d *Doctor) checkWebhooks(ctx context.Context) Finding {
	const check = "webhooks"
	for _, configuration := range []client.Object{&admissionregistrationv1.MutatingWebhookConfiguration{}, &admissionregistrationv1.ValidatingWebhookConfiguration{}} {
		if err := d.Hub.Get(ctx, client.ObjectKey{Name: api.HubName}, configuration); err != nil {
			return failed(check, err.Error(), "run helm upgrade for the hub's chart, which puts it back")
		}
	}
	quiet := rest.CopyConfig(d.Hub.Config)
	quiet.WarningHandler = rest.NoWarnings{}
	hub, err := remote.Connect(quiet)
	if err == nil {
		err = hub.Create(ctx, d.Job.on(d.Namespace, "any"), client.DryRunAll)
	}
	switch {
	case apierrors.IsInternalError(err):
		return failed(check, err.Error(), d.podsFix())
	case err != nil:
		return failed(check, err.Error(), "choose a namespace where you may create TrainJobs with -n, and a runtime that exists with --runtime")
	}
	return ok(check, "a job is admitted")
}

func (d *Doctor) checkCertificate(ctx context.Context, now time.Time) Finding {
	var webhooks admissionregistrationv1.ValidatingWebhookConfiguration
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: d.HubNamespace, Name: api.HubName + "-cert"}
	err := errors.Join(d.Hub.Get(ctx, client.ObjectKey{Name: api.HubName}, &webhooks), d.Hub.Get(ctx, key, &secret))
	var expires time.Time
	if err == nil && len(webhooks.Webhooks) > 0 {
		expires, err = expiryOf(webhooks.Webhooks[0].ClientConfig.CABundle, secret.Data[corev1.TLSCertKey], now)
	}
	const check = "certificates"
	fix := fmt.Sprintf("with cert-manager, check its Certificate %s; otherwise empty the Secret %s, run helm upgrade and restart the hub", api.HubName, key)
	switch {
	case err != nil:
		return failed(check, err.Error(), fix)
	case expires.Before(now.Add(certificateNotice)):
		return failed(check, "the hub's certificate or its CA expires on "+expires.Format(time.DateOnly), fix)
	}
	return ok(check, "valid until "+expires.Format(time.DateOnly))
}

// expiryOf returns how long the API server will trust the hub. Without a certificate in the Secret, only the CA is known.
func expiryOf(bundle, certificate []byte, now time.Time) (time.Time, error) {
	trusted, err := certutil.ParseCertsPEM(bundle)
	if err != nil {
		return time.Time{}, errors.New("the webhooks have no CA bundle")
	}
	byExpiry := func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }
	served, err := certutil.ParseCertsPEM(certificate)
	if err != nil {
		return slices.MaxFunc(trusted, byExpiry).NotAfter, nil
	}
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now}
	options.Roots.AppendCertsFromPEM(bundle)
	options.Intermediates.AppendCertsFromPEM(certificate)
	chains, err := served[0].Verify(options)
	if err != nil {
		return time.Time{}, fmt.Errorf("the API server does not trust the hub's certificate: %w", err)
	}
	return slices.MinFunc(chains[0], byExpiry).NotAfter, nil
}

func (d *Doctor) judgeAPI(err error) Finding {
	const check = "aggregated API"
	switch {
	case apierrors.IsNotFound(err):
		return failed(check, "the hub is older than this plugin, and cannot check itself", "upgrade the hub")
	case err != nil:
		return failed(check, err.Error(), d.podsFix())
	}
	return ok(check, "it answers")
}

func judgeVersion(of, theirs, hubs string) Finding {
	if theirs != hubs {
		return warning("version", fmt.Sprintf("the %s is %s, and the hub %s", of, theirs, hubs), "upgrade the older one; some features need both to be new")
	}
	return ok("version", theirs)
}

func judgeHubArchive(own *logsv1.Check) Finding {
	switch {
	case !own.Archives:
		return ok("archive", "none is set up")
	case own.ArchiveProblem != "":
		return failed("archive", own.ArchiveProblem, "check archive.* in the hub's chart, and the bucket's policy (docs/archive.md)")
	}
	return ok("archive", "the hub can write to it")
}

// checkNamespaces finds those whose jobs no cluster could ever take. A cluster that was not reached has a nil report.
func (d *Doctor) checkNamespaces(ctx context.Context, reports []*yardv1.WorkerReportStatus) Finding {
	const check = "namespaces"
	if len(reports) == 0 {
		return failed(check, "no cluster has joined", "run kubectl trainyard join")
	}
	used := sets.New(d.Namespace)
	jobs := &metav1.PartialObjectMetadataList{}
	jobs.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind + "List"))
	if err := d.Hub.List(ctx, jobs, client.MatchingFields{"status.placement.cluster": ""}); err != nil {
		return failed(check, err.Error(), "run doctor as an administrator of the hub")
	}
	for i := range jobs.Items {
		used.Insert(jobs.Items[i].Namespace)
	}
	for _, report := range reports {
		if report == nil || report.NewNamespaceLabels != nil {
			// It may take any.
			used.Clear()
		} else {
			used.Delete(report.Namespaces...)
		}
	}
	if closed := sets.List(used); len(closed) > 0 {
		return failed(check, "no cluster is open to the jobs of "+text.List(closed, 5), openFix(closed[0]))
	}
	return ok(check, "none with jobs is known to be shut out")
}

func openFix(namespace string) string {
	return fmt.Sprintf("on a worker, run kubectl label namespace %s %s=true", namespace, api.LabelHubAccess)
}
