// Package lifecycle tests conditions, progress, deadline, TTL and admission, each for a hub's job
// and for a job submitted straight to a worker.
package lifecycle

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// labelUnchecked marks the namespaces in which Trainyard's validating webhooks, and all the hub's, are off.
const labelUnchecked = "example.com/unchecked"

var (
	f          *fleet.Fleet
	worker     *fleet.Cluster
	namespaces atomic.Int32
)

func TestLifecycle(t *testing.T) { kit.Run(t, "Lifecycle") }

var _ = BeforeSuite(func(ctx SpecContext) {
	// Ginkgo reports only the first failure of a spec, and scenarios fail independently.
	RegisterFailHandler(func(message string, skip ...int) {
		GinkgoWriter.Printf("FAILED: %s\n", message)
		Fail(message, append(skip, 0)[0]+1)
	})
	f = kit.Up(ctx, fleet.Options{Workers: []string{"east"}})
	worker = f.Cluster("east")
	Expect(worker.InstallRuntime(ctx)).To(Succeed())

	checked := metav1.LabelSelectorRequirement{Key: labelUnchecked, Operator: metav1.LabelSelectorOpDoesNotExist}
	kit.Edit(ctx, f.Hub, &admissionregistrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: api.HubName}},
		func(configuration *admissionregistrationv1.MutatingWebhookConfiguration) {
			for _, webhook := range configuration.Webhooks {
				webhook.NamespaceSelector.MatchExpressions = append(webhook.NamespaceSelector.MatchExpressions, checked)
			}
		})
	for cluster, name := range map[*fleet.Cluster]string{f.Hub: api.HubName, worker: api.WorkerName} {
		kit.Edit(ctx, cluster, &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: name}},
			func(configuration *admissionregistrationv1.ValidatingWebhookConfiguration) {
				for _, webhook := range configuration.Webhooks {
					webhook.NamespaceSelector.MatchExpressions = append(webhook.NamespaceSelector.MatchExpressions, checked)
				}
			})
	}
})

var _ = AfterEach(func() { Expect(f.Crashes()).To(Succeed()) })

// scenario is one story, told of jobs that are submitted to the site's home.
type scenario func(ctx context.Context, s *site)

// sideBySide plays the scenarios concurrently, each on the hub and on the worker.
func sideBySide(ctx context.Context, scenarios map[string]scenario) {
	var plays []func()
	for name, play := range scenarios {
		for _, s := range newSites(name) {
			plays = append(plays, s.step(func() {
				s.open(ctx)
				play(ctx, s)
				s.close(ctx)
			}))
		}
	}
	kit.Together(plays...)
}

func newSites(scenario string) (sites []*site) {
	for _, home := range []*fleet.Cluster{f.Hub, worker} {
		sites = append(sites, &site{scenario: scenario, Space: kit.Space{Home: home, Name: fmt.Sprintf("%s-%d", home.Name, namespaces.Add(1))}})
	}
	return sites
}

// step returns do, made to name its scenario if it fails.
func (s *site) step(do func()) func() {
	return func() {
		passed := false
		defer func() {
			if !passed {
				listing, _ := s.Home.Kubectl(context.Background(), "get", "trainjobs", "-n", s.Name, "-o", "wide")
				GinkgoWriter.Printf("SCENARIO %q failed in %s:\n%s\n", s.scenario, s.Name, listing)
			}
		}()
		do()
		passed = true
	}
}

func (s *site) open(ctx context.Context) {
	Expect(worker.CreateNamespace(ctx, s.Name)).To(Succeed())
	if s.isHub() {
		Expect(f.Hub.CreateNamespace(ctx, s.Name)).To(Succeed())
	}
}

func (s *site) close(ctx context.Context) {
	Expect(s.Home.Client.DeleteAllOf(ctx, &trainerv1.TrainJob{}, client.InNamespace(s.Name))).To(Succeed())
}
