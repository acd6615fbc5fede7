package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestChartVersionIsSemVer(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3":                  "1.2.3",
		"1.2.3-rc.1":              "1.2.3-rc.1",
		"v1.2.3-4-gabc1234-dirty": "1.2.3-4-gabc1234-dirty",
		"0123456":                 "0.0.0-g0123456",
		"1234567":                 "0.0.0-g1234567",
		"2026.01":                 "0.0.0-g2026-01",
	} {
		NewWithT(t).Expect(release{version: version}.chartVersion()).To(Equal(want))
	}
}

func TestBadSettingsAreRefusedBeforeBuilding(t *testing.T) {
	g := NewWithT(t)
	arches := []string{"amd64"}
	g.Expect(release{version: "v1.0.0", arches: arches, registry: "example.com:5000/team/"}.validate()).To(Succeed())
	g.Expect(release{arches: arches}.validate()).To(MatchError(ContainSubstring("VERSION=")))
	g.Expect(release{version: "v1.0.0+build", arches: arches}.validate()).To(MatchError(ContainSubstring("VERSION=")))
	g.Expect(release{version: "v1.0.0"}.validate()).To(MatchError(ContainSubstring("ARCHES=")))
	for _, registry := range []string{"team", "https://example.com/team", "example.com/Team"} {
		g.Expect(release{version: "v1.0.0", arches: arches, registry: registry}.validate()).
			To(MatchError(ContainSubstring("not of the form")), registry)
	}
}

func TestChecksumsLeaveOutTheirOwnFile(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "file"), []byte("abc"), 0o600)).To(Succeed())
	g.Expect(writeChecksums(dir)).To(Succeed())
	g.Expect(writeChecksums(dir)).To(Succeed())
	g.Expect(os.ReadFile(filepath.Join(dir, checksumsFile))).
		To(BeEquivalentTo("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  file\n"))
}

func TestTheKrewManifestNamesEachArchiveAndItsDigest(t *testing.T) {
	g, r := NewWithT(t), release{version: "1234567", out: t.TempDir()}
	platform, err := r.archive("darwin", "arm64", "main.go", "../../LICENSE")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(r.writeKrewManifest([]krewPlatform{platform})).To(Succeed())
	packed, err := os.ReadFile(filepath.Join(r.out, "kubectl-trainyard_1234567_darwin_arm64.zip"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(zip.NewReader(bytes.NewReader(packed), int64(len(packed)))).To(HaveField("File", HaveExactElements(HaveField("Name", plugin), HaveField("Name", "LICENSE"))))
	g.Expect(os.ReadFile(filepath.Join(r.out, krewFile))).To(And(
		ContainSubstring("version: v0.0.0-g1234567\n"), ContainSubstring("{os: darwin, arch: arm64}"),
		ContainSubstring("/download/1234567/%s\n      sha256: \"%x\"", platform.Archive, sha256.Sum256(packed)),
	))
}
