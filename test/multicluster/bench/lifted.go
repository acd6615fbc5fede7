package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const (
	kueueModule = "sigs.k8s.io/kueue"
	// clientFile is where MultiKueue makes its workers' clients, in a call with clientArguments.
	clientFile      = "pkg/controller/admissionchecks/multikueue/multikueuecluster.go"
	clientArguments = "(restConfig, options)"
	// liftLimit goes before that call. A negative rate turns client-go's limiter off.
	liftLimit = "restConfig.QPS = -1\n"
)

// liftedKueue returns a build of the pinned Kueue whose clients of workers have no rate limit. It
// is kept beside the stock build, under a name that follows that one's.
func liftedKueue(ctx context.Context) (string, error) {
	stock, err := tools.Path(ctx, tools.Kueue)
	if err != nil {
		return "", err
	}
	program := fmt.Sprintf("%s-lifted-%.4x", stock, sha256.Sum256([]byte(clientFile+clientArguments+liftLimit)))
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	progress("Building Kueue without its limit on calls to workers (once; this can take minutes)")
	scratch, err := os.MkdirTemp(filepath.Dir(stock), "scratch-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := copyAndLift(ctx, scratch); err != nil {
		return "", err
	}
	build := goCommand(ctx, scratch, "build", "-ldflags", "-s -w", "-o", "lifted", kueueModule+"/cmd/kueue")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the lifted Kueue: %w\n%s", err, out)
	}
	return program, os.Rename(filepath.Join(scratch, "lifted"), program)
}

// copyAndLift makes a module like the one that pins Kueue, with a changed copy in Kueue's place.
// An overlay would do, but Go allows none in the module cache.
func copyAndLift(ctx context.Context, dir string) error {
	root, rootErr := tools.Root()
	source, sourceErr := tools.ModuleDir(ctx, tools.Kueue)
	if err := errors.Join(rootErr, sourceErr); err != nil {
		return err
	}
	return errors.Join(
		os.CopyFS(dir, os.DirFS(filepath.Join(root, "hack", "tools", "kueue"))),
		os.CopyFS(filepath.Join(dir, "kueue"), os.DirFS(source)),
		rewrite(filepath.Join(dir, "go.mod"), func(pins string) (string, error) {
			return pins + "\nreplace " + kueueModule + " => ./kueue\n", nil
		}),
		rewrite(filepath.Join(dir, "kueue", clientFile), lift),
	)
}

func lift(source string) (string, error) {
	before, _, _ := strings.Cut(source, clientArguments)
	if n := strings.Count(source, clientArguments); n != 1 {
		return "", fmt.Errorf("expected one call with %s and found %d: fit lifted.go to the pinned Kueue", clientArguments, n)
	}
	line := strings.LastIndexByte(before, '\n') + 1
	return source[:line] + liftLimit + source[line:], nil
}

// rewrite changes a text file in place.
func rewrite(file string, change func(string) (string, error)) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	changed, err := change(string(data))
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return os.WriteFile(file, []byte(changed), 0o644)
}

// goCommand runs go with the Makefile's flags, so that compiled packages are reused.
func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false -trimpath", "GOWORK=off", "GOOS=", "GOARCH=")
	return cmd
}
