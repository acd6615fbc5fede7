// Package text makes strings from users and other clusters safe to store and show.
package text

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "..."

// Line returns s on one line of at most limit bytes, with no control characters, and never
// splits a character.
func Line(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, s)
	if len(s) <= limit {
		return s
	}
	end := max(0, limit-len(ellipsis))
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis[:min(limit, len(ellipsis))]
}

// List joins the first most items with commas, and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Count writes a number with its noun, as in "1 pod" and "2 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// escapes are a terminal's colours and cursor movements.
var escapes = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

// Tail returns the end of a program's output, in at most limit bytes. It keeps the lines, each as a
// terminal would leave it, with no control characters.
func Tail(output string, limit int) string {
	var lines []string
	for line := range strings.Lines(escapes.ReplaceAllString(output, "")) {
		line = strings.TrimRight(line, "\r\n")
		line = strings.ReplaceAll(line[strings.LastIndex(line, "\r")+1:], "\t", "    ")
		lines = append(lines, strings.TrimRight(Line(line, math.MaxInt), " "))
	}
	output = strings.Trim(strings.Join(lines, "\n"), "\n")
	if len(output) <= limit {
		return output
	}
	output = output[len(output)-limit:]
	if _, whole, found := strings.Cut(output, "\n"); found {
		return strings.TrimLeft(whole, "\n")
	}
	return strings.ToValidUTF8(output, "")
}
