package kit

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

type warnings []string

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

// Warnings creates an object, and returns what admission warned of.
func Warnings(ctx context.Context, cluster *fleet.Cluster, object client.Object) []string {
	GinkgoHelper()
	var heard warnings
	config := rest.CopyConfig(cluster.Config)
	config.WarningHandlerWithContext = &heard
	listening, err := client.New(config, client.Options{Scheme: cluster.Client.Scheme(), Mapper: cluster.Client.RESTMapper()})
	Expect(err).NotTo(HaveOccurred())
	Expect(listening.Create(ctx, object)).To(Succeed())
	return heard
}
