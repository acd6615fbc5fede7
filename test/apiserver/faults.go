package apiserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

// ErrInjected is what a write gets when Faults fails it.
var ErrInjected = errors.New("an injected fault")

// Faults counts the writes of the clients that it wraps, and can fail one of them.
type Faults struct {
	mu     sync.Mutex
	writes []string
	// The write numbered failAt, from 1, fails. With lands it is made first.
	failAt int
	lands  bool
}

// EachWrite plays a story once, and then twice for each write that it made: with that write
// refused, and with its reply lost.
func (f *Faults) EachWrite(t *testing.T, story func(*testing.T)) {
	arm := func(failAt int, lands bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.writes, f.failAt, f.lands = nil, failAt, lands
	}
	defer arm(0, false)
	if arm(0, false); !t.Run("no fault", story) {
		return
	}
	writes := f.Writes()
	if len(writes) == 0 {
		t.Fatal("the story made no write")
	}
	for i, write := range writes {
		for _, fault := range []string{"refused", "unanswered"} {
			arm(i+1, fault == "unanswered")
			t.Run(fmt.Sprintf("%d %s %s", i+1, write, fault), story)
		}
	}
}

// Writes returns the verb and kind of each write so far.
func (f *Faults) Writes() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.writes)
}

// Wrap returns a client whose writes count.
func (f *Faults) Wrap(c client.WithWatch) client.WithWatch {
	return AroundWrites(c, func(verb string, object client.Object, write func() error) error {
		f.mu.Lock()
		f.writes = append(f.writes, fmt.Sprintf("%s %T", verb, object))
		fails, lands := len(f.writes) == f.failAt, f.lands
		f.mu.Unlock()
		if !fails {
			return write()
		}
		if lands {
			// The caller must learn nothing from a reply that is lost.
			sent := object.DeepCopyObject().(client.Object)
			_ = write()
			object.SetUID(sent.GetUID())
			object.SetResourceVersion(sent.GetResourceVersion())
		}
		return ErrInjected
	})
}

// AroundWrites returns a client that leaves it to around whether and how to make each write.
func AroundWrites(c client.WithWatch, around func(verb string, object client.Object, write func() error) error) client.WithWatch {
	return interceptor.NewClient(c, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
			return around("create", o, func() error { return c.Create(ctx, o, options...) })
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.UpdateOption) error {
			return around("update", o, func() error { return c.Update(ctx, o, options...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
			return around("patch", o, func() error { return c.Patch(ctx, o, patch, options...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			return around("delete", o, func() error { return c.Delete(ctx, o, options...) })
		},
		SubResourceUpdate: func(ctx context.Context, c client.Client, name string, o client.Object, options ...client.SubResourceUpdateOption) error {
			return around(name, o, func() error { return c.SubResource(name).Update(ctx, o, options...) })
		},
	})
}
