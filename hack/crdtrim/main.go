// Command crdtrim turns controller-gen's CRDs into the ones that the charts ship.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// describedDepth is how many levels of fields keep their descriptions. Deeper ones repeat the pod
// API, and would take most of the 1 MiB that Helm has for a release.
const describedDepth = 3

// ownFields names, by kind, a spec field that only our type has.
var ownFields = map[string]string{"TrainJob": "ttlSecondsAfterFinished", "TrainingRuntime": "runPolicy", "ClusterTrainingRuntime": "runPolicy"}

// manifest is a CRD without the status, which a chart must not set.
type manifest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: crdtrim FROM_DIR TO_DIR")
	}
	files, err := filepath.Glob(filepath.Join(os.Args[1], "*.yaml"))
	if err == nil {
		err = os.MkdirAll(os.Args[2], 0o755)
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range files {
		if err := trim(file, filepath.Join(os.Args[2], filepath.Base(file))); err != nil {
			log.Fatalf("%s: %v", file, err)
		}
	}
}

func trim(from, to string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	var crd manifest
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	// controller-gen also emits the version of the Trainer package that our types embed.
	if field, embeds := ownFields[crd.Spec.Names.Kind]; embeds {
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			_, ours := v.Schema.OpenAPIV3Schema.Properties["spec"].Properties[field]
			return !ours
		})
	}
	if len(crd.Spec.Versions) != 1 {
		return fmt.Errorf("found %d versions of ours, want 1", len(crd.Spec.Versions))
	}
	dropDeepDescriptions(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, 0)
	if text, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o644)
}

func dropDeepDescriptions(schema *apiextensionsv1.JSONSchemaProps, depth int) {
	if depth > describedDepth {
		schema.Description = ""
	}
	for name, property := range schema.Properties {
		dropDeepDescriptions(&property, depth+1)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		dropDeepDescriptions(schema.Items.Schema, depth)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		dropDeepDescriptions(schema.AdditionalProperties.Schema, depth)
	}
}
