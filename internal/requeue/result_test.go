package requeue

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestResult(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	conflict, broken := apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("stale")), errors.New("broken")
	for name, c := range map[string]struct {
		wakeAt   time.Time
		err      error
		want     time.Duration
		backsOff bool
	}{
		"nothing to wait for":            {},
		"an alarm":                       {wakeAt: now.Add(time.Hour), want: time.Hour},
		"an alarm that has just rung":    {wakeAt: now.Add(-time.Second), want: time.Millisecond},
		"a conflict":                     {err: conflict, want: conflictRetry},
		"a conflict before the alarm":    {wakeAt: now.Add(time.Hour), err: conflict, want: conflictRetry},
		"an error":                       {err: broken, backsOff: true},
		"an error long before the alarm": {wakeAt: now.Add(time.Hour), err: broken, backsOff: true},
		"an error just before the alarm": {wakeAt: now.Add(10 * time.Second), err: broken, want: time.Second},
	} {
		result, err := Result(t.Context(), now, c.wakeAt, c.err)
		NewWithT(t).Expect(err != nil).To(Equal(c.backsOff), name)
		NewWithT(t).Expect(result.RequeueAfter).To(Equal(c.want), name)
	}
}
