package gateway

import (
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Caps on the open streams of one replica. Each costs a connection and its buffers. Neither one
// user nor one worker can take them all.
const (
	maxStreams          = 512
	maxStreamsPerWorker = 256
	maxStreamsPerUser   = 128
	// A read of the archive holds many chunks at once.
	maxReads, maxReadsPerUser = 32, 8
	// The gateway's requests, and as many of its watches.
	maxRequests, maxRequestsPerNamespace, maxRequestsPerUser = 256, 64, 32
)

// share is a part of the streams, under the words that an error uses for it.
type share struct {
	whose, what string
	limit       int
}

// streamCounter counts open streams. Its zero value is ready.
type streamCounter struct {
	mu   sync.Mutex
	open map[share]int
}

// admit counts a stream until release is called, or refuses it.
func (c *streamCounter) admit(user, cluster string) (release func(), err error) {
	const what = "log streams and shells"
	return c.take(share{"user " + user, what, maxStreamsPerUser}, share{"cluster " + cluster, what, maxStreamsPerWorker}, share{"the hub", what, maxStreams})
}

func (c *streamCounter) admitToGateway(user, namespace string, watch bool) (release func(), err error) {
	what := "requests to the gateway"
	if watch {
		what = "watches"
	}
	return c.take(share{"user " + user, what, maxRequestsPerUser}, share{"namespace " + namespace, what, maxRequestsPerNamespace}, share{"the hub", what, maxRequests})
}

func (c *streamCounter) take(shares ...share) (release func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range shares {
		if c.open[s] >= s.limit {
			return nil, apierrors.NewTooManyRequests(
				fmt.Sprintf("%s has %d %s open, which is the limit; close some or try later", s.whose, s.limit, s.what), 0)
		}
	}
	if c.open == nil {
		c.open = map[share]int{}
	}
	for _, s := range shares {
		c.open[s]++
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, s := range shares {
			if c.open[s]--; c.open[s] == 0 {
				delete(c.open, s)
			}
		}
	}, nil
}
