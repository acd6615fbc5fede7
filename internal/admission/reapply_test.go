package admission

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

// mutate returns the job that the webhook makes of an update, or with no stored job of a creation.
func mutate(t *testing.T, stored, sent, manager string) string {
	g, request := NewWithT(t), admission.Request{}
	asJSON := func(text string) []byte {
		converted, err := yaml.YAMLToJSON([]byte(text))
		g.Expect(err).NotTo(HaveOccurred())
		return converted
	}
	request.Operation, request.Object.Raw, request.Options.Raw = admissionv1.Create, asJSON(sent), encode(metav1.UpdateOptions{FieldManager: manager})
	if stored != "" {
		request.Operation, request.OldObject.Raw = admissionv1.Update, asJSON(stored)
	}
	patch, err := jsonpatch.DecodePatch(encode((&jobDefaulter{kueueUsername: "kueue"}).Handle(t.Context(), request).Patches))
	g.Expect(err).NotTo(HaveOccurred())
	result, err := patch.Apply(request.Object.Raw)
	g.Expect(err).NotTo(HaveOccurred())
	return string(result)
}

func TestAQuantityKeepsTheSpellingThatIsStored(t *testing.T) {
	job := func(trainer string) string {
		return `{metadata: {creationTimestamp: "2026-01-01T00:00:00Z"}, spec: {trainer: {` + trainer + `}}}`
	}
	cpu := func(amount string) string { return "resourcesPerNode: {limits: {cpu: " + amount + "}}" }
	for _, c := range []struct{ stored, sent, want string }{
		{"", job(cpu("0.5")), `"cpu":"500m"`},
		{job(cpu(`"1"`)), job(cpu("1")), `"cpu":"1"`},
		{job(cpu("1")), job(cpu("1000m") + ", args: []"), `"trainer":{"resourcesPerNode":{"limits":{"cpu":1}}}`},
		{job(cpu("1")), job(cpu("2")), `"cpu":"2"`},
		{job(cpu("1")), job(cpu("1") + ", resourceClaimsPerNode: []"), "resourceClaimsPerNode"},
	} {
		NewWithT(t).Expect(mutate(t, c.stored, c.sent, "")).To(ContainSubstring(c.want), "%v", c)
	}
}

func TestAManifestRemovesOnlyWhatItWrote(t *testing.T) {
	const stored = `
metadata:
  labels: {mine: a, theirs: b}
  managedFields:
  - manager: creator
    fieldsV1: {"f:metadata": {"f:labels": {"f:mine": {}}}, "f:spec": {"f:runtimeRef": {"f:name": {}}, "f:runtimePatches": {'k:{"manager":"mine"}': {}}}}
spec: {suspend: true, ttlSecondsAfterFinished: 9, runtimePatches: [{manager: mine}, {manager: site}]}`
	const patched, replaced = `{metadata: {creationTimestamp: "2026-01-01T00:00:00Z"}, spec: {suspend: false}}`, `{metadata: {}, spec: {suspend: false}}`
	for _, c := range []struct{ manager, sent, labels, spec string }{
		{"kubectl-edit", patched, `null`, `{suspend: false}`},
		{"creator", patched, `null`, `{suspend: false, runtimePatches: [{manager: site}]}`},
		{clientSideApply, patched, `null`, `{suspend: false, runtimePatches: [{manager: site}]}`},
		{"", replaced, `{theirs: b}`, `{suspend: true, ttlSecondsAfterFinished: 9, runtimePatches: [{manager: site}]}`},
	} {
		job := yamltest.Parse[trainerv1.TrainJob](t, mutate(t, stored, c.sent, c.manager))
		NewWithT(t).Expect(job).To(And(
			HaveField("Labels", *yamltest.Parse[map[string]string](t, c.labels)), HaveField("Spec", *yamltest.Parse[trainerv1.TrainJobSpec](t, c.spec))), "%v", c)
	}
}
