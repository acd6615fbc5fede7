package fleet

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

func TestALateStatusOnlyAddsToALog(t *testing.T) {
	const pod = `{spec: {containers: [{env: [{name: FLEET_RUN_SECONDS, value: "8.5"}, {name: FLEET_LOG_RATE, value: "1"}]}]}, status: {startTime: "2026-01-01T00:00:15Z"`
	c := &Cluster{fleet: &Fleet{}}
	running := c.scriptOf(yamltest.Parse[corev1.Pod](t, pod+"}}"))
	failed := c.scriptOf(yamltest.Parse[corev1.Pod](t, pod+`, containerStatuses: [{state: {terminated: {exitCode: 1, finishedAt: "2026-01-01T00:00:23Z"}}}]}}`))
	NewWithT(t).Expect(failed.line(running.length(running.start.Add(time.Minute)))).To(Equal(SimulatedError))
}
