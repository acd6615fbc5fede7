package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"golang.org/x/mod/semver"
)

const (
	module = "github.com/trainyard-dev/trainyard"
	// defaultRegistry is the one in the charts' values, so a loaded archive needs no setting.
	defaultRegistry = "ghcr.io/trainyard-dev"
)

// sides names the controllers, each of which has a program, an image and a chart.
var sides = []string{"hub", "worker"}

// validVersion matches what can be an image tag, a label's value and part of a chart's version.
var validVersion = regexp.MustCompile(`^[0-9A-Za-z]+([.-][0-9A-Za-z]+)*$`)

// release says what to build.
type release struct {
	version    string
	out        string
	registry   string
	arches     []string
	cliSystems []string
}

// validate finds mistakes before the minutes of compiling.
func (r release) validate() error {
	if !validVersion.MatchString(r.version) || len(r.version) > 63 {
		return fmt.Errorf("the version %q cannot be an image tag: use up to 63 letters, digits, dots and dashes, as in VERSION=v1.2.3", r.version)
	}
	if len(r.arches) == 0 {
		return errors.New(`no architecture is named: set ARCHES="amd64 arm64", or one of them`)
	}
	_, err := r.tag(sides[0])
	return err
}

func (r release) tag(side string) (name.Tag, error) {
	registry := defaultRegistry
	if r.registry != "" {
		registry = strings.TrimSuffix(r.registry, "/")
	}
	if strings.Contains(registry, "://") {
		return name.Tag{}, fmt.Errorf("the registry %q is not of the form registry.example.com/team: leave out the scheme", r.registry)
	}
	// Strict, so that a registry without a host does not send the images to Docker Hub.
	tag, err := name.NewTag(fmt.Sprintf("%s/trainyard-%s:%s", registry, side, r.version), name.StrictValidation)
	if err != nil {
		return name.Tag{}, fmt.Errorf("the registry %q is not of the form registry.example.com/team: %w", r.registry, err)
	}
	return tag, nil
}

// chartVersion returns the version as SemVer, which Helm insists on. A commit becomes a prerelease.
func (r release) chartVersion() string {
	if version := "v" + strings.TrimPrefix(r.version, "v"); semver.Canonical(version) == version {
		return version[1:]
	}
	return "0.0.0-g" + strings.ReplaceAll(r.version, ".", "-")
}

// file returns the path of a release file for one platform, without its extension.
func (r release) file(program, system, arch string) string {
	return filepath.Join(r.out, strings.Join([]string{program, r.version, system, arch}, "_"))
}

// compile builds cmd/<command> into the file out.
func (r release) compile(ctx context.Context, command, system, arch, out string) error {
	fmt.Printf("Building %s for %s/%s\n", command, system, arch)
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags", "-s -w -X "+module+"/internal/version.Version="+r.version, "-o", out, module+"/cmd/"+command)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s for %s/%s: %w\n%s", command, system, arch, err, output)
	}
	return nil
}
