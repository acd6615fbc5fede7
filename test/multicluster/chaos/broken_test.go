//go:build chaos

package chaos

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestBrokenHubIsCaught(t *testing.T) {
	const (
		givesRoomBack = "case hold == api.HoldSuspend, hold == api.HoldRoom,"
		writesRecords = "func (r *Recorder) write(ctx context.Context, index string, changes []change) error {"
	)
	wide := Profile{Jobs: 30, Window: 15 * time.Second, Wide: true}
	for name, c := range map[string]struct {
		profile Profile
		edits   []edit
		// caught needs one rule of each list.
		caught [][]Rule
	}{
		"releases before it records": {
			// This hub has no release step to be killed at.
			Profile{Jobs: 20, Window: 20 * time.Second},
			[]edit{{"sync/copy.go", "annotations[api.AnnotationHold] = api.HoldDispatch", ""}},
			[][]Rule{{TwoPlaces, RanAgain}},
		},
		"leaves a blocked job its room and drops output": {
			wide,
			[]edit{
				{"hub/internal/protocol/room.go", givesRoomBack, "case hold == api.HoldRoom:\nreturn true\ncase hold == api.HoldSuspend,"},
				{"sync/attempts.go", "if hideOutput {", "if true {"},
			},
			[][]Rule{{KeptOff}, {NoOutput}},
		},
		"holds no room and stores no record": {
			wide,
			[]edit{
				{"hub/placement/serve.go", ">= s.policy.ReserveAfter", "< 0"},
				{"hub/internal/history/recorder.go", writesRecords, writesRecords + "\nreturn nil"},
			},
			[][]Rule{{Starved}, {NotArchived}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := c.profile.FleetOptions()
			options.Programs = map[string]string{"hub": buildVariant(t, "hub", c.edits...)}
			outcome, err := Run(t.Context(), up(t, options), c.profile, 1, logger(1))
			for _, violation := range outcome.Violations {
				logger(1)(violation.String())
			}
			for _, rules := range c.caught {
				NewWithT(t).Expect(outcome.Violations).To(ContainElement(HaveField("Rule", BeElementOf(rules))), "the run's error: %v", err)
			}
		})
	}
}
