package requeue

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAFloodInOneNamespaceDelaysNoOther(t *testing.T) {
	options := FairOptions(1, func(request string) string { return request[:1] })
	queue := options.NewQueue("", options.RateLimiter)
	defer queue.ShutDown()
	for _, request := range []string{"a1", "a2", "a3", "a1", "b1", "c1", "b2"} {
		queue.Add(request)
	}
	var order []string
	for queue.Len() > 0 {
		request, _ := queue.Get()
		order = append(order, request)
	}
	NewWithT(t).Expect(order).To(Equal([]string{"a1", "b1", "c1", "a2", "b2", "a3"}))
}
