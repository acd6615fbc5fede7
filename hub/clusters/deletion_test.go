package clusters

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

func TestObstacleToDeletion(t *testing.T) {
	stays, going := metav1.ObjectMeta{Namespace: "open", Name: "a"}, metav1.ObjectMeta{Namespace: "open", DeletionTimestamp: &metav1.Time{}}
	for name, c := range map[string]struct {
		neverReached, down, forced bool
		health                     string
		copies                     []metav1.ObjectMeta
		jobs                       int
		forcedFor                  time.Duration
		waitsFor                   string
	}{
		"an empty cluster goes":                 {},
		"so does one that was never reached":    {neverReached: true, down: true},
		"one that cannot be asked stays":        {down: true, waitsFor: "cannot be asked"},
		"unless it is forced":                   {down: true, forced: true},
		"and the hub has tried":                 {down: true, forced: true, health: api.ReasonConnecting, waitsFor: "cannot be asked"},
		"copies keep it":                        {copies: []metav1.ObjectMeta{stays, going}, waitsFor: "2 jobs of this hub (open/a"},
		"and so do jobs that are leaving":       {jobs: 1, waitsFor: "1 job to leave"},
		"force waits for what it can delete":    {forced: true, copies: []metav1.ObjectMeta{stays, going}, waitsFor: "1 job of this hub"},
		"not for what it cannot":                {forced: true, copies: []metav1.ObjectMeta{going, {Namespace: "closed"}}},
		"force gives pods their time to stop":   {forced: true, jobs: 1, forcedFor: forceGrace - 1, waitsFor: "up to 45s"},
		"and no more than that, however silent": {forced: true, jobs: 1, forcedFor: forceGrace},
	} {
		m := &Member{
			Object: &yardv1.WorkerCluster{ObjectMeta: going}, Health: Finding{Reason: c.health},
			Report: &yardv1.WorkerReportStatus{Room: yardv1.Room{Namespaces: []string{"open"}}},
		}
		if !c.neverReached {
			m.Object.Status.Identity = "id"
		}
		if !c.down {
			m.Connection = &Connection{}
		}
		if c.forced {
			m.Object.Annotations = map[string]string{api.AnnotationForceDelete: "True"}
		}
		var copies []metav1.PartialObjectMetadata
		for _, object := range c.copies {
			copies = append(copies, metav1.PartialObjectMetadata{ObjectMeta: object})
		}
		want := BeNil()
		if c.waitsFor != "" {
			want = MatchError(ContainSubstring(c.waitsFor))
		}
		NewWithT(t).Expect(obstacleToDeletion(m, copies, c.jobs, c.forcedFor)).To(want, name)
	}
}
