package sync

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// FuzzAnnotations gives one value to every setting and mark.
func FuzzAnnotations(f *testing.F) {
	for _, value := range []string{"", " YES ", "1h 30m", "-1", "2147483648", "2562047h", "-5m", "region in (a,b),!spot,n>3", "((((", "move-7"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		g, job := NewWithT(t), &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{api.LabelHub: "hub"}}}
		for _, key := range append([]string{api.AnnotationAttempt, api.AnnotationFenceAfter, api.AnnotationHold, api.AnnotationSharedOwners}, settings.Keys...) {
			metav1.SetMetaDataAnnotation(&job.ObjectMeta, key, value)
		}
		marks := MarksOf(job)
		g.Expect(marks.Attempt).To(BeNumerically(">=", 0))
		g.Expect(marks.FenceAfter).To(And(BeNumerically(">=", 0), BeNumerically("<=", longestFence)))
		g.Expect(OwnersUsedBy(job)).NotTo(ContainElement(""))
		read, _ := settings.Of(job, nil)
		g.Expect(read.StallTimeout).To(Or(BeZero(), BeNumerically(">=", time.Second)))
		g.Expect(len(read.Selector.String())).To(BeNumerically("<=", 4*settings.MaxValue))
	})
}
