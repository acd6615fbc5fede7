package kit

import (
	"context"
	"maps"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
)

// maxAtOnce keeps a busy machine from starving every step at once, as JobSet's controller takes one
// JobSet at a time.
const maxAtOnce = 8

// Together runs steps concurrently, and ends the spec if any failed.
func Together(steps ...func()) {
	var running sync.WaitGroup
	turns := make(chan struct{}, maxAtOnce)
	for _, step := range steps {
		turns <- struct{}{}
		running.Go(func() {
			defer func() { <-turns }()
			defer GinkgoRecover()
			step()
		})
	}
	if running.Wait(); CurrentSpecReport().Failed() {
		Fail("one of the steps failed")
	}
}

// Scenarios are stories, by name, that disturb no cluster.
type Scenarios map[string]func(context.Context)

// SideBySide declares one spec that plays the scenarios at once. Under -ginkgo.focus each is a spec
// of its own, so that one can be picked by its name.
func SideBySide(all ...Scenarios) {
	var plays []func(context.Context)
	suite, _ := GinkgoConfiguration()
	for _, scenarios := range all {
		for _, name := range slices.Sorted(maps.Keys(scenarios)) {
			if len(suite.FocusStrings) > 0 {
				It(name, func(ctx SpecContext) { scenarios[name](ctx) })
				continue
			}
			plays = append(plays, func(ctx context.Context) {
				outcome := "FAILED"
				defer func() { GinkgoWriter.Printf("Scenario %s: %s\n", outcome, name) }()
				scenarios[name](ctx)
				outcome = "passed"
			})
		}
	}
	if len(plays) > 0 {
		It("plays its scenarios side by side", func(ctx SpecContext) {
			var steps []func()
			for _, play := range plays {
				steps = append(steps, func() { play(ctx) })
			}
			Together(steps...)
		})
	}
}
