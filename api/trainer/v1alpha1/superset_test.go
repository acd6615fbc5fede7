package v1alpha1_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func TestCRDsAreSupersetsOfTrainers(t *testing.T) {
	g := NewWithT(t)
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/kubeflow/trainer/v2").Output()
	g.Expect(err).NotTo(HaveOccurred())
	read := func(path ...string) apiextensionsv1.CustomResourceDefinitionVersion {
		text, err := os.ReadFile(filepath.Join(path...))
		g.Expect(err).NotTo(HaveOccurred())
		var crd apiextensionsv1.CustomResourceDefinition
		g.Expect(yaml.Unmarshal(text, &crd)).To(Succeed())
		g.Expect(crd.Spec.Versions).To(ConsistOf(And(HaveField("Name", "v1alpha1"), HaveField("Storage", true))))
		return crd.Spec.Versions[0]
	}
	for _, plural := range []string{"trainjobs", "trainingruntimes", "clustertrainingruntimes"} {
		file := "trainer.kubeflow.org_" + plural + ".yaml"
		theirs, ours := read(strings.TrimSpace(string(module)), "manifests/base/crds", file), read("../../../charts/hub/files/crds", file)
		g.Expect(ours.Subresources).To(Equal(theirs.Subresources))
		g.Expect(lacks(plural, ours.Schema.OpenAPIV3Schema, theirs.Schema.OpenAPIV3Schema)).To(BeEmpty())
	}
}

// lacks lists the fields of theirs that ours does not have, or has with another type or default.
func lacks(path string, ours, theirs *apiextensionsv1.JSONSchemaProps) (missing []string) {
	widened := ours.XIntOrString && theirs.Type == "integer"
	if ours.Type != theirs.Type && !widened || ours.Default.String() != theirs.Default.String() || (ours.Items == nil) != (theirs.Items == nil) {
		return []string{path}
	}
	if theirs.Items != nil {
		return lacks(path+"[]", ours.Items.Schema, theirs.Items.Schema)
	}
	for name, their := range theirs.Properties {
		our := ours.Properties[name]
		missing = append(missing, lacks(path+"."+name, &our, &their)...)
	}
	return missing
}
