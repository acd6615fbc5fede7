// Package yamltest lets tests write their objects as YAML.
package yamltest

import (
	"testing"

	"github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// Parse fails the test on an unknown field, so that a typo cannot make a case pass.
func Parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	gomega.NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), value)).To(gomega.Succeed())
	return value
}
