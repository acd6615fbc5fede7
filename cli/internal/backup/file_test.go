package backup

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

// Every later release must read this file whole.
const firstVersion = "testdata/version-1.json"

func TestABackupOpensWholeInAnyOrdinaryForm(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "backup")
	text, err := os.ReadFile(firstVersion)
	g.Expect(err).NotTo(HaveOccurred())
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	g.Expect(err).NotTo(HaveOccurred())
	for _, form := range [][]byte{text, append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...), wide} {
		g.Expect(os.WriteFile(path, form, 0o644)).To(Succeed())
		file, err := Read(path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(file.Write(path)).To(Succeed())
		g.Expect(os.ReadFile(path)).To(MatchJSON(text))
		g.Expect(os.Stat(path)).To(HaveField("Mode()", os.FileMode(0o600)))
	}
}

func TestARuntimeThatOnlyTheHubMayCreateIsNotRestored(t *testing.T) {
	file, err := parse([]byte(`{"kind": "TrainyardBackup", "version": 1, "hub": "h", "runtimes": [
		{"metadata": {"namespace": "n", "name": "f46d.own", "labels": {"trainyard.dev/runtime-digest": "f46d"}}},
		{"metadata": {"namespace": "n", "name": "own"}}]}`))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(file.objects()).To(ConsistOf(HaveField("GetName()", "own")))
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	const head = `{"kind": "TrainyardBackup", "version": 1, "hub": "h"`
	for text, want := range map[string]string{
		``: "cut short", head: "cut short", `{"kind": "List"}`: "is no backup", `null`: "is no backup",
		`{"kind": "TrainyardBackup", "version": 2, "jobs": 7}`: "upgrade the plugin",
		`{"kind": "TrainyardBackup", "version": 1}`:            "lacks its version or its hub",
		head + `, "jobs": 7}`:                                  "is damaged: jobs is 7",
		head + `, "jobs": [null]}`:                             "the name is not valid",
		head + `, "jobs": [{"object": {"metadata": {"name": "j"}, "spec": {"trainer": {"numNodes": "x"}}}}]}`: "in TrainJob j, spec.trainer.numNodes",
	} {
		NewWithT(t).Expect(parse([]byte(text))).Error().To(MatchError(ContainSubstring(want)), text)
	}
	huge := filepath.Join(t.TempDir(), "huge")
	NewWithT(t).Expect(errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, maxSize+1))).To(Succeed())
	NewWithT(t).Expect(Read(huge)).Error().To(MatchError(ContainSubstring("over the limit")))
}
