package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// offline runs a command line with a kubeconfig that names no cluster.
func offline(t *testing.T, commandLine ...string) (code int, out, errOut string) {
	empty := filepath.Join(t.TempDir(), "config")
	NewWithT(t).Expect(os.WriteFile(empty, nil, 0o600)).To(Succeed())
	t.Setenv("KUBECONFIG", empty)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	return Run(t.Context(), commandLine, streams), stdout.String(), stderr.String()
}

func plugin(args string) []string { return strings.Fields("kubectl-trainyard " + args) }

func TestMistakesInTheCommandLine(t *testing.T) {
	for args, says := range map[string]string{
		"lgos a":                                    "Did you mean this?",
		"describe":                                  "missing JOB",
		"describe a b":                              `unexpected argument "b"`,
		"describe pod/a":                            "cannot name a trainjob",
		"describe a -o xml":                         "use one of json, yaml, wide",
		"logs a --node -1":                          "--node must be 0 or more",
		"logs a --tail -2":                          "--tail must be",
		"logs a --all --node 1":                     "[all node]",
		"logs a -f -p":                              "[follow previous]",
		"watch --timeout -1s":                       "use a duration",
		"watch a -A":                                "leave out --all-namespaces",
		"ttl a":                                     "missing DURATION",
		"ttl a soon":                                "is not a TTL",
		"clusters -l a===b":                         "must be a label selector",
		"cordon East":                               "cannot name a workercluster",
		"join east":                                 "--worker-context",
		"join east --invite -n a":                   "opens the namespaces",
		"join east --invite --beside-hub":           "none of the others can be",
		"join east --invite --token-lifetime 5m":    "from 10m to 30d",
		"join East --dry-run":                       "cannot name a cluster",
		"join east --dry-run -n kube-system":        "the worker's own credentials",
		"join east --dry-run -n trainyard-system":   "the worker's own credentials",
		"join east --dry-run --label gpu":           "not key=value",
		"join east --label trainyard.dev/name=a":    "always the cluster's name",
		"join east --dry-run --server http://a":     "plain HTTP",
		"join east --worker-context a --only hub":   "--only goes with --dry-run",
		"join east --dry-run --server-ca /no/where": "reading --server-ca",
	} {
		code, out, errOut := offline(t, plugin(args)...)
		NewWithT(t).Expect([]any{code, out, errOut}).To(HaveExactElements(ExitUsage, "", And(ContainSubstring(says), ContainSubstring("--help"))), args)
	}
}

func TestNoKubeconfig(t *testing.T) {
	code, _, errOut := offline(t, plugin("describe trainjob.trainer.kubeflow.org/a")...)
	NewWithT(t).Expect([]any{code, errOut}).To(HaveExactElements(ExitError, ContainSubstring("found no kubeconfig")))
}

func TestDryRunNeedsNoCluster(t *testing.T) {
	g := NewWithT(t)
	code, out, _ := offline(t, plugin("join east -n a,b --label region=us --dry-run=client -o yaml")...)
	g.Expect(code).To(Equal(ExitOK))
	g.Expect(strings.Split(out, "---\n")[1:]).To(HaveExactElements(
		ContainSubstring("name: a"), ContainSubstring("name: b"),
		And(ContainSubstring("kind: Secret"), Not(ContainSubstring("\ndata:"))),
		And(HavePrefix("# For the hub"), ContainSubstring("region: us"))))

	_, out, _ = offline(t, plugin("join east -n a --dry-run --only hub -o json")...)
	g.Expect(out).To(And(ContainSubstring(`"kind": "WorkerCluster"`), Not(ContainSubstring("Namespace"))))
}

func TestCompletesUnderKubectlsName(t *testing.T) {
	_, out, _ := offline(t, "/usr/bin/"+completerName, "ttl", "a", "n")
	NewWithT(t).Expect(out).To(Equal("never\n:4\n"))
}

func TestParseTTL(t *testing.T) {
	g := NewWithT(t)
	for value, seconds := range map[string]int32{"0": 0, "90": 90, "1h30m": 5400, "7d": 604800, "1d12h": 129600, "0.5d": 43200, "1ms": 1} {
		g.Expect(parseTTL(value)).To(HaveValue(Equal(seconds)), value)
	}
	g.Expect(parseTTL(ttlNever)).To(BeNil())
	for _, value := range []string{"", "d", "-1s", "1d-1h", "1d5", "1w", "25000d", "99999999999999999999", "nan"} {
		g.Expect(parseTTL(value)).Error().To(MatchError(ContainSubstring("is not a TTL")), value)
	}
}

func TestClusterTable(t *testing.T) {
	now := metav1.Now()
	clusters := []yardv1.WorkerCluster{
		{ObjectMeta: metav1.ObjectMeta{Name: "east", CreationTimestamp: now}, Status: yardv1.WorkerClusterStatus{
			GPUs: 8, FreeGPUs: 6, GPUModels: []yardv1.GPUModel{{Model: "H100", GPUs: 8, Free: 6}},
			Jobs: 1, Version: "v1\x1b[5m", Conditions: []metav1.Condition{{Type: api.ConditionReady, Status: metav1.ConditionTrue}},
		}},
		{ObjectMeta: metav1.ObjectMeta{Name: "new", CreationTimestamp: now}, Spec: yardv1.WorkerClusterSpec{Drain: true}},
	}
	NewWithT(t).Expect(clusterTable(clusters, true, now.Time).String()).To(Equal("" +
		"NAME   STATUS       SCHEDULING   GPUS IN USE            JOBS   AGE   FREE BY MODEL   VERSION   LABELS   MESSAGE\n" +
		"east   Ready        Open         ████░░░░░░░░░░░░ 2/8   1      0s    H100 6/8        v1 [5m    -        -\n" +
		"new    Connecting   Draining     -                      0      0s    -               -         -        -\n"))
}

func TestWhatAKubeconfigLacksIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	NewWithT(t).Expect(os.WriteFile(file, []byte(`{apiVersion: v1, kind: Config, clusters: [{name: hub, cluster: {server: "https://127.0.0.1:1"}}],
contexts: [{name: hub, context: {cluster: hub}}, {name: east, context: {cluster: eats}}]}`), 0o600)).To(Succeed())
	for args, says := range map[string]string{
		"--context hub --worker-context eest": `the context "eest" does not exist; the kubeconfig has east, hub`,
		"--context hub --worker-context east": `the cluster "eats" does not exist; the kubeconfig has hub`,
		"--context hib --invite":              `the context "hib" does not exist`,
		"--invite":                            "no current context",
	} {
		_, _, errOut := offline(t, plugin("join east --kubeconfig "+file+" "+args)...)
		NewWithT(t).Expect(errOut).To(ContainSubstring(says), args)
	}
}
