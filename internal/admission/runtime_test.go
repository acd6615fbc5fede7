package admission

import (
	"testing"

	. "github.com/onsi/gomega"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

func TestAPolicyThatFailsASuspendedJobIsWarnedOf(t *testing.T) {
	for rules, warnings := range map[string]int{
		"{action: FailJob, onExitCodes: {operator: In, values: [143]}}":                                                                     1,
		"{action: FailJob, onExitCodes: {operator: In, values: [137]}}":                                                                     1,
		"{action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}":                                                                   1,
		"{action: FailJob, onExitCodes: {operator: NotIn, values: [137, 143]}}":                                                             0,
		"{action: FailJob, onExitCodes: {operator: In, values: [1]}}":                                                                       0,
		"{action: FailJob, onPodConditions: [{type: DisruptionTarget}]}":                                                                    0,
		"{action: Count, onExitCodes: {operator: In, values: [137, 143]}}, {action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}": 0,
	} {
		runtime := yamltest.Parse[trainerv1.TrainingRuntime](t, "spec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {podFailurePolicy: {rules: ["+rules+"]}}}}]}}}")
		NewWithT(t).Expect(warnOfFatalSuspension(runtime)).To(HaveLen(warnings), rules)
	}
}
