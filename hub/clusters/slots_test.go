package clusters

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestSlotsCapCallersAndWakeTheRestInOrder(t *testing.T) {
	g := NewWithT(t)
	var s slots
	var woken []string
	enter := func(name string) error {
		return s.Enter(client.ObjectKey{Name: name}, func(job client.ObjectKey) { woken = append(woken, job.Name) })
	}
	for i := range MaxCallers {
		g.Expect(enter(fmt.Sprint(i))).To(Succeed())
	}
	for _, name := range []string{"first", "first", "second", "third"} {
		g.Expect(enter(name)).To(MatchError(ErrBusy))
	}
	s.Leave()
	g.Expect(woken).To(Equal([]string{"first"}))
	s.drain()
	g.Expect(woken).To(Equal([]string{"first", "second", "third"}))
}
