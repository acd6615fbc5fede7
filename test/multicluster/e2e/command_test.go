//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// putToolsOnPath makes the pinned tools and the released plugin the ones that commands find.
func putToolsOnPath(ctx context.Context) {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	for _, tool := range []tools.Tool{tools.Helm, tools.Kind, tools.Kubectl} {
		path, err := tools.Path(ctx, tool)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.Symlink(path, filepath.Join(dir, string(tool)))).To(Succeed())
	}
	plugin := releaseFile(fmt.Sprintf("kubectl-trainyard_*_%s_%s", runtime.GOOS, runtime.GOARCH))
	Expect(os.Symlink(plugin, filepath.Join(dir, "kubectl-trainyard"))).To(Succeed())
	GinkgoT().Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	GinkgoT().Setenv("KUBECACHEDIR", GinkgoT().TempDir())
}

// try runs a command and returns its standard output. An error holds both of its outputs.
func try(command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %s\n%s%s", strings.Join(command, " "), err.Error(), out, &stderr)
	}
	return string(out), nil
}

// run is try for a command that must succeed.
func run(command ...string) string {
	GinkgoHelper()
	out, err := try(command...)
	Expect(err).NotTo(HaveOccurred())
	return out
}
