package describe

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/usage"
)

// Without wide, a report shows at most this many pods and events.
const (
	briefPods   = 20
	briefEvents = 15
)

// page is a report as it is being laid out.
type page struct {
	strings.Builder
	*Report
	wide bool
	now  time.Time
}

// Print writes the report for people. With wide, it leaves out no pod or event.
func (r *Report) Print(w io.Writer, wide bool, now time.Time) error {
	p := &page{Report: r, wide: wide, now: now}
	p.field("Name", r.Name)
	p.field("Namespace", r.Namespace)
	p.field("Created", p.ago(r.Created.Time))
	p.field("By", r.SubmittedBy)
	if r.Record != nil {
		p.field("Ended", p.ago(r.Record.Ended.Time)+"; the job is gone, and this is its record, whose spec -o yaml shows")
	}
	p.field("Runtime", r.Runtime)
	p.state()
	p.scheduling()
	p.placement()
	p.progress()
	p.field("Deadline", r.Deadline.Summary)
	p.field("TTL", r.TTL.Summary)
	p.refusals()
	p.departures()
	p.usage()
	p.failure()
	p.pods()
	p.volumes()
	p.events()
	for _, gap := range r.Gaps {
		p.WriteByte('\n')
		term.Say(p, "%s", gap)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) field(name, value string) {
	if name != "" {
		name += ":"
	}
	if value != "" {
		term.Say(p, "%-12s%s", name, value)
	}
}

func (p *page) ago(t time.Time) string { return term.Rough(p.now.Sub(t)) + " ago" }

func (p *page) section(title string, table *term.Table) {
	table.Indent = "  "
	p.WriteString("\n" + title + ":\n" + table.String())
}

func (p *page) state() {
	if p.State == "" {
		p.field("State", "New")
	} else {
		p.field("State", fmt.Sprintf("%s (%s)", p.State, p.Reason))
	}
	if len(p.Refusals) == 0 {
		p.field("", p.Message)
	}
	p.field("", p.Explanation)
}

func (p *page) scheduling() {
	if p.Scheduling.GPUs > 0 {
		p.field("GPUs", strconv.FormatInt(p.Scheduling.GPUs, 10))
	}
	if p.Position > 0 {
		p.field("Position", fmt.Sprintf("%d of %d in the fleet's queue, at priority %d", p.Position, p.QueueLength, p.Scheduling.Priority))
	}
	if p.Scheduling.RoomHeldOn != "" {
		p.field("", "room is being held for it on "+p.Scheduling.RoomHeldOn)
	}
}

func (p *page) placement() {
	switch at := p.Placement; {
	case at == nil:
		p.field("Cluster", "none")
	case at.Cluster == "":
		p.field("Cluster", fmt.Sprintf("none (attempt %d)", at.Attempt))
	default:
		p.field("Cluster", fmt.Sprintf("%s (attempt %d)", at.Cluster, at.Attempt))
		if at.Move != nil {
			p.field("", fmt.Sprintf("leaving it (%s): %s", at.Move.Reason, at.Move.Message))
		}
		if at.FenceAfter != nil {
			p.field("", "may restart elsewhere if the cluster is drained, or silent for "+term.Exact(at.FenceAfter.Duration))
		}
	}
	p.field("Selector", p.ClusterSelector)
}

func (p *page) progress() {
	if p.Progress == nil {
		return
	}
	var parts, metrics []string
	if percent := p.Progress.ProgressPercentage; percent != nil {
		parts = append(parts, fmt.Sprintf("%s %d%%", term.Bar(int64(*percent), 100, 20), *percent))
	}
	if seconds := p.Progress.EstimatedRemainingSeconds; seconds != nil && *seconds > 0 {
		parts = append(parts, term.Rough(time.Duration(*seconds)*time.Second)+" to go")
	}
	if at := p.Progress.LastUpdatedTime; !at.IsZero() {
		parts = append(parts, "reported "+p.ago(at.Time))
	}
	for _, metric := range p.Progress.Metrics {
		metrics = append(metrics, metric.Name+"="+metric.Value)
	}
	p.field("Progress", strings.Join(parts, ", "))
	p.field("Metrics", strings.Join(metrics, "  "))
}

func (p *page) refusals() {
	if len(p.Refusals) == 0 {
		return
	}
	var table term.Table
	for _, refusal := range p.Refusals {
		table.Row(refusal.Cluster, refusal.Reason)
	}
	p.section("Why no cluster takes it", &table)
	if p.OmittedRefusals > 0 {
		term.Say(p, "  and %s", text.Count(int(p.OmittedRefusals), "other cluster"))
	}
}

func (p *page) departures() {
	if p.Placement == nil || len(p.Placement.Departures) == 0 {
		return
	}
	var table term.Table
	table.Row("CLUSTER", "LEFT", "REASON", "MESSAGE")
	for _, left := range p.Placement.Departures {
		table.Row(left.Cluster, p.ago(left.Time.Time), left.Reason, left.Message)
	}
	p.section("Earlier attempts", &table)
}

func (p *page) usage() {
	if len(p.Attempts) == 0 {
		return
	}
	var table term.Table
	table.Row("ATTEMPT", "CLUSTER", "GPU-HOURS")
	for _, attempt := range p.Attempts {
		table.Row(strconv.Itoa(int(attempt.Number)), attempt.Cluster, term.Hours(usage.Total(attempt.Usage, p.now)))
	}
	p.section("Attempts that ran", &table)
}

func (p *page) failure() {
	if p.LastFailure == nil {
		return
	}
	fmt.Fprintf(p, "\nLast failure, %s:\n", p.ago(p.LastFailure.Time.Time))
	term.Say(p, "  %s", p.LastFailure.Message)
	for line := range strings.Lines(p.LastFailure.Output) {
		p.WriteString("  | " + text.Tail(line, trainerv1.MaxOutput) + "\n")
	}
}

func (p *page) pods() {
	if len(p.Pods) == 0 {
		return
	}
	pods, title := p.Pods, "Pods"
	if !p.wide && len(pods) > briefPods {
		pods = p.TroubledFirst(briefPods)
		title = fmt.Sprintf("Pods (%d of %d, troubled ones first; -o wide shows all)", briefPods, len(p.Pods))
	}
	var table term.Table
	table.Row("NAME", "STATUS", "RESTARTS", "AGE", "NODE", "MESSAGE")
	for _, pod := range pods {
		table.Row(pod.Name, pod.Status, strconv.Itoa(Restarts(pod)), term.Rough(p.now.Sub(pod.Created.Time)), pod.Node, pod.Message)
	}
	p.section(title, &table)
}

func (p *page) volumes() {
	if len(p.Volumes) == 0 {
		return
	}
	var table term.Table
	table.Row("CLAIM", "STATUS", "SIZE", "CLASS", "WHEN THE JOB GOES")
	for _, volume := range p.Volumes {
		fate := "kept"
		if volume.DeletedWithJob {
			fate = "deleted"
		}
		table.Row(volume.Claim, string(volume.Phase), volume.Size, volume.StorageClass, fate)
	}
	p.section("Volumes", &table)
}

func (p *page) events() {
	if len(p.Events) == 0 {
		return
	}
	events, title := p.Events, "Worker events"
	if !p.wide && len(events) > briefEvents {
		events = events[len(events)-briefEvents:]
		title = fmt.Sprintf("Worker events (the last %d; -o wide shows more)", briefEvents)
	}
	var table term.Table
	table.Row("AGE", "TYPE", "REASON", "OBJECT", "MESSAGE")
	for _, event := range events {
		age := term.Rough(p.now.Sub(event.Time.Time))
		if event.Count > 1 {
			age += fmt.Sprintf(" (x%d)", event.Count)
		}
		table.Row(age, event.Type, event.Reason, event.Object, event.Message)
	}
	p.section(title, &table)
}
