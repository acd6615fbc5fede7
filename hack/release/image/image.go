// Package image makes a container image of one static program, with no base image and no engine.
// The same program always gives the same digest.
package image

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is numeric, so that the kubelet can check runAsNonRoot.
const user = "65532:65532"

// Spec describes an image.
type Spec struct {
	// Program is the path of a static Linux executable.
	Program string
	// Entrypoint is its path in the image, such as /hub.
	Entrypoint string
	// Arch is its GOARCH.
	Arch   string
	Labels map[string]string
}

// Build returns an image that holds the program and the public root certificates.
func Build(spec Spec) (v1.Image, error) {
	program, err := readStatic(spec.Program)
	if err != nil {
		return nil, err
	}
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: spec.Arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Entrypoint: []string{spec.Entrypoint}, User: user, Labels: spec.Labels},
	})
	if err != nil {
		return nil, err
	}
	roots, err := layerOf("/etc/ssl/certs/ca-certificates.crt", 0o644, publicRoots())
	if err != nil {
		return nil, err
	}
	executable, err := layerOf(spec.Entrypoint, 0o755, program)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(img, roots, executable)
}

// Save writes an archive that `docker load`, `ctr images import` and `kind load` accept.
func Save(file string, tag name.Tag, img v1.Image) error {
	if err := tarball.WriteToFile(file, tag, img); err != nil {
		return fmt.Errorf("writing %s: %w", file, err)
	}
	return nil
}

// Push uploads the images as one multi-architecture image, with Docker's stored credentials, and
// returns its digest.
func Push(ctx context.Context, tag name.Tag, images []v1.Image) (v1.Hash, error) {
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, img := range images {
		config, err := img.ConfigFile()
		if err != nil {
			return v1.Hash{}, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return v1.Hash{}, fmt.Errorf("pushing %s (if it was refused, run `docker login %s`): %w", tag, tag.RegistryStr(), err)
	}
	return index.Digest()
}

// readStatic refuses a program that could not start, since the image has no dynamic loader.
func readStatic(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	program, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not a Linux program: build it with GOOS=linux: %w", file, err)
	}
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("%s is dynamically linked: build it with CGO_ENABLED=0", file)
	}
	return data, nil
}

// publicRoots lets the hub reach a worker whose kubeconfig names no CA.
func publicRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		// A PEM file cannot express a constraint, so it would trust such a root too far.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}

// layerOf returns a layer with one file and its folders, owned by root and with no timestamps.
func layerOf(file string, mode int64, content []byte) (v1.Layer, error) {
	file = strings.TrimPrefix(file, "/")
	headers := []*tar.Header{{Typeflag: tar.TypeReg, Name: file, Mode: mode, Size: int64(len(content))}}
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		headers = append(headers, &tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755})
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, header := range slices.Backward(headers) {
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
	}
	if _, err := writer.Write(content); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching, tarball.WithCompressionLevel(6))
}
