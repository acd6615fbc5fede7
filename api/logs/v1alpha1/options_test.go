package v1alpha1

import (
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
)

func TestLogOptionsSurviveAQuery(t *testing.T) {
	for _, options := range []LogOptions{
		{Pod: "a"},
		{Pod: "a", Container: "node", Follow: true, Previous: true, Timestamps: true, TailLines: new(int64(0))},
	} {
		NewWithT(t).Expect(ParseLogOptions(options.Query())).To(Equal(options))
	}
}

func TestParseLogOptionsNamesTheBadParameter(t *testing.T) {
	for query, parameter := range map[string]string{
		"":                     "pod",
		"pod=../secrets/x":     "pod",
		"pod=a&container=A/b":  "container",
		"pod=a&follow=perhaps": "follow",
		"pod=a&tailLines=-1":   "tailLines",
		"pod=a&tailLines=ten":  "tailLines",
	} {
		g := NewWithT(t)
		values, err := url.ParseQuery(query)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(ParseLogOptions(values)).Error().To(MatchError(ContainSubstring("parameter "+parameter)), query)
	}
}
