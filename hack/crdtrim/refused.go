package main

import (
	"regexp"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// refusal is a field of another Trainer version. Left out of the schema, it would be dropped in
// silence for every client but kubectl.
type refusal struct {
	// parent matches the end of the path of the object that would have the field, without list indices.
	parent, field, kind, advice string
}

const (
	podPatch = `runtimePatches\..*\.template\.spec\.template\.spec`
	pod      = `^\.spec\.template\..*\.template\.spec\.template\.spec`
	v24      = "is new in Trainer v2.4: "
	gone     = "was removed in Trainer v2.2: "
	toPatch  = gone + "write it in spec.runtimePatches[].trainingRuntimeSpec.template."
	newer    = "is new in Kubernetes 1.37, which Trainyard cannot pass on yet: remove it"
)

var refusedInJobs = []refusal{
	{`^\.spec`, "labels", "object", toPatch + "metadata.labels"},
	{`^\.spec`, "annotations", "object", toPatch + "metadata.annotations"},
	{`^\.spec`, "podSpecOverrides", "array", toPatch + "spec.replicatedJobs[].template.spec.template.spec"},
	{`^\.spec`, "podTemplateOverrides", "array", toPatch + "spec.replicatedJobs[].template.spec.template"},
	{`^\.spec\.trainer`, "resourceClaimsPerNode", "array", v24 + "give the runtime's pods resourceClaims instead"},
	{podPatch, "resourceClaims", "array", v24 + "set it in the runtime instead"},
	{podPatch, "schedulerName", "string", v24 + "set it in the runtime instead"},
	{podPatch, "priorityClassName", "string", "cannot be patched: set the annotation trainyard.dev/priority-class instead"},
	{podPatch + `\.(initC|c)ontainers`, "resources", "object", v24 + "use spec.trainer.resourcesPerNode, or set it in the runtime"},
}

var refusedInRuntimes = []refusal{
	{`\.mlPolicy\.torch`, "numProcPerNode", intOrString, gone + "remove it for one process a GPU, or set the job's spec.trainer.numProcPerNode"},
	{`\.mlPolicy\.torch`, "elasticPolicy", "object", gone + "use mlPolicy.numNodes, and the JobSet's failurePolicy.maxRestarts"},
	{`^\.spec(\.template\.spec(\.replicatedJobs\.template\.spec)?)?`, "scheduling", "object", v24 + "use spec.podGroupPolicy for gang scheduling"},
	{`^\.spec\.template\.spec`, "activeDeadlineSeconds", "integer", v24 + "set spec.runPolicy.activeDeadlineSeconds instead"},
	{pod, "evictionResponders", "array", newer},
	{`\.httpGet`, "protocol", "string", newer},
	{`\.grpc`, "mode", "string", newer},
	{`\.templates\.status`, "healthStatus", "object", newer},
}

var refusedInBoth = []refusal{
	{`\.volumeMounts`, "bindMountOptions", "array", newer},
	{`\.volumes\.emptyDir`, "mode", "integer", newer},
	{`\.volumes\.(configMap|secret|downwardAPI|projected)`, "defaultUser", "integer", newer},
	{`\.volumes\..*\.(items|clusterTrustBundle|podCertificate|serviceAccountToken)`, "user", "integer", newer},
}

const intOrString = ""

// declareRefused adds the fields to a schema, each with a rule that fails.
func declareRefused(schema *apiextensionsv1.JSONSchemaProps, path string, inList bool, refused []refusal) {
	if schema.Items != nil {
		declareRefused(schema.Items.Schema, path, true, refused)
	}
	for name, property := range schema.Properties {
		declareRefused(&property, path+"."+name, inList, refused)
		schema.Properties[name] = property
	}
	if path == ".spec.trainer.numProcPerNode" {
		schema.Type, schema.Format, schema.XIntOrString = "", "", true
		schema.XValidations = append(schema.XValidations, apiextensionsv1.ValidationRule{
			Rule: "type(self) == int", Message: "must be a number since Trainer v2.2: leave it out for one process a GPU",
		})
	}
	for _, r := range refused {
		if schema.Type != "object" || !regexp.MustCompile(r.parent+"$").MatchString(path) {
			continue
		}
		rule := apiextensionsv1.ValidationRule{Rule: "false", Message: r.field + " " + r.advice}
		if !inList {
			// What an older Trainer stored must not block the object's updates.
			rule.Rule, rule.OptionalOldSelf = "oldSelf.hasValue()", new(true)
		}
		field := apiextensionsv1.JSONSchemaProps{Type: r.kind, XIntOrString: r.kind == intOrString, XValidations: apiextensionsv1.ValidationRules{rule}}
		switch r.kind {
		case "object":
			field.XPreserveUnknownFields = new(true)
		case "array":
			item := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
			if r.field == "bindMountOptions" {
				item = &apiextensionsv1.JSONSchemaProps{Type: "string"}
			}
			field.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: item}
		}
		if schema.Properties == nil {
			schema.Properties = map[string]apiextensionsv1.JSONSchemaProps{}
		}
		schema.Properties[r.field] = field
	}
}
