package usage

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func TestSpreadSplitsWhatWasCountedAndWhatIsHeld(t *testing.T) {
	parts := make([]float64, 4)
	Spread(parts, trainerv1.Usage{Start: metav1.Unix(115, 0), End: metav1.Unix(125, 0), GPUSeconds: 20, GPUs: 8}, time.Unix(100, 0), time.Unix(140, 0))
	NewWithT(t).Expect(parts).To(Equal([]float64{0, 10, 10 + 40, 80}))
}
