// Package browser runs the dashboard, and Chromium to look at it.
package browser

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/launcher/flags"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// Start starts the Chromium on the PATH, without a window.
func Start() (_ *rod.Browser, stop func(), _ error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return nil, nil, fmt.Errorf("%w; make chromium installs it", err)
	}
	// Leakless would write a helper program of rod's own to disk.
	chromium := launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0)
	for _, flag := range []flags.Flag{"disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		chromium.Set(flag)
	}
	address, err := chromium.Launch()
	if err != nil {
		return nil, nil, err
	}
	browser := rod.New().ControlURL(address).NoDefaultDevice()
	return browser, func() {
		_ = browser.Close() // Kill sees to one that does not answer.
		chromium.Kill()
		chromium.Cleanup()
	}, browser.Connect()
}

// Dashboard runs kubectl trainyard ui with these flags, and returns its address up to the token's slash.
func Dashboard(hub *fleet.Cluster, flags ...string) (root string, stop func(), _ error) {
	ctx, cancel := context.WithCancel(context.Background())
	ui := hub.PluginCommand(ctx, append([]string{"ui", "--open=false"}, flags...)...)
	var complaints strings.Builder
	ui.Stderr = &complaints
	stop = func() {
		cancel()
		_ = ui.Wait() // It was killed.
	}
	out, err := ui.StdoutPipe()
	if err = errors.Join(err, ui.Start()); err != nil {
		stop()
		return "", nil, err
	}
	address, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		stop()
		return "", nil, fmt.Errorf("the dashboard did not start: %s", &complaints)
	}
	return address[:strings.LastIndex(address, "/")+1], stop, nil
}
