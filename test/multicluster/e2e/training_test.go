//go:build e2e

package e2e

import (
	"context"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// newUser returns the --kubeconfig flag of someone who has only a built-in role in one namespace of the hub.
func newUser(ctx context.Context, namespace, role string) string {
	GinkgoHelper()
	hub.ensureNamespace(ctx, namespace)
	meta := metav1.ObjectMeta{Namespace: namespace, Name: "user"}
	for _, object := range []client.Object{
		&corev1.ServiceAccount{ObjectMeta: meta},
		&rbacv1.RoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: meta.Name}},
		},
	} {
		Expect(client.IgnoreAlreadyExists(hub.Create(ctx, object))).To(Succeed())
	}
	token := strings.TrimSpace(hub.kubectl("create", "token", "-n", namespace, meta.Name))
	file := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"hub": {Server: hub.config.Host, CertificateAuthorityData: hub.config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"user": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"hub": {Cluster: "hub", AuthInfo: "user", Namespace: namespace}},
		CurrentContext: "hub",
	}, file)).To(Succeed())
	return "--kubeconfig=" + file
}

func number(text string) float64 {
	GinkgoHelper()
	value, err := strconv.ParseFloat(text, 64)
	Expect(err).NotTo(HaveOccurred())
	return value
}

var _ = Describe("The PyTorch example, submitted to the hub by a member of one namespace", Ordered, func() {
	const example = "examples/pytorch"
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: team, Name: "spirals"}}
	epochLine := regexp.MustCompile(`(?m)^epoch \d+/\d+ loss (\S+) accuracy (\S+)$`)
	var member, followed string
	var followErr error
	following := make(chan struct{})

	BeforeAll(func(ctx SpecContext) {
		member = newUser(ctx, team, "edit")
		run("kubectl", "apply", member, "-k", example)
		DeferCleanup(hub.kubectl, "delete", "-n", team, "-k", example, "--ignore-not-found")
		go func() {
			defer close(following)
			followed, followErr = try("kubectl", "trainyard", member, "logs", "-f", job.Name)
		}()
	})

	It("shows its progress on the hub while it trains", func(ctx SpecContext) {
		hub.expectState(ctx, job, api.ConditionRunning, api.ReasonTraining)
		Expect(job.Status.Placement.Cluster).To(Equal(east.name))
		Expect(job.Status.TrainerStatus.ProgressPercentage).To(HaveValue(BeNumerically(">", 0)))
		GinkgoWriter.Print(run("kubectl", "get", member, "trainjobs"))
	})

	It("completes on two nodes, with a falling loss in the logs that the member follows", func(ctx SpecContext) {
		hub.expectState(ctx, job, api.ConditionComplete, "AllJobsCompleted")
		Eventually(following).Should(BeClosed())
		Expect(followErr).NotTo(HaveOccurred())
		Expect(followed).To(ContainSubstring("rank 0 of 2 is ready"))
		Expect(followed).NotTo(ContainSubstring("could not report"))

		epochs := epochLine.FindAllStringSubmatch(followed, -1)
		Expect(epochs).To(HaveLen(60))
		first, last := epochs[0], epochs[len(epochs)-1]
		GinkgoWriter.Printf("%s\n%s\n", first[0], last[0])
		Expect(number(last[1])).To(BeNumerically("<", number(first[1])/4))
		Expect(number(last[2])).To(BeNumerically(">", 0.9))

		Expect(job.Status.TrainerStatus.ProgressPercentage).To(HaveValue(BeEquivalentTo(100)))
		Expect(job.Status.TrainerStatus.Metrics).To(ConsistOf(
			upstream.Metric{Name: "loss", Value: last[1]}, upstream.Metric{Name: "accuracy", Value: last[2]}))
	})

	It("can be read by the member after it has finished", func() {
		Expect(run("kubectl", "trainyard", member, "logs", job.Name)).To(Equal(followed))
		Expect(run("kubectl", "trainyard", member, "logs", job.Name, "--node", "1")).To(ContainSubstring("rank 1 of 2 is ready"))
		description := run("kubectl", "trainyard", member, "describe", job.Name)
		GinkgoWriter.Print(description)
		Expect(description).To(And(ContainSubstring(east.name), ContainSubstring("spirals-node-0-1")))
		run("kubectl", "trainyard", member, "watch", job.Name)
	})

	It("cannot be read by a member of another namespace", func(ctx SpecContext) {
		stranger := newUser(ctx, "other-team", "admin")
		Expect(try("kubectl", "trainyard", stranger, "logs", "-n", team, job.Name)).Error().To(MatchError(ContainSubstring("forbidden")))
		// The plugin stops at the TrainJob, so ask the logs API too.
		log := "/apis/logs.trainyard.dev/v1alpha1/namespaces/team/trainjobs/spirals/pods"
		Expect(run("kubectl", "get", member, "--raw", log)).To(ContainSubstring("spirals-node-0-0"))
		Expect(try("kubectl", "get", stranger, "--raw", log)).Error().To(MatchError(ContainSubstring("forbidden")))
	})

	It("is removed everywhere by its TTL", func(ctx SpecContext) {
		Expect(east.pods(ctx, job)).To(HaveLen(2))
		run("kubectl", "trainyard", member, "ttl", job.Name, "5s")

		Eventually(hub.tryKubectl).WithArguments("get", "trainjobs,configmaps", "-n", team, "-o", "name").
			ShouldNot(MatchRegexp(`(?m)/spirals(-runtime-snapshot)?$`))
		Eventually(east.tryKubectl).WithArguments("get", "trainjobs,jobsets,jobs,pods,services,configmaps", "-n", team, "-o", "name").
			ShouldNot(ContainSubstring(job.Name))
	})
})

var _ = DescribeTable("A job spans two real pods", func(ctx SpecContext, file, name string, lines ...string) {
	hub.kubectl("apply", "-n", team, "-f", testdata(file))
	DeferCleanup(hub.kubectl, "delete", "-n", team, "-f", testdata(file))
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: team, Name: name}}
	hub.expectState(ctx, job, api.ConditionComplete, "AllJobsCompleted")
	output := hub.kubectl("trainyard", "logs", "-n", team, name)
	GinkgoWriter.Print(output)
	for _, line := range lines {
		Expect(output).To(ContainSubstring(line))
	}
},
	Entry("when it is only a runtimeRef", "two-nodes.yaml", "bare", "2 ranks learnt 2.00"),
	Entry("with Open MPI 5", "open-mpi.yaml", "ranks", "(Open MPI) 5.", "rank 0 on ranks-node-0-0", "rank 1 on ranks-node-0-1"),
)
