package safejson

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestOnlyTheFieldWithABadValueIsLost(t *testing.T) {
	const quantityAt = "pod.containers[0].resources.limits.cpu is "
	cpu := func(value string) string { return `{"resources": {"limits": {"cpu": ` + value + `}}}` }
	for container, want := range map[string]string{
		cpu(`"1e3"`): "", cpu(`2`): "", cpu(`" 500m"`): "", cpu(`null`): "",
		`{"image": "x:12e34567", "env": [{"value": "1e-999999999"}], "unknown": "1e1.5"}`: "",

		cpu(`"1e1.5"`): quantityAt + `"1e1.5"`, cpu(`"1e999999999"`): quantityAt, cpu(`"1E-999999999"`): quantityAt, cpu(`1e-999999999`): quantityAt,
		cpu(`"1.e+999999999"`): quantityAt, cpu(`"1e999999949999"`): quantityAt, cpu(`"e-999999999"`): quantityAt, cpu(`"1e-999999999", "cpu": "1"`): quantityAt,
		cpu(`"` + strings.Repeat("9", 1<<20) + `"`): quantityAt,

		`{"ports": [{"containerPort": 3000000000}]}`:           "containerPort is 3000000000, which is out of range",
		`{"livenessProbe": {"httpGet": {"port": 3000000000}}}`: "livenessProbe.httpGet.port is 3000000000",
		`{"args": "x"}`: "args is",
		`7`:             "not an object",
	} {
		g := NewWithT(t)
		var pod corev1.PodSpec
		problem, err := Unmarshal([]byte(`{"containers": [`+container+`], "nodeName": "n"}`), &pod, "pod")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(problem).To(ContainSubstring(want))
		g.Expect(len(problem)).To(BeNumerically("<", 200))
		g.Expect([]bool{problem == "", len(pod.Containers) == 1}).To(HaveEach(want == ""), problem)
		g.Expect(pod.NodeName).To(Equal("n"))
	}
	_, err := Unmarshal([]byte(`[]`), &corev1.PodSpec{}, "")
	NewWithT(t).Expect(err).To(HaveOccurred())
}

func TestUIDsAndDigestsAreDecodedOnce(t *testing.T) {
	for text, want := range map[string]bool{
		"3e456789-1e23-4e56-8e90-a1b2c3e45678": false, "sha256:9e1234ab5e678": false, "node-0-0-5e123": false,
		"3e456": true, "\u00a0+3.e-456\u00a0": true, strings.Repeat("1", 31) + "Ki": true,
	} {
		NewWithT(t).Expect(mayBeSlow([]byte(`{"a":"`+text+`"}`))).To(Equal(want), text)
	}
}
