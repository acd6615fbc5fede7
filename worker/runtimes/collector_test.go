package runtimes

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

func TestOnlyTheHubsRuntimesGoOnceUnusedForTheRetention(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	runtime := func(name string, labels map[string]string) *trainerv1.TrainingRuntime {
		return &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, UID: types.UID(name), Labels: labels}}
	}
	hubs := map[string]string{api.LabelRuntimeDigest: "x"}
	c := &Collector{Retention: time.Hour, Client: fake.NewClientBuilder().WithScheme(scheme.New()).
		WithObjects(runtime("idle", hubs), runtime("own", nil), runtime("used", hubs)).Build()}
	leftAt := func(minutes int64) (names []string) {
		var list trainerv1.TrainingRuntimeList
		g.Expect(c.collect(ctx, time.Unix(60*minutes, 0))).To(Succeed())
		g.Expect(c.Client.List(ctx, &list)).To(Succeed())
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
		return names
	}
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "job"}}
	job.Spec.RuntimeRef.Name = "used"

	g.Expect(leftAt(0)).To(HaveLen(3))
	g.Expect(c.Client.Create(ctx, job)).To(Succeed())
	g.Expect(leftAt(59)).To(HaveLen(3))
	g.Expect(c.Client.Delete(ctx, job)).To(Succeed())
	g.Expect(leftAt(60)).To(ConsistOf("own", "used"))
	g.Expect(leftAt(119)).To(ConsistOf("own", "used"))
	g.Expect(leftAt(120)).To(ConsistOf("own"))
}
