package chaos

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const (
	// noisePercent of the hub's writes lose their reply, and as many are delayed.
	noisePercent = 3
	longestDelay = 3 * time.Second
)

// proxies returns those through which the hub's controller makes every call.
func (t *trial) proxies() []*fleet.Proxy {
	proxies := []*fleet.Proxy{t.Hub.APIProxy}
	for _, worker := range t.Workers() {
		proxies = append(proxies, t.Hub.Link(worker.Name))
	}
	return proxies
}

// intercept adds a hook to every proxy.
func (t *trial) intercept(hook fleet.Hook) (remove func()) {
	var removals []func()
	for _, proxy := range t.proxies() {
		removals = append(removals, proxy.Intercept(hook))
	}
	return func() {
		for _, remove := range removals {
			remove()
		}
	}
}

// addNoise delays some of the hub's writes, which then arrive even if it has died, and drops the
// replies to others.
func (t *trial) addNoise() (remove func()) {
	var mu sync.Mutex
	random := t.random(noiseStream)
	draw := func(request fleet.Request) (hit bool, delay time.Duration) {
		// A dropped reply would hide a probe's step from the fault that waits for it.
		if !request.IsWrite() || request.Resource == "events" || strings.HasPrefix(request.Name, probePrefix) || bytes.Contains(request.Body, []byte(`"name":"`+probePrefix)) {
			return false, 0
		}
		mu.Lock()
		defer mu.Unlock()
		return random.IntN(100) < noisePercent, between(random, 0, longestDelay)
	}
	return t.intercept(fleet.Hook{
		Before: func(_ context.Context, request fleet.Request) fleet.Verdict {
			if hit, delay := draw(request); hit {
				t.count(SlowRequests)
				time.Sleep(delay)
			}
			return fleet.Pass
		},
		After: func(_ context.Context, request fleet.Request, _ int) fleet.Verdict {
			if hit, _ := draw(request); hit {
				t.count(LostReplies)
				return fleet.Drop
			}
			return fleet.Pass
		},
	})
}
