//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

func start(args ...string) *gexec.Session {
	GinkgoHelper()
	session, err := gexec.Start(exec.Command("kubectl", args...), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Interrupt() })
	return session
}

var _ = Describe("A folder that a member of one namespace submits", Ordered, func() {
	var member, gateway, pod string
	var following *gexec.Session
	// More than one ConfigMap holds.
	binary := make([]byte, 1_200_000)

	BeforeAll(func(ctx SpecContext) {
		member = newUser(ctx, team, "edit")
		dir := GinkgoT().TempDir()
		Expect(rand.NewChaCha8([32]byte{}).Read(binary)).Error().NotTo(HaveOccurred())
		Expect(os.CopyFS(dir, os.DirFS(testdata("folder")))).To(Succeed())
		Expect(os.Mkdir(filepath.Join(dir, "my data"), 0o700)).To(Succeed())
		for name, content := range map[string]string{"my data/two words.bin": string(binary), ".env": "KEY=1", ".gitignore": "*.pt", "old.pt": ""} {
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
		}
		gateway = filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(os.WriteFile(gateway, []byte(run("kubectl", "trainyard", member, "kubeconfig")), 0o600)).To(Succeed())
		gateway = "--kubeconfig=" + gateway
		following = start("trainyard", member, "submit", dir, "--name", "folder", "--nodes", "2", "--env", "LR=1e-3", "--follow", "--", "python", "train.py", "--n", "$(LR)", "$(HOME) $$;")
		DeferCleanup(hub.kubectl, "delete", "-n", team, "trainjob", "folder", "--ignore-not-found")
	})

	It("trains on two nodes, with its files and arguments as they were", func() {
		Eventually(following).Should(gbytes.Say("2 ranks learnt 2.00"))
		Expect(string(following.Out.Contents())).To(And(
			ContainSubstring(`arguments ['--n', '1e-3', '$(HOME) $$;']`),
			ContainSubstring(`files ['.gitignore', 'lib/model.py', 'my data/two words.bin', 'result.txt', 'train.py']`),
			ContainSubstring("digest %x", sha256.Sum256(binary))))
		pod = strings.TrimSpace(run("kubectl", "get", gateway, "pods", "-l", "jobset.sigs.k8s.io/jobset-name=folder,batch.kubernetes.io/job-completion-index=1", "-o", "jsonpath={..metadata.name}"))
	})

	It("is reached by exec and cp, over either protocol", func() {
		Expect(run("kubectl", "trainyard", member, "exec", "folder", "--node", "1", "--", "cat", "/trainyard/work/result.txt")).To(Equal("rank 1"))
		Eventually(start("trainyard", member, "exec", "folder", "--", "sh", "-c", "exit 42")).Should(gexec.Exit(42))
		for _, webSockets := range []string{"true", "false"} {
			GinkgoT().Setenv("KUBECTL_REMOTE_COMMAND_WEBSOCKETS", webSockets)
			back := filepath.Join(GinkgoT().TempDir(), "back")
			run("kubectl", "cp", gateway, pod+":/trainyard/work/my data/two words.bin", back)
			Expect(os.ReadFile(back)).To(Equal(binary))
			run("kubectl", "cp", gateway, back, pod+":/tmp/"+webSockets)
			Expect(run("kubectl", "exec", gateway, pod, "--", "sha256sum", "/tmp/"+webSockets)).To(HavePrefix("%x", sha256.Sum256(binary)))
		}
	})

	It("is reached by port-forward", func() {
		for rank, session := range []*gexec.Session{start("trainyard", member, "port-forward", "folder", ":6006"), start("port-forward", gateway, pod, ":6006")} {
			Eventually(session).Should(gbytes.Say("Forwarding from 127.0.0.1:.*6006"))
			response, err := http.Get("http://" + regexp.MustCompile(`127.0.0.1:\d+`).FindString(string(session.Out.Contents())) + "/result.txt")
			Expect(err).NotTo(HaveOccurred())
			Expect(io.ReadAll(response.Body)).To(BeEquivalentTo(fmt.Sprint("rank ", rank)))
			Expect(response.Body.Close()).To(Succeed())
		}
	})

	It("is seen from a notebook's pod on the hub", func() {
		// The smallest image with the C library that kubectl may need.
		hub.loadImage(mpiImage)
		hub.kubectl("run", "-n", team, "notebook", "--image", mpiImage, "--image-pull-policy", "Never", "--overrides", `{"spec": {"serviceAccountName": "user"}}`, "--command", "--", "sleep", "3600")
		DeferCleanup(hub.kubectl, "delete", "-n", team, "pod", "notebook", "--now")
		hub.kubectl("wait", "-n", team, "pod/notebook", "--for", "condition=Ready", "--timeout", patience.String())
		for _, program := range []string{"kubectl", "kubectl-trainyard"} {
			file, err := exec.LookPath(program)
			Expect(err).NotTo(HaveOccurred())
			file, err = filepath.EvalSymlinks(file)
			Expect(err).NotTo(HaveOccurred())
			hub.kubectl("cp", "-n", team, file, "notebook:/bin/"+program)
		}
		Expect(hub.kubectl("exec", "-n", team, "notebook", "--", "sh", "-c", "kubectl trainyard kubeconfig > /fleet && kubectl --kubeconfig /fleet logs "+pod)).To(ContainSubstring("2 ranks learnt"))
	})

	It("ends the command with its result, and goes with its job", func() {
		for _, node := range []string{"0", "1"} {
			run("kubectl", "trainyard", member, "exec", "folder", "--node", node, "--", "touch", "/trainyard/work/done")
		}
		Eventually(following).Should(gexec.Exit(0))
		run("kubectl", "delete", gateway, "trainjob", "folder")
		Eventually(hub.tryKubectl).WithArguments("get", "configmaps", "-n", team, "-o", "name").ShouldNot(ContainSubstring("code-"))
	})
})
