// Package apiserver starts a bare API server for a test: no controller, node or webhook is behind it.
package apiserver

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// Server is a running API server and its etcd, on loopback.
type Server struct {
	// Client and Config are an administrator's, and Kubeconfig is the same as a file's content.
	Client     client.WithWatch
	Config     *rest.Config
	Kubeconfig []byte

	env *envtest.Environment
}

// Start returns a server with the CRDs of these charts, such as "hub" or "worker". It takes
// seconds, so the tests of a package should share one.
func Start(ctx context.Context, charts ...string) (*Server, error) {
	root, rootErr := tools.Root()
	etcd, etcdErr := tools.Path(ctx, tools.Etcd)
	apiServer, apiServerErr := tools.Path(ctx, tools.APIServer)
	if err := errors.Join(rootErr, etcdErr, apiServerErr); err != nil {
		return nil, err
	}
	s := &Server{env: &envtest.Environment{
		UseExistingCluster: new(false), ErrorIfCRDPathMissing: true,
		ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: 2 * time.Minute,
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: 2 * time.Minute},
		ControlPlane:      envtest.ControlPlane{Etcd: &envtest.Etcd{Path: etcd}, APIServer: &envtest.APIServer{Path: apiServer}},
	}}
	for _, chart := range charts {
		s.env.CRDDirectoryPaths = append(s.env.CRDDirectoryPaths, filepath.Join(root, "charts", chart, "files", "crds"))
	}
	s.env.ControlPlane.APIServer.Configure().
		// A webhook then fails for want of endpoints, instead of dialling its Service's address.
		Set("enable-aggregator-routing", "true").
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")

	var err error
	if s.Config, err = s.env.Start(); err != nil {
		return nil, fmt.Errorf("starting an API server: %w", err)
	}
	s.Kubeconfig = s.env.KubeConfig
	if s.Client, err = s.As(""); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// As returns a client that acts as another user.
func (s *Server) As(user string, groups ...string) (client.WithWatch, error) {
	config, kinds := rest.CopyConfig(s.Config), scheme.New()
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	if err := apiextensionsv1.AddToScheme(kinds); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: kinds})
}

// Stop ends the server.
func (s *Server) Stop() error { return s.env.Stop() }

// Main is a TestMain that starts a server into *shared, runs the tests, and stops it.
func Main(m *testing.M, shared **Server, charts ...string) {
	log.SetLogger(logr.Discard())
	// Fuzzing needs no server, and kills its processes before they could stop one.
	if flag.Parse(); flag.Lookup("test.fuzz").Value.String() != "" {
		m.Run()
		return
	}
	server, err := Start(context.Background(), charts...)
	if err == nil {
		*shared = server
		m.Run()
		err = server.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
