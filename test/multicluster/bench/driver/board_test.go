package driver

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func at(second int64) time.Time { return time.Unix(second, 0) }

func set(name string, suspend bool) *sighting {
	var s sighting
	s.Metadata.Name, s.Spec.Suspend = name, suspend
	return &s
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestAJobIsRunnableWhenFirstUnsuspended(t *testing.T) {
	g := NewWithT(t)
	b := newBoard(false, func(err error) { t.Error(err) })
	b.sawJobSet("east", set("a", true), at(1))
	b.sawJobSet("west", set("b", false), at(2))
	g.Expect(b.Await(ended(), Runnable, []string{"a", "b"})).Error().To(MatchError(context.Canceled))

	b.sawJobSet("west", set("a", false), at(3))
	b.sawJobSet("west", set("a", false), at(4))
	g.Expect(b.Await(ended(), Runnable, []string{"a", "b"})).To(Equal(at(3)))
	g.Expect(b.worker("a")).To(Equal("west"))
}

func TestASecondRunFailsTheBenchmark(t *testing.T) {
	var failure error
	b := newBoard(false, func(err error) { failure = err })
	b.sawJobSet("east", set("a", false), at(1))
	b.sawJobSet("west", set("a", false), at(2))
	NewWithT(t).Expect(failure).To(MatchError("job a became runnable on both east and west"))
}

func TestNextStartIgnoresEarlierJobs(t *testing.T) {
	g := NewWithT(t)
	b := newBoard(false, func(err error) { t.Error(err) })
	b.sawJobSet("east", set("a", false), at(1))
	job, _, err := b.NextStart(t.Context(), func() error {
		go b.sawJobSet("east", set("b", false), time.Now())
		return nil
	})
	g.Expect(job, err).To(Equal("b"))
}

func TestAWatchOfJobsFillsTheBoard(t *testing.T) {
	g := NewWithT(t)
	var failure error
	var version string
	b := newBoard(false, func(err error) { failure = err })
	read := func(events string) error {
		return readEvents(io.NopCloser(strings.NewReader(events)), &version, b.sawJob)
	}
	g.Expect(read(`
		{"type":"ADDED","object":{"metadata":{"name":"a"},"status":{"conditions":[{"type":"Pending","status":"True","reason":"WaitingForCluster"}]}}}
		{"type":"MODIFIED","object":{"metadata":{"name":"a"},"status":{"conditions":[{"type":"Complete","status":"True"}]}}}
		{"type":"MODIFIED","object":{"metadata":{"name":"b"},"status":{"conditions":[{"type":"Failed","status":"True","message":"no runtime"}]}}}
		{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"9"}}}
	`)).To(Succeed())
	g.Expect(version).To(Equal("9"))
	g.Expect(b.Await(ended(), Waiting, []string{"a"})).NotTo(BeZero())
	g.Expect(b.Await(ended(), Finished, []string{"a"})).NotTo(BeZero())
	g.Expect(failure).To(MatchError("job b failed: no runtime"))
	g.Expect(b.TakeEdits()).To(Equal(map[string]int{"a": 2, "b": 1}))
	g.Expect(b.TakeEdits()).To(BeEmpty())

	g.Expect(read(`{"type":"ERROR","object":{"kind":"Status","status":"Failure","code":410}}`)).To(MatchError(ContainSubstring("broke the watch off")))
}
