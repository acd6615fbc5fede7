// Command crdtrim turns controller-gen's CRDs into the ones that the charts ship.
package main

import (
	"cmp"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/internal/safejson"
)

// describedDepth is how many levels of fields keep their descriptions. Deeper ones repeat the pod
// API, and would take most of the 1 MiB that Helm has for a release.
const describedDepth = 3

// ownSuffix ends the +versionName of our package for Trainer's kinds. controller-gen also emits a
// version for the Trainer package that those types embed, and mixes up two that share a name.
const ownSuffix = "trainyard"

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
	if len(crd.Spec.Versions) > 1 {
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return !strings.HasSuffix(v.Name, ownSuffix)
		})
	}
	if len(crd.Spec.Versions) != 1 {
		return fmt.Errorf("found %d versions of ours, want 1", len(crd.Spec.Versions))
	}
	crd.Spec.Versions[0].Name = strings.TrimSuffix(crd.Spec.Versions[0].Name, ownSuffix)
	schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	adjust(schema, 0)
	switch kind := crd.Spec.Names.Kind; {
	case kind == "TrainJob":
		declareRefused(schema, "", false, slices.Concat(refusedInJobs, refusedInBoth))
	case strings.HasSuffix(kind, "TrainingRuntime"):
		declareRefused(schema, "", false, slices.Concat(refusedInRuntimes, refusedInBoth))
	}
	if text, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o644)
}

func adjust(schema *apiextensionsv1.JSONSchemaProps, depth int) {
	if depth > describedDepth {
		schema.Description = ""
	}
	requireDecodable(schema)
	// Kueue's module raises Volcano's past the version that Trainer v2.3 has, and with it a
	// runtime's networkTopology would lose this default, and gain a field that excludes it.
	if tier, found := schema.Properties["highestTierAllowed"]; found {
		tier.Default = &apiextensionsv1.JSON{Raw: []byte("1")}
		schema.Properties["highestTierAllowed"] = tier
		delete(schema.Properties, "highestTierName")
	}
	for name, property := range schema.Properties {
		adjust(&property, depth+1)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		adjust(schema.Items.Schema, depth)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		adjust(schema.AdditionalProperties.Schema, depth)
	}
}

// requireDecodable refuses what the schema would take and Go's types would not.
func requireDecodable(schema *apiextensionsv1.JSONSchemaProps) {
	switch {
	case schema.XIntOrString && schema.Pattern != "":
		schema.Pattern = safejson.QuantityPattern
	case schema.XIntOrString || schema.Format == "int32":
		schema.Minimum, schema.Maximum = cmp.Or(schema.Minimum, new(float64(math.MinInt32))), cmp.Or(schema.Maximum, new(float64(math.MaxInt32)))
	case schema.Format == "date-time":
		schema.Pattern = `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	}
}
