package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// ModuleDir returns the read-only source directory of a tool's Go module, which holds its CRDs
// and other manifests.
func ModuleDir(ctx context.Context, tool Tool) (string, error) {
	src, err := tool.source()
	if err != nil {
		return "", err
	}
	pin, err := readPin(src)
	if err != nil {
		return "", err
	}
	if _, err := pin.runGo(ctx, "mod", "download", src.module); err != nil {
		return "", err
	}
	return pin.runGo(ctx, "list", "-m", "-f", "{{.Dir}}", src.module)
}

func fromModule(ctx context.Context, tool Tool, src source) (string, error) {
	pin, err := readPin(src)
	if err != nil {
		return "", err
	}
	key := fmt.Sprintf("%s-%s-%s", tool, pin.version, pin.digest)
	activity := fmt.Sprintf("Building %s %s (once; this can take minutes)", tool, pin.version)
	dir, err := cached(ctx, key, activity, func(dir string) error {
		_, err := pin.runGo(ctx, "build", "-ldflags", linkerFlags(src, pin.version),
			"-o", filepath.Join(dir, string(tool)), path.Join(src.module, src.command))
		return err
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, string(tool)), nil
}

// pin is a module under hack/tools, and the version of one tool in it.
type pin struct {
	dir     string
	version string
	digest  string // Of go.mod, so that a changed dependency also rebuilds the tool.
}

func readPin(src source) (pin, error) {
	root, err := Root()
	if err != nil {
		return pin{}, err
	}
	dir := filepath.Join(root, "hack", "tools", src.pinnedIn)
	name := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(name)
	if err != nil {
		return pin{}, err
	}
	file, err := modfile.ParseLax(name, data, nil)
	if err != nil {
		return pin{}, err
	}
	for _, required := range file.Require {
		if required.Mod.Path == src.module {
			return pin{dir, required.Mod.Version, fmt.Sprintf("%.4x", sha256.Sum256(data))}, nil
		}
	}
	return pin{}, fmt.Errorf("%s does not require %s: add it with `go get -tool`", name, src.module)
}

// runGo runs the go command with the Makefile's flags, so that tools and project share compiled
// packages.
func (p pin) runGo(ctx context.Context, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = p.dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false -trimpath", "GOWORK=off", "GOOS=", "GOARCH=")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s in %s: %w\n%s", strings.Join(args, " "), p.dir, err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

// linkerFlags stamps Kubernetes with its version, without which Kueue and Helm refuse the server.
func linkerFlags(src source, version string) string {
	flags := "-s -w"
	if src.module != kubernetesModule {
		return flags
	}
	major, minor, _ := strings.Cut(strings.TrimPrefix(semver.MajorMinor(version), "v"), ".")
	return fmt.Sprintf("%[1]s -X %[2]s.gitVersion=%[3]s -X %[2]s.gitMajor=%[4]s -X %[2]s.gitMinor=%[5]s",
		flags, "k8s.io/component-base/version", version, major, minor)
}
