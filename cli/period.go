package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

const noArchive = "The hub has no archive, so this has only the jobs that it still has."

// pastFlags are those that history and usage share.
type pastFlags struct {
	logsv1.HistoryOptions
	since, until string
	everywhere   bool
}

func addPastFlags(command *cobra.Command, since string) *pastFlags {
	f, flags := &pastFlags{}, command.Flags()
	flags.StringVar(&f.since, "since", since, "The start: a time ago such as 30d, or a date such as 2026-01-31, in UTC")
	flags.StringVar(&f.until, "until", "", "The end, likewise; by default now")
	flags.BoolVarP(&f.everywhere, "all-namespaces", "A", false, "Take the jobs of all namespaces")
	flags.StringVar(&f.User, "submitted-by", "", "Only this user's jobs")
	flags.StringVar(&f.Cluster, "on", "", "Only what ran on this cluster")
	flags.StringVar(&f.Name, "name", "", "Only jobs of this name, in which * stands for anything")
	return f
}

// resolve reads the period, and returns where to ask.
func (f *pastFlags) resolve(s *session, now time.Time) (hub *remote.Cluster, namespace string, err error) {
	var known bool
	if f.From, known = parseMoment(f.since, now); !known {
		return nil, "", usagef("--since must be a time ago such as 30d, a date such as 2026-01-31, or a time such as 2026-01-31T12:00:00Z")
	}
	if f.To, known = parseMoment(f.until, now); f.until != "" && (!known || !f.To.After(f.From)) {
		return nil, "", usagef("--until must be a time ago such as 7d or a date such as 2026-02-01, and later than --since (%s)", f.since)
	}
	if hub, err = s.hub(); err == nil {
		namespace, err = s.namespaceUnless(f.everywhere)
	}
	return hub, namespace, err
}

func parseMoment(value string, now time.Time) (_ time.Time, known bool) {
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly, "2006-01"} {
		if at, err := time.Parse(layout, strings.ToUpper(strings.TrimSpace(value))); err == nil {
			return at, true
		}
	}
	if ago, known := settings.Duration(value); known {
		return now.Add(-ago), true
	}
	return time.Time{}, false
}
