package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	// CacheEnv names the environment variable that overrides where tools are kept.
	CacheEnv = "TRAINYARD_TOOLS_DIR"
	// FromSourceEnv names the environment variable that, when set, builds every tool from Go
	// modules even where micromamba is present.
	FromSourceEnv = "TRAINYARD_TOOLS_FROM_SOURCE"
)

// ErrNeedsMicromamba is the error of a tool that is too large to build.
var ErrNeedsMicromamba = errors.New("comes only from conda-forge: put micromamba on the PATH")

// Path returns the absolute path of a tool, getting it first if the cache lacks it. Progress goes
// to standard error. Several processes may ask for the same tool at once.
func Path(ctx context.Context, tool Tool) (string, error) {
	src, err := tool.source()
	if err != nil {
		return "", err
	}
	if src.module == "" && !haveMicromamba() {
		return "", fmt.Errorf("%s %w", tool, ErrNeedsMicromamba)
	} else if src.module == "" {
		return fromConda(ctx, tool, src)
	}
	if src.conda != "" && os.Getenv(FromSourceEnv) == "" && haveMicromamba() {
		path, err := fromConda(ctx, tool, src)
		if err == nil || ctx.Err() != nil {
			return path, err
		}
		// conda-forge lacks some packages on some platforms.
		report("%v\nBuilding %s from source instead.", err, tool)
	}
	return fromModule(ctx, tool, src)
}

// Root returns the top of the Trainyard checkout that holds the working directory or, failing
// that, the running program.
func Root() (string, error) {
	for _, start := range []func() (string, error){os.Getwd, os.Executable} {
		dir, err := start()
		if err != nil {
			continue
		}
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if exists(filepath.Join(dir, "hack", "tools", "kwok", "go.mod")) {
				return dir, nil
			}
		}
	}
	return "", errors.New("no Trainyard checkout holds the working directory or this program: run it from the checkout")
}

func haveMicromamba() bool {
	_, err := exec.LookPath("micromamba")
	return err == nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func report(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}
