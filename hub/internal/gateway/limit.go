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
)

// share is a part of the streams, under the words that an error uses for it.
type share struct {
	whose string
	limit int
}

// streamCounter counts open streams. Its zero value is ready.
type streamCounter struct {
	mu   sync.Mutex
	open map[share]int
}

// admit counts a stream until release is called, or refuses it.
func (c *streamCounter) admit(user, cluster string) (release func(), err error) {
	shares := []share{{"user " + user, maxStreamsPerUser}, {"cluster " + cluster, maxStreamsPerWorker}, {"the hub", maxStreams}}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range shares {
		if c.open[s] >= s.limit {
			return nil, apierrors.NewTooManyRequests(
				fmt.Sprintf("%s has %d log streams open, which is the limit; close some or try later", s.whose, s.limit), 0)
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
