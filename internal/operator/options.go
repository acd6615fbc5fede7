// Package operator holds what the hub's and the worker's processes share: flags, logging,
// health, and the manager's settings.
package operator

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"go.uber.org/zap/zapcore"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/internal/version"
)

// Options are the flags of both binaries.
type Options struct {
	// Name is api.HubName or api.WorkerName.
	Name string

	Namespace      string
	LeaderElect    bool
	LeaseDuration  time.Duration
	HealthAddress  string
	HealthTimeout  time.Duration
	MetricsAddress string
	MetricsSecure  bool
	PprofAddress   string
	WebhookAddress string
	CertDir        string
	ManageCerts    bool
	KueueUsername  string
	// PriorityClasses are those that anyone may name for a job, separated by commas.
	PriorityClasses string
	// HideOutput keeps what containers write out of the status of jobs.
	HideOutput bool
	// BesideHub is true of a worker in the hub's own cluster.
	BesideHub bool

	archive      objectstore.Options
	logLevel     zapcore.Level
	showVersion  bool
	checkInstall bool
}

func (o *Options) addFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.Namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), api.DefaultNamespace), "The namespace that this controller is installed in.")
	flags.BoolVar(&o.LeaderElect, "leader-elect", true, "Let only one replica reconcile at a time.")
	flags.DurationVar(&o.LeaseDuration, "leader-elect-lease-duration", 15*time.Second, "How long a dead leader keeps the others waiting.")
	flags.StringVar(&o.HealthAddress, "health-probe-bind-address", ":8081", "The address of /healthz and /readyz.")
	flags.DurationVar(&o.HealthTimeout, "health-timeout", defaultHealthTimeout, "How long a broken watch or a stuck controller may last before both probes fail.")
	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8443", "The address of /metrics, or 0 for none.")
	flags.BoolVar(&o.MetricsSecure, "metrics-secure", true, "Serve metrics over TLS, to callers that RBAC allows.")
	flags.StringVar(&o.PprofAddress, "pprof-bind-address", "", "The address of /debug/pprof, which has no authentication. Off if empty.")
	flags.StringVar(&o.WebhookAddress, "webhook-bind-address", ":9443", "The address of the admission webhooks.")
	flags.StringVar(&o.CertDir, "cert-dir", "/var/run/trainyard/certs", "The directory with tls.crt, tls.key and ca.crt, for every port.")
	flags.BoolVar(&o.ManageCerts, "manage-certs", false, "Issue and renew the certificate in the Secret "+o.Name+"-cert, which is mounted at --cert-dir.")
	flags.StringVar(&o.KueueUsername, "kueue-username", "system:serviceaccount:kueue-system:kueue-controller-manager",
		"Kueue's identity, whose updates must not erase a job's TTL.")
	flags.StringVar(&o.PriorityClasses, "priority-classes", "", "The PriorityClasses that anyone may name in "+api.AnnotationPriorityClass+", separated by commas.")
	flags.BoolVar(&o.HideOutput, "hide-output", false, "Keep the last output of a failed container out of its job's status.")
	o.archive.AddFlags(flags)
	flags.BoolVar(&o.checkInstall, "check-install", false, "Exit at once, and fail if this cluster has another TrainJob controller.")
	flags.Var(&o.logLevel, "log-level", "debug, info or error.")
	flags.BoolVar(&o.showVersion, "version", false, "Print the version and exit.")
}

// Main parses the command line, on which the caller has put its own flags, and runs the controller
// until a signal ends it.
func Main(options *Options, run func(context.Context, *rest.Config) error) {
	options.addFlags(flag.CommandLine)
	flag.Parse()
	if options.showVersion {
		fmt.Println(options.Name, version.Version)
		return
	}
	logger := zap.New(zap.Level(options.logLevel), zap.StacktraceLevel(zapcore.PanicLevel))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)

	config, err := ctrl.GetConfig()
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; see --help", flag.Arg(0))
	case options.LeaseDuration < time.Second:
		err = errors.New("--leader-elect-lease-duration must be at least 1s")
	case options.HealthTimeout < time.Second:
		err = errors.New("--health-timeout must be at least 1s")
	case err != nil:
		err = fmt.Errorf("finding the cluster; pass --kubeconfig when running outside one: %w", err)
	case options.checkInstall:
		err = checkInstall(ctrl.SetupSignalHandler(), config, options)
	default:
		// The API server is near, so compression would only cost CPU on both sides.
		config.UserAgent, config.DisableCompression = options.Name+"/"+version.Version, true
		logger.Info("Starting", "name", options.Name, "version", version.Version)
		err = run(ctrl.SetupSignalHandler(), config)
	}
	if err != nil {
		logger.Error(err, "Stopped")
		// Kubernetes shows this file in the pod's status. Outside a pod it does not exist.
		if file, openErr := os.OpenFile("/dev/termination-log", os.O_WRONLY, 0); openErr == nil {
			_, _ = fmt.Fprint(file, err)
		}
		os.Exit(1)
	}
}
