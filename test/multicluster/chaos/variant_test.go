//go:build chaos

package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// edit replaces a text that stands once in a file, whose path is absolute or from the repository's root.
type edit struct{ file, old, replacement string }

// buildVariant builds hub or worker with edits, which so need no switch in the product.
func buildVariant(t *testing.T, name string, edits ...edit) (program string) {
	t.Helper()
	g, scratch, copies := NewWithT(t), t.TempDir(), map[string]string{}
	root, err := tools.Root()
	g.Expect(err).NotTo(HaveOccurred())
	for i, e := range edits {
		if !filepath.IsAbs(e.file) {
			e.file = filepath.Join(root, e.file)
		}
		source, err := os.ReadFile(e.file)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Count(string(source), e.old)).To(Equal(1), "%s must have %q once; point the edit at the line that now does its work", e.file, e.old)
		copies[e.file] = filepath.Join(scratch, fmt.Sprint(i, ".go"))
		g.Expect(os.WriteFile(copies[e.file], []byte(strings.Replace(string(source), e.old, e.replacement, 1)), 0o600)).To(Succeed())
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": copies})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(scratch, "overlay.json"), overlay, 0o600)).To(Succeed())

	program = filepath.Join(scratch, name)
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", filepath.Join(scratch, "overlay.json"), "-ldflags", "-s -w", "-o", program, "./cmd/"+name)
	build.Dir = root
	output, err := build.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "building a variant of the %s:\n%s", name, output)
	return program
}

// buildSkewedWorker builds a worker whose clock is off by the duration in envClockSkew. Go reads the
// time without libc, so only its own package time can be made to lie. The first build takes minutes.
func buildSkewedWorker(t *testing.T) string {
	t.Helper()
	goRoot, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	dir := filepath.Join(strings.TrimSpace(string(goRoot)), "src", "time")
	const now, after = "func Now() Time {\n\tsec, nsec, mono := runtimeNow()", "func interrupt() {"
	return buildVariant(t, "worker",
		edit{filepath.Join(dir, "time.go"), now, now + "\nsec += int64(skew / Second)"},
		edit{filepath.Join(dir, "sys_unix.go"), after, `var skewText, _ = syscall.Getenv("` + envClockSkew + `")` + "\nvar skew, _ = ParseDuration(skewText)\n" + after},
	)
}

const envClockSkew = "CHAOS_CLOCK_SKEW"
