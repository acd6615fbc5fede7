package dashboard

import (
	"maps"
	"sync"
	"time"
)

// memo keeps answers for a while, as a live page asks the same several times a second. It keeps no error.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]answer[V]
}

type answer[V any] struct {
	value V
	until time.Time
}

func (m *memo[K, V]) get(key K, keep time.Duration, ask func() (V, error)) (V, error) {
	m.mu.Lock()
	known := m.answers[key]
	m.mu.Unlock()
	if time.Now().Before(known.until) {
		return known.value, nil
	}
	value, err := ask()
	if err != nil {
		return value, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil {
		m.answers = map[K]answer[V]{}
	}
	now := time.Now()
	maps.DeleteFunc(m.answers, func(_ K, a answer[V]) bool { return now.After(a.until) })
	m.answers[key] = answer[V]{value, now.Add(keep)}
	return value, nil
}
