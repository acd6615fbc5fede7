//go:build chaos

package chaos

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// Without this line a copy is created released, and so runs before the hub has recorded it.
const (
	holdFile = "sync/copy.go"
	holdLine = "annotations[api.AnnotationHold] = api.HoldDispatch"
)

func TestBrokenHubIsCaught(t *testing.T) {
	options := Short.FleetOptions()
	options.Programs = map[string]string{"hub": buildBrokenHub(t)}
	// This hub has no release step to be killed at.
	outcome, err := Run(t.Context(), up(t, options), Profile{Jobs: 20, Window: 20 * time.Second}, 1, logger(1))
	caught := false
	for _, violation := range outcome.Violations {
		logger(1)(violation.String())
		caught = caught || violation.Rule == TwoPlaces || violation.Rule == RanAgain
	}
	if !caught {
		t.Fatalf("The checker found no double run with a hub that releases before it records. The run's error: %v", err)
	}
	logger(1)("The checker caught the broken hub, as it should")
}

func buildBrokenHub(t *testing.T) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := tools.Root()
	must(err)
	original, scratch := filepath.Join(root, holdFile), t.TempDir()
	source, err := os.ReadFile(original)
	must(err)
	if n := strings.Count(string(source), holdLine); n != 1 {
		t.Fatalf("%s has %q %d times, not once. Point holdFile and holdLine at the line that holds a new copy.", holdFile, holdLine, n)
	}
	broken, overlay, program := filepath.Join(scratch, "broken.go"), filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "hub")
	must(os.WriteFile(broken, []byte(strings.Replace(string(source), holdLine, "", 1)), 0o600))
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: broken}})
	must(err)
	must(os.WriteFile(overlay, replacements, 0o600))

	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-ldflags", "-s -w", "-o", program, "./cmd/hub")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("Building the broken hub: %v\n%s", err, output)
	}
	return program
}
