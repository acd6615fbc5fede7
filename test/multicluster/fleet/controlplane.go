package fleet

import (
	"context"
	"crypto/x509"
	"errors"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"
)

const (
	frontProxyUser = "front-proxy"
	signingKeyFile = "service-account.key"
)

// highRateLimit lifts the client-side limits that would slow bursts of jobs.
var highRateLimit = []string{"--kube-api-qps=1000", "--kube-api-burst=2000"}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	etcd, err := c.defineEtcd(ctx)
	if err != nil {
		return err
	}
	c.etcdPort = etcd
	if err := c.defineAPIServer(ctx, etcd); err != nil {
		return err
	}
	if err := c.Process(Etcd).Start(ctx); err != nil {
		return err
	}
	return c.Process(APIServer).Start(ctx)
}

func (c *Cluster) defineEtcd(ctx context.Context) (clients port, err error) {
	var peers port
	if err := c.fleet.ports.take(&clients, &peers); err != nil {
		return 0, err
	}
	return clients, c.define(ctx, string(Etcd), &Process{
		Component: Etcd,
		ready:     answers(probeClient, clients.http()+"/health"),
		args: []string{
			"--data-dir=" + c.EtcdDir(),
			"--listen-client-urls=" + clients.http(),
			"--advertise-client-urls=" + clients.http(),
			"--listen-peer-urls=" + peers.http(),
			"--initial-advertise-peer-urls=" + peers.http(),
			"--initial-cluster=default=" + peers.http(),
			"--unsafe-no-fsync",
			"--log-level=error",
		},
	})
}

func (c *Cluster) defineAPIServer(ctx context.Context, etcd port) error {
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	frontProxy := c.path("front-proxy")
	_, keyErr := c.writeFile(signingKeyFile, signingKey)
	tokens, tokensErr := c.createUsers()
	auditFlags, auditErr := c.auditFlags()
	if err := errors.Join(keyErr, tokensErr, auditErr,
		c.fleet.proxyCA.issueInto(frontProxy, frontProxyUser, x509.ExtKeyUsageClientAuth)); err != nil {
		return err
	}
	admin, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	return c.define(ctx, string(APIServer), &Process{
		Component: APIServer,
		ready:     answers(admin, c.apiPort.https()+"/readyz"),
		args: append([]string{
			"--etcd-servers=" + etcd.http(),
			"--bind-address=" + loopback,
			"--secure-port=" + c.apiPort.String(),
			"--advertise-address=" + loopback,
			"--endpoint-reconciler-type=none", // It refuses a loopback address.
			"--tls-cert-file=" + filepath.Join(c.certDir(), certFile),
			"--tls-private-key-file=" + filepath.Join(c.certDir(), keyFile),
			"--client-ca-file=" + filepath.Join(c.certDir(), caFile),
			"--token-auth-file=" + tokens,
			"--authorization-mode=RBAC",
			"--service-account-issuer=" + c.apiPort.https(),
			"--service-account-key-file=" + c.path(signingKeyFile),
			"--service-account-signing-key-file=" + c.path(signingKeyFile),
			"--service-cluster-ip-range=10.96.0.0/16",
			"--requestheader-client-ca-file=" + filepath.Join(frontProxy, caFile),
			"--requestheader-allowed-names=" + frontProxyUser,
			"--requestheader-username-headers=X-Remote-User",
			"--requestheader-group-headers=X-Remote-Group",
			"--requestheader-extra-headers-prefix=X-Remote-Extra-",
			"--proxy-client-cert-file=" + filepath.Join(frontProxy, certFile),
			"--proxy-client-key-file=" + filepath.Join(frontProxy, keyFile),
			"--kubelet-preferred-address-types=InternalIP",
			"--disable-admission-plugins=TaintNodesByCondition", // Nodes are created Ready.
			"--enable-priority-and-fairness=false",
			"--max-requests-inflight=2000",
			"--max-mutating-requests-inflight=1000",
		}, auditFlags...),
	})
}

func (c *Cluster) defineControllerManager(ctx context.Context) error {
	controllers := []string{
		"clusterrole-aggregation", "garbagecollector", "job", "namespace", "pvc-protection",
		"resourcequota", "serviceaccount", "serviceaccount-token",
	}
	if (c.role == workerRole || c.fleet.options.BesideHub) && c.fleet.options.runs(KWOK) {
		controllers = append(controllers, "nodelifecycle", "podgc", "resource-claim-controller")
	}
	return c.define(ctx, string(ControllerManager), &Process{
		Component: ControllerManager,
		args: append([]string{
			"--kubeconfig=" + c.componentKubeconfig(ControllerManager),
			"--controllers=" + strings.Join(controllers, ","),
			"--service-account-private-key-file=" + c.path(signingKeyFile),
			"--root-ca-file=" + filepath.Join(c.certDir(), caFile),
			"--node-monitor-grace-period=8760h", // The nodes send no heartbeats.
			"--leader-elect=false",
			"--secure-port=0",
		}, highRateLimit...),
	})
}

func (c *Cluster) defineScheduler(ctx context.Context) error {
	if !c.fleet.options.runs(Scheduler) {
		return nil
	}
	return c.define(ctx, string(Scheduler), &Process{
		Component: Scheduler,
		args: append([]string{
			"--kubeconfig=" + c.componentKubeconfig(Scheduler),
			"--leader-elect=false",
			"--secure-port=0",
		}, highRateLimit...),
	})
}
