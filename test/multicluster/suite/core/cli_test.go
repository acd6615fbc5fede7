package core_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const simulatedLog = fleet.SimulatedLog + "\n"

var (
	program string
	// team is the namespace of the CLI's jobs, which have two pods and each a name of its own.
	team *kit.Space
	// admin administers the hub, member may edit only in team, and stranger only elsewhere.
	admin, member, stranger user
)

func setUpUsers(ctx context.Context) {
	root, err := tools.Root()
	Expect(err).NotTo(HaveOccurred())
	program = filepath.Join(root, "bin", "kubectl-trainyard")
	Expect(program).To(BeAnExistingFile(), "run make build first")
	Expect(hub.CreateNamespace(ctx, "elsewhere")).To(Succeed())
	team = &kit.Space{Name: metav1.NamespaceDefault, Home: hub, Defaults: []kit.Option{kit.Nodes(2, 0)}}
	admin, member, stranger = user(hub.Kubeconfig), newEditor(ctx, team.Name), newEditor(ctx, "elsewhere")
}

// withDefaults creates a runtime with a deadline of 2h and a TTL of 1h, and gives it to the job.
func withDefaults(ctx context.Context, name string) kit.Option {
	runtime := team.NewRuntime(ctx, name)
	runtime.Spec.RunPolicy = &trainerv1.RunPolicy{ActiveDeadlineSeconds: new(int64(7200)), TTLSecondsAfterFinished: new(int32(3600))}
	return kit.Runtime(trainerv1.TrainingRuntimeKind, kit.Create(ctx, hub, runtime).Name)
}

// user is the path of a kubeconfig for the hub.
type user string

// newEditor returns a user who has only Kubernetes' own role edit, in one namespace.
func newEditor(ctx context.Context, namespace string) user {
	GinkgoHelper()
	named := metav1.ObjectMeta{Namespace: namespace, Name: "editor"}
	Expect(hub.Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: named})).To(Succeed())
	Expect(hub.Client.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: named,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: named.Name}},
	})).To(Succeed())
	kubeconfig, err := hub.ServiceAccountKubeconfig(ctx, namespace, named.Name)
	Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(os.WriteFile(path, kubeconfig, 0o600)).To(Succeed())
	return user(path)
}

// start runs the plugin in the background, until the spec ends at the latest.
func (u user) start(args ...string) *gexec.Session {
	GinkgoHelper()
	GinkgoWriter.Println("$ kubectl trainyard", args)
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+string(u))
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

// run returns the output of a command that must succeed.
func (u user) run(args ...string) string {
	GinkgoHelper()
	return string(exits(u.start(args...), 0).Out.Contents())
}

// fail returns what a command that must exit with this code says on standard error.
func (u user) fail(code int, args ...string) string {
	GinkgoHelper()
	return string(exits(u.start(args...), code).Err.Contents())
}

func exits(session *gexec.Session, code int) *gexec.Session {
	GinkgoHelper()
	Expect(session.Wait().ExitCode()).To(Equal(code), "%s", session.Err.Contents())
	return session
}
