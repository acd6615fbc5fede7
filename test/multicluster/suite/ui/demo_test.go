package ui_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-rod/rod/lib/proto"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/showcase"
)

func demoSpecs() {
	It("fits every screen on a laptop and a phone, in light and dark", func(ctx SpecContext) {
		demo, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		Expect(showcase.Start(demo, running)).To(Succeed())
		failed, points := kit.Await(ctx, hub, kit.Job("vision", "diffusion"), api.ConditionFailed, ""), 2
		if *screenshots != "" {
			points = 30
		}
		Eventually(func() *trainerv1.MetricHistory {
			return kit.Get[trainerv1.TrainJob](ctx, hub, kit.Job("vision", "resnet")).Status.MetricHistory
		}).WithTimeout(3 * time.Minute).Should(HaveValue(HaveField("Seconds", WithTransform(func(s []int32) int { return len(s) }, BeNumerically(">=", points)))))

		t := open()
		for _, screen := range []struct{ name, path, ready string }{
			{"jobs", "jobs?past=no", "#jobs"}, {"fleet", "fleet", ".cells"}, {"queue", "queue", ".refusals"}, {"usage", "usage?period=1h", "canvas"},
			{"sweeps", "sweeps", "#sweeps"}, {"sweep", "sweeps/vision/lr-search", "canvas"}, {"drain", "fleet/west/drain", "table"},
			{"running", "jobs/vision/resnet", "canvas"}, {"waiting", "jobs/language/pretrain-7b", ".refusals"}, {"failed", "jobs/vision/diffusion", ".output"},
			{"logs", "jobs/vision/resnet/logs?q=step+1", "mark"}, {"confirm", "jobs/vision/diffusion/confirm/delete?uid=" + string(failed.UID), "#yes"},
		} {
			t.visit(screen.path).until(all(screen.ready)+".length > 0", Equal("true"))
			for _, width := range []int{1280, 390} {
				t.resize(width, 800)
				t.until(`document.documentElement.scrollWidth <= innerWidth && `+all(".chart")+`.every(c => c.scrollWidth <= c.clientWidth)`, Equal("true"))
				for theme, background := range map[string]string{"light": "rgb(245, 246, 248)", "dark": "rgb(18, 21, 26)"} {
					Expect(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: theme}}}.Call(t)).To(Succeed())
					t.until(`getComputedStyle(document.body).backgroundColor`, Equal(background))
					t.photograph(fmt.Sprintf("%s-%s-%d.png", screen.name, theme, width))
				}
			}
		}
	})
}

func (t *tab) photograph(name string) {
	GinkgoHelper()
	if *screenshots == "" {
		return
	}
	t.until(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`, Equal("true"))
	picture, err := t.Screenshot(false, nil)
	Expect(err).NotTo(HaveOccurred())
	Expect(os.MkdirAll(*screenshots, 0o755)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(*screenshots, name), picture, 0o644)).To(Succeed())
}
