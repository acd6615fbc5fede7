package podfailure

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// errorLine finds an exception with a message. A launcher such as torchrun adds a page of its own
// after the program's, whose exception has none on its line.
var errorLine = regexp.MustCompile(`(^|\s)[\w.]*(Error|Exception): \S`)

// Line is a line of a container's log.
type Line struct {
	Time time.Time
	Text string
}

// headline returns the last error, or else the last line that has any text.
func headline(lines []Line) Line {
	var lastError, last Line
	for _, line := range lines {
		// A progress bar leaves only its last state.
		line.Text = strings.TrimSpace(text.Tail(line.Text, MaxMessage))
		if errorLine.MatchString(line.Text) {
			lastError = line
		} else if line.Text != "" {
			last = line
		}
	}
	return cmp.Or(lastError, last)
}

// WithOutput adds the end of the container's log to a failure, which has its termination message
// as its output. It also returns when the error was written, if the log has one.
func WithOutput(failure trainerv1.PodFailure, log []Line) (trainerv1.PodFailure, time.Time) {
	var output strings.Builder
	for _, line := range log {
		output.WriteString(line.Text)
	}
	written, logged := strings.TrimSpace(failure.Output), headline(log)
	gist := logged.Text
	if written != "" {
		var lines []Line
		for line := range strings.Lines(written) {
			lines = append(lines, Line{Text: line})
		}
		if gist = written; len(written) > MaxMessage/2 {
			gist = headline(lines).Text
		}
		if !strings.Contains(output.String(), written) {
			output.WriteString("\n" + written)
		}
	}
	if failure.Output = text.Tail(output.String(), trainerv1.MaxOutput); gist != "" {
		failure.Message += ": " + text.Line(gist, MaxMessage)
	}
	if !errorLine.MatchString(logged.Text) {
		return failure, time.Time{}
	}
	return failure, logged.Time
}
