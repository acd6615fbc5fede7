package fleet

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Kubectl runs kubectl as the cluster's administrator. It returns standard output and standard
// error together, so warnings are included.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	out, err := c.KubectlCommand(ctx, args...).CombinedOutput()
	if err != nil {
		return string(out), fmt.Errorf("kubectl %s on %s: %w: %s", strings.Join(args, " "), c.Name, err, out)
	}
	return string(out), nil
}

// KubectlCommand prepares kubectl, for a caller that sets its input or streams its output. It runs
// at the top of the checkout, and finds the plugin that `make build` made.
func (c *Cluster) KubectlCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.fleet.workspace.path(binDir, "kubectl"), args...)
	cmd.Dir = c.fleet.root
	cmd.SysProcAttr = childAttributes()
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+c.Kubeconfig,
		"KUBECACHEDIR="+c.path("kubectl-cache"),
		"PATH="+c.fleet.workspace.path(binDir)+string(os.PathListSeparator)+os.Getenv("PATH"),
	)
	return cmd
}

// PluginCommand runs kubectl trainyard as the administrator, without kubectl before it.
func (c *Cluster) PluginCommand(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, filepath.Join(c.fleet.root, "bin", "kubectl-trainyard"), append([]string{"--kubeconfig=" + c.Kubeconfig}, args...)...)
}
