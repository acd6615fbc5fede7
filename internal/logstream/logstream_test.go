package logstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

type line struct {
	at   time.Time
	text string
}

// transcript is a Sink that shows a gap in angle brackets.
type transcript struct{ strings.Builder }

func (t *transcript) Text(_ time.Time, text []byte, _ bool) error {
	_, err := t.Write(text)
	return err
}

func (t *transcript) Gap(cause string) error {
	_, err := t.WriteString("<" + cause + ">")
	return err
}

func serve(lines []line, since *time.Time) string {
	var log []byte
	for _, l := range lines {
		if since == nil || !l.at.Before(*since) {
			log = AppendText(log, l.at, []byte(l.text), true)
		}
	}
	return string(log)
}

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestABrokenStreamLosesAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(300) {
			random, at, want := rand.New(rand.NewPCG(seed, 0)), start, ""
			var lines []line
			for i := range 40 {
				// Lines share a time, or are a little out of order.
				at = at.Add([]time.Duration{0, 0, 700 * time.Millisecond, 3 * time.Second, -time.Duration(i+1) * time.Microsecond}[random.IntN(5)])
				text := []string{"same\n", "\n", "! no gap\n", "\xff\r\x1b[1m\n", strings.Repeat("x", 2*pieceSize) + "\n", fmt.Sprintln(i)}[random.IntN(6)]
				lines, want = append(lines, line{at, text}), want+text
			}
			lines, want = append(lines, line{at, "no newline"}), want+"no newline"
			written, opens := 0, 0
			var got transcript
			err := new(Cursor).Follow(t.Context(), Source{
				Retry: func(error, time.Duration) error { return nil },
				Open: func(_ context.Context, since *time.Time) (io.ReadCloser, bool, error) {
					written, opens = min(written+random.IntN(8), len(lines)), opens+1
					log, running := serve(lines[:written], since), written < len(lines) || opens < 20
					switch cut := random.IntN(len(log) + 1); {
					case random.IntN(4) == 0:
						return nil, running, errors.New("refused")
					case random.IntN(2) == 0:
						return io.NopCloser(io.MultiReader(strings.NewReader(log[:cut]), iotest.ErrReader(io.ErrUnexpectedEOF))), running, nil
					case running:
						log = log[:cut]
					}
					return io.NopCloser(strings.NewReader(log)), running, nil
				},
			}, &got)
			if err != nil || got.String() != want {
				t.Fatalf("seed %d: %v; got %d bytes of %d", seed, err, got.Len(), len(want))
			}
		}
	})
}

func TestWhatIsMissedIsSaid(t *testing.T) {
	a, a2, b, c := line{start, "a\n"}, line{start, "a2\n"}, line{start.Add(time.Minute), "b\n"}, line{start.Add(time.Hour), "c\n"}
	const gone, broken = "gone", "|broken"
	for name, test := range map[string]struct {
		// The container has stopped by the last read, which repeats.
		reads  []string
		tailed bool
		want   string
	}{
		"a rotation":                 {reads: []string{serve([]line{a}, nil), serve([]line{c}, nil)}, want: "a\n<" + Rotated + ">c\n"},
		"a rotation at the end":      {reads: []string{serve([]line{a}, nil), ""}, want: "a\n<" + Rotated + ">"},
		"a pod that went in a break": {reads: []string{serve([]line{a}, nil) + broken, gone}, want: "a\n<" + Gone + ">"},
		"a pod that went after it":   {reads: []string{serve([]line{a, b}, nil), gone}, want: "a\nb\n"},
		"a kubelet's own error":      {reads: []string{serve([]line{a}, nil) + "too many open files", serve([]line{a, b}, nil)}, want: "a\nb\n"},
		"an archive's gap":           {reads: []string{serve([]line{a}, nil) + GapLine("full") + serve([]line{b}, nil)}, want: "a\n<full>b\n"},
		"a tail among equal times":   {reads: []string{serve([]line{a2}, nil), serve([]line{a, a2, b}, nil)}, tailed: true, want: "a2\nb\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got transcript
			opens := 0
			err := (&Cursor{Tailed: test.tailed}).Follow(t.Context(), Source{
				Retry: func(error, time.Duration) error { return nil },
				Open: func(context.Context, *time.Time) (io.ReadCloser, bool, error) {
					log, breaks := strings.CutSuffix(test.reads[min(opens, len(test.reads)-1)], broken)
					if opens++; log == gone {
						return nil, false, ErrGone
					} else if breaks {
						return io.NopCloser(io.MultiReader(strings.NewReader(log), iotest.ErrReader(io.ErrUnexpectedEOF))), true, nil
					}
					return io.NopCloser(strings.NewReader(log)), opens < len(test.reads), nil
				},
			}, &got)
			NewWithT(t).Expect(got.String(), err).To(Equal(test.want), name)
		})
	}
}

func TestALogThatNeverEndsIsCutOnceItsContainerHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, container := io.Pipe()
		stopped := make(chan struct{})
		go func() {
			// The bubble's clock is fake. Silence alone ends nothing, and nor does a stop.
			time.Sleep(time.Hour)
			close(stopped)
			time.Sleep(quietPeriod / 2)
			_, _ = io.WriteString(container, "last words")
		}()
		read, err := io.ReadAll(&untilQuiet{log: log, stopped: stopped})
		NewWithT(t).Expect(string(read) + ": " + err.Error()).To(Equal("last words: the node has gone silent"))
	})
}
