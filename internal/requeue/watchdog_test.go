package requeue

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestOnlyARunningControllerThatEndsNothingIsStuck(t *testing.T) {
	g, running := NewWithT(t), false
	var watchdog Watchdog
	at := func(minute int64) error {
		return watchdog.Check(time.Unix(60*minute, 0), time.Minute, func() bool { return running })
	}
	g.Expect([]error{at(0), at(10)}).To(HaveEach(Succeed()))
	running = true
	g.Expect([]error{at(20), at(21)}).To(HaveEach(Succeed()))
	g.Expect(at(22)).To(MatchError("no reconcile has ended for 2m0s"))
	watchdog.Progressed()
	g.Expect(at(30)).To(Succeed())
}
