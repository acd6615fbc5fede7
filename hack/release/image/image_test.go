package image_test

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/hack/release/image"
)

// executable returns the smallest ELF file with one segment of the given type.
func executable(g *WithT, segment elf.ProgType) []byte {
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	var file bytes.Buffer
	g.Expect(binary.Write(&file, binary.LittleEndian, header)).To(Succeed())
	g.Expect(binary.Write(&file, binary.LittleEndian, elf.Prog64{Type: uint32(segment)})).To(Succeed())
	return file.Bytes()
}

func build(t *testing.T, program []byte, arch string) (v1.Image, error) {
	file := filepath.Join(t.TempDir(), "program")
	NewWithT(t).Expect(os.WriteFile(file, program, 0o600)).To(Succeed())
	return image.Build(image.Spec{Program: file, Entrypoint: "/hub", Arch: arch})
}

func TestArchiveHoldsTheProgramAndRootsAndRunsAsNonRoot(t *testing.T) {
	g := NewWithT(t)
	program := executable(g, elf.PT_LOAD)
	built, err := build(t, program, "arm64")
	g.Expect(err).NotTo(HaveOccurred())
	tag, file := name.MustParseReference("example.com/hub:v1").(name.Tag), filepath.Join(t.TempDir(), "hub.tar")
	g.Expect(image.Save(file, tag, built)).To(Succeed())

	img, err := tarball.ImageFromPath(file, &tag)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(validate.Image(img)).To(Succeed())
	g.Expect(img.ConfigFile()).To(And(
		HaveField("Architecture", "arm64"), HaveField("Config.User", "65532:65532"), HaveField("Config.Entrypoint", []string{"/hub"})))

	files := map[string][]byte{}
	for reader := tar.NewReader(mutate.Extract(img)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		g.Expect(err).NotTo(HaveOccurred())
		if header.Typeflag == tar.TypeReg {
			files[header.Name], err = io.ReadAll(reader)
			g.Expect(err).NotTo(HaveOccurred())
		}
	}
	g.Expect(files).To(And(HaveLen(2), HaveKeyWithValue("hub", program)))
	g.Expect(x509.NewCertPool().AppendCertsFromPEM(files["etc/ssl/certs/ca-certificates.crt"])).To(BeTrue())
}

func TestPushedImageServesEachArchitectureWithARepeatableDigest(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(strings.TrimPrefix(server.URL, "http://") + "/hub:v1")
	g.Expect(err).NotTo(HaveOccurred())
	arches := []string{"amd64", "arm64"}
	push := func() (v1.Hash, error) {
		var images []v1.Image
		for _, arch := range arches {
			img, err := build(t, executable(g, elf.PT_LOAD), arch)
			g.Expect(err).NotTo(HaveOccurred())
			images = append(images, img)
		}
		return image.Push(t.Context(), tag, images)
	}

	first, err := push()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(push()).To(Equal(first))
	for _, arch := range arches {
		img, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(img.ConfigFile()).To(HaveField("Architecture", arch))
	}
}

func TestProgramThatCouldNotStartIsRefused(t *testing.T) {
	g := NewWithT(t)
	_, err := build(t, executable(g, elf.PT_INTERP), "amd64")
	g.Expect(err).To(MatchError(ContainSubstring("CGO_ENABLED=0")))
	_, err = build(t, []byte("#!/bin/sh\necho this is no ELF file\n"), "amd64")
	g.Expect(err).To(MatchError(ContainSubstring("GOOS=linux")))
}
