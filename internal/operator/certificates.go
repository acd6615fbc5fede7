package operator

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

	"github.com/trainyard-dev/trainyard/api"
)

const (
	caKey          = "ca.crt"
	logsAPIService = "v1alpha1.logs.trainyard.dev"
	reloadPeriod   = 10 * time.Second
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

func (c *Certificates) setup(mgr manager.Manager, o *Options) error {
	read := func(context.Context) (map[string][]byte, error) { return readDir(o.CertDir) }
	if o.ManageCerts {
		key := client.ObjectKey{Namespace: o.Namespace, Name: o.Name + "-cert"}
		if err := addRotator(mgr, o, key); err != nil {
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

func addRotator(mgr manager.Manager, o *Options, secret client.ObjectKey) error {
	targets := []rotator.WebhookInfo{{Name: o.Name, Type: rotator.Validating}, {Name: o.Name, Type: rotator.Mutating}}
	if o.Name == api.HubName {
		targets = append(targets, rotator.WebhookInfo{Name: logsAPIService, Type: rotator.APIService})
	}
	return rotator.AddRotator(mgr, &rotator.CertRotator{
		SecretKey: secret, CertDir: o.CertDir, Webhooks: targets, FieldOwner: o.Name, IsReady: make(chan struct{}),
		CAName: o.Name + "-ca", CAOrganization: "trainyard", DNSName: o.Name + "." + o.Namespace + ".svc",
	})
}
