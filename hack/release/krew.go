package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"text/template"
)

const krewFile = "trainyard.yaml"

var krewManifest = template.Must(template.New("").Parse(`apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: trainyard
spec:
  version: v{{.Version}}
  homepage: https://{{.Module}}
  shortDescription: Run Kubeflow TrainJobs on a fleet of clusters
  description: Submit, follow and steer the jobs of a Trainyard hub, and manage its clusters.
  platforms:
{{- range .Platforms}}
    - selector:
        matchLabels: {os: {{.OS}}, arch: {{.Arch}}}
      uri: https://{{$.Module}}/releases/download/{{$.Tag}}/{{.Archive}}
      sha256: "{{.Digest}}"
      bin: {{.Program}}
{{- end}}
`))

type krewPlatform struct{ OS, Arch, Archive, Digest, Program string }

// archive packs a build of the plugin with the licence, as krew installs only archives.
func (r release) archive(system, arch, built, licence string) (krewPlatform, error) {
	platform := krewPlatform{OS: system, Arch: arch, Program: plugin}
	if system == "windows" {
		platform.Program += ".exe"
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, member := range [][2]string{{platform.Program, built}, {"LICENSE", licence}} {
		header := &zip.FileHeader{Name: member[0], Method: zip.Deflate}
		header.SetMode(0o755)
		content, readErr := os.ReadFile(member[1])
		entry, err := archive.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(content)
		}
		if err = errors.Join(readErr, err); err != nil {
			return platform, err
		}
	}
	file, err := r.file(plugin, system, arch)+".zip", archive.Close()
	platform.Archive, platform.Digest = filepath.Base(file), fmt.Sprintf("%x", sha256.Sum256(packed.Bytes()))
	return platform, errors.Join(err, os.WriteFile(file, packed.Bytes(), 0o644))
}

func (r release) writeKrewManifest(platforms []krewPlatform) error {
	var manifest bytes.Buffer
	err := krewManifest.Execute(&manifest, struct {
		Module, Tag, Version string
		Platforms            []krewPlatform
	}{module, r.version, r.chartVersion(), platforms})
	return errors.Join(err, os.WriteFile(filepath.Join(r.out, krewFile), manifest.Bytes(), 0o644))
}
