package serving

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	caKey        = "ca.crt"
	reloadPeriod = 10 * time.Second
)

// Certificates serves the process's certificate, and follows its renewals.
type Certificates struct {
	current atomic.Pointer[bundle]
}

type bundle struct {
	certificate tls.Certificate
	ca          []byte
}

// Get is a tls.Config's GetCertificate.
func (c *Certificates) Get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if current := c.current.Load(); current != nil {
		return &current.certificate, nil
	}
	return nil, errors.New("the certificate has not been issued yet")
}

// CA returns the PEM certificates of the issuer, or nil if there are none yet.
func (c *Certificates) CA() []byte {
	if current := c.current.Load(); current != nil {
		return current.ca
	}
	return nil
}

// Source says where the certificate comes from.
type Source struct {
	// Dir has the certificate's files.
	Dir string
	// Managed has the process issue and renew the certificate, for the Service and webhooks of this
	// name and for these APIServices.
	Managed     bool
	Service     client.ObjectKey
	APIServices []string
	NoWebhooks  bool
}

// Setup has every replica load the certificate.
func (c *Certificates) Setup(mgr manager.Manager, from Source) error {
	read := func(context.Context) (map[string][]byte, error) { return readDir(from.Dir) }
	if from.Managed {
		key := client.ObjectKey{Namespace: from.Service.Namespace, Name: from.Service.Name + "-cert"}
		if err := addRotator(mgr, from, key); err != nil {
			return fmt.Errorf("managing certificates: %w", err)
		}
		// From the API, because the kubelet takes a minute or more to refresh a mounted Secret.
		read = func(ctx context.Context) (map[string][]byte, error) {
			var secret corev1.Secret
			err := mgr.GetAPIReader().Get(ctx, key, &secret)
			return secret.Data, err
		}
	} else if err := c.load(context.Background(), read); err != nil {
		return fmt.Errorf("reading the certificate in --cert-dir: %w", err)
	}

	return mgr.Add(OnEveryReplica(func(ctx context.Context) error {
		for {
			pause := reloadPeriod
			if err := c.load(ctx, read); err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Info("Waiting for a usable certificate", "cause", err.Error())
				pause = time.Second
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(pause):
			}
		}
	}))
}

func (c *Certificates) load(ctx context.Context, read func(context.Context) (map[string][]byte, error)) error {
	files, err := read(ctx)
	if err != nil {
		return err
	}
	certificate, err := tls.X509KeyPair(files[corev1.TLSCertKey], files[corev1.TLSPrivateKeyKey])
	if err != nil {
		return err
	}
	c.current.Store(&bundle{certificate, files[caKey]})
	return nil
}

func readDir(dir string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey, caKey} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil && (name != caKey || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		files[name] = data
	}
	return files, nil
}

func addRotator(mgr manager.Manager, from Source, secret client.ObjectKey) error {
	name := from.Service.Name
	var targets []rotator.WebhookInfo
	if !from.NoWebhooks {
		targets = []rotator.WebhookInfo{{Name: name, Type: rotator.Validating}, {Name: name, Type: rotator.Mutating}}
	}
	for _, service := range from.APIServices {
		targets = append(targets, rotator.WebhookInfo{Name: service, Type: rotator.APIService})
	}
	return rotator.AddRotator(mgr, &rotator.CertRotator{
		SecretKey: secret, CertDir: from.Dir, Webhooks: targets, FieldOwner: name, IsReady: make(chan struct{}),
		CAName: name + "-ca", CAOrganization: "trainyard", DNSName: name + "." + from.Service.Namespace + ".svc",
	})
}
