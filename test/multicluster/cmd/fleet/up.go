package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// readyMessage is all that serve writes to standard output.
const readyMessage = "ready"

// up starts `fleet serve` in a session of its own and relays its progress until it is ready. The
// pipes between them close at that point, so a caller that captures up's output is not held up.
func up(ctx context.Context, options fleet.Options) error {
	if err := options.Validate(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	server := exec.Command(self, "serve", "--dir", options.Dir, "--kueue", string(options.Kueue), fmt.Sprintf("--archive=%t", options.Archive),
		"--tunnel", strings.Join(options.Tunnel, ","), fmt.Sprintf("--beside-hub=%t", options.BesideHub))
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A server that is not ready yet gives up when its input closes, which also covers up's death.
	lifeline, inErr := server.StdinPipe()
	outcome, outErr := server.StdoutPipe()
	progress, errErr := server.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = lifeline.Close() })()

	_, _ = io.Copy(os.Stderr, progress) // Progress is a courtesy; the outcome decides.
	if message, _ := io.ReadAll(outcome); string(message) != readyMessage {
		return fmt.Errorf("the fleet did not start (%w)", server.Wait())
	}
	fmt.Printf(`The fleet is up. Its pods are simulated: no container runs.

  export KUBECONFIG=%s PATH=%s:$PATH
  kubectl get workerclusters
  kubectl apply -f examples/completes.yaml

Logs are in %s. Stop it with: fleet down
`, absolute(options.Dir, fleet.HubName+".kubeconfig"), absolute(options.Dir, "bin"), filepath.Join(options.Dir, "logs"))
	return nil
}

func absolute(dir, name string) string {
	path := filepath.Join(dir, name)
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
