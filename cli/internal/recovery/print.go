package recovery

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// Print writes how a recovery stands, and the next step.
func Print(w io.Writer, state *yardv1.Recovery) {
	if state.Spec.Paused {
		term.Say(w, "The hub is in recovery: it starts, stops and deletes nothing.")
	} else {
		term.Say(w, "The hub is not in recovery.")
	}
	if waiting := state.Status.RestoredJobsWaiting; waiting > 0 {
		term.Say(w, "Still looking for the runs of %s; kubectl get trainjobs -A -o wide says why.", text.Count(int(waiting), "restored job"))
	}
	var clusters, runs term.Table
	clusters.Row("CLUSTER", "ANSWERED", "OTHER HUBS", "MESSAGE")
	for _, cluster := range state.Status.Clusters {
		clusters.Row(cluster.Name, strconv.FormatBool(cluster.Answered), strings.Trim(fmt.Sprint(cluster.OtherHubs), "[]"), cluster.Message)
	}
	if len(state.Status.Clusters) > 0 {
		fmt.Fprint(w, "\n", clusters.String())
	}
	runs.Row("RUN WITHOUT A JOB", "CLUSTER", "STATE", "PROBLEM")
	for _, run := range state.Status.Runs {
		runs.Row(NameOf(run), run.Cluster, run.State, run.Problem)
	}
	if len(state.Status.Runs) > 0 {
		fmt.Fprint(w, "\n", runs.String())
	}
	if omitted := state.Status.OmittedRuns; omitted > 0 {
		term.Say(w, "and %d more", omitted)
	}
	if !state.Spec.Paused {
		return
	}
	fmt.Fprintln(w)
	if err := Obstacle(state, nil); err != nil {
		term.Say(w, "Before kubectl trainyard recovery finish: %v.", err)
	} else {
		term.Say(w, "To go on, run kubectl trainyard recovery finish.")
	}
}

// NameOf returns the name by which commands take a run.
func NameOf(run yardv1.OrphanedRun) string { return run.Namespace + "/" + run.Name }
