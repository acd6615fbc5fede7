package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const checksumsFile, plugin = "SHA256SUMS", "kubectl-trainyard"

// dist writes every release file.
func (r release) dist(ctx context.Context) error {
	for _, step := range []func(context.Context) error{r.charts, r.images, r.plugins} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return writeChecksums(r.out)
}

func (r release) charts(ctx context.Context) error {
	helm, err := tools.Path(ctx, tools.Helm)
	if err != nil {
		return err
	}
	for _, side := range sides {
		cmd := exec.CommandContext(ctx, helm, "package", filepath.Join("charts", side),
			"--version", r.chartVersion(), "--app-version", r.version, "--destination", r.out)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("packaging the %s chart: %w\n%s", side, err, output)
		}
		fmt.Printf("Packaged the chart trainyard-%s %s\n", side, r.chartVersion())
	}
	return nil
}

func (r release) plugins(ctx context.Context) error {
	var platforms []krewPlatform
	for _, system := range r.cliSystems {
		for _, arch := range r.arches {
			file := r.file(plugin, system, arch)
			if system == "windows" {
				file += ".exe"
			}
			if err := r.compile(ctx, plugin, system, arch, file); err != nil {
				return err
			}
			platform, err := r.archive(system, arch, file, "LICENSE")
			if platforms = append(platforms, platform); err != nil {
				return err
			}
		}
	}
	return r.writeKrewManifest(platforms)
}

// writeChecksums lists the files in dir in the form that `sha256sum --check` reads.
func writeChecksums(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var sums strings.Builder
	for _, entry := range entries {
		if entry.Name() == checksumsFile || entry.IsDir() {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), entry.Name())
	}
	return os.WriteFile(filepath.Join(dir, checksumsFile), []byte(sums.String()), 0o644)
}
