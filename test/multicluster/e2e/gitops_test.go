//go:build e2e

package e2e

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
)

// Argo CD renders a chart without a cluster, and runs its pre-install hooks first.
var _ = DescribeTable("The install check", func(chart, outcome, says string) {
	name := "trainyard-" + chart + "-install-check"
	hooks := filepath.Join(GinkgoT().TempDir(), "hooks.yaml")
	Expect(os.WriteFile(hooks, []byte(run("helm", "template", releaseChart(chart), "-n", api.DefaultNamespace, "--show-only", "templates/install-check.yaml")), 0o600)).To(Succeed())
	east.loadArchive(releaseImage(chart))
	east.kubectl("apply", "-f", hooks)
	DeferCleanup(east.kubectl, "delete", "-f", hooks)
	east.kubectl("wait", "-n", api.DefaultNamespace, "job/"+name, "--for=condition="+outcome, "--timeout", patience.String())
	Expect(east.kubectl("logs", "-n", api.DefaultNamespace, "job/"+name)).To(ContainSubstring(says))
},
	Entry("passes beside its own release", "worker", "Complete", ""),
	Entry("stops the other chart", "hub", "Failed", "this cluster has trainyard-worker"),
)
