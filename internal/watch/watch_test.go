package watch_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/internal/watch"
	"github.com/trainyard-dev/trainyard/test/apiserver"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

func TestOwnWrites(t *testing.T) {
	g := NewWithT(t)
	at := func(uid types.UID, version string) metav1.Object {
		return &metav1.ObjectMeta{UID: uid, ResourceVersion: version}
	}
	var writes watch.OwnWrites[string]
	writes.Wrote("key", at("a", "10"))
	g.Expect(writes.Stale("key", at("a", "9"))).To(BeTrue())
	g.Expect(writes.Stale("key", at("b", "9"))).To(BeFalse())
	g.Expect(writes.Stale("key", at("a", "10"))).To(BeFalse())
	writes.Deleted("key", at("a", "10"))
	g.Expect(writes.Stale("key", at("a", "10"))).To(BeTrue())
	writes.Forget("key")
	g.Expect(writes.Stale("key", at("a", "10"))).To(BeFalse())
}

func TestAnOptionalAPIComesAndGoes(t *testing.T) {
	g, ctx := apiserver.Expectations(t), t.Context()
	server, err := apiserver.Start(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(server.Stop()).To(Succeed()) })
	var flavors *watch.Optional
	toggled, changed := make(chan struct{}, 2), make(chan string, 10)
	server.Run(t, func(_ context.Context, mgr manager.Manager) error {
		flavors, err = watch.NewOptional(mgr, kueue.GroupVersion.WithResource("resourceflavors"), func() cache.Options { return cache.Options{} })
		flavors.OnToggle(func(context.Context) { toggled <- struct{}{} })
		flavors.Setup(func(ctx context.Context, informers cache.Cache) error {
			return watch.OnChange(ctx, informers, &kueue.ResourceFlavor{}, func(flavor *kueue.ResourceFlavor) { changed <- flavor.Name })
		})
		return err
	})
	g.Expect(flavors.Reader(ctx)).To(BeNil())

	server.InstallCRDs(t, tools.Kueue, "resourceflavors")
	g.Expect(server.Client.Create(ctx, &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: "spot"}})).To(Succeed())
	g.Eventually(toggled).Should(Receive())
	g.Eventually(changed).Should(Receive(Equal("spot")))
	g.Expect(flavors.Reader(ctx)).NotTo(BeNil())

	g.Expect(server.Client.Delete(ctx, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "resourceflavors.kueue.x-k8s.io"}})).To(Succeed())
	g.Eventually(toggled).Should(Receive())
	g.Expect(flavors.Reader(ctx)).To(BeNil())
}
