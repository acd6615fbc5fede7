// Package join registers a worker with a hub, and rotates and revokes the hub's credential there.
package join

import (
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/credential"
)

// Request is what the user asked for.
type Request struct {
	// Name is the WorkerCluster's.
	Name string
	// Namespaces are to be opened to the hub.
	Namespaces []string
	Labels     map[string]string
	// Address overrides the parts of the worker's address that it sets.
	Address Address
	// TokenLifetime is how long a token lasts unless it is renewed, or 0 for ever.
	TokenLifetime time.Duration
	// HubNamespace and WorkerNamespace are where the charts are installed. Run finds those left empty.
	HubNamespace, WorkerNamespace string
}

// ParseLabels reads key=value pairs.
func ParseLabels(pairs []string) (map[string]string, error) {
	labels := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("the label %q is not key=value", pair)
		}
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
			return nil, fmt.Errorf("the label %q is not valid: %s", pair, problems[0])
		}
		if key == api.LabelClusterName {
			return nil, fmt.Errorf("every cluster has the label %s, and it is always the cluster's name", key)
		}
		labels[key] = value
	}
	return labels, nil
}

// Validate checks what needs no cluster.
func (r Request) Validate() error {
	if len(validation.IsDNS1123Subdomain(r.Name)) > 0 || len(r.Name) > validation.LabelValueMaxLength {
		return fmt.Errorf("%q cannot name a cluster: use at most 63 lower-case letters, digits, '-' and '.'", r.Name)
	}
	for _, namespace := range r.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q cannot name a namespace: use at most 63 lower-case letters, digits and '-'", namespace)
		}
		if namespace == metav1.NamespaceSystem || namespace == r.workerNamespace() {
			return errors.New("opening the namespace " + namespace + " would let the hub read the worker's own credentials; run jobs in another")
		}
	}
	if r.TokenLifetime != 0 && (r.TokenLifetime < credential.MinLifetime || r.TokenLifetime > credential.MaxLifetime) {
		return errors.New("--token-lifetime must be from 10m to 30d, or 0 for a token that never expires")
	}
	return r.Address.validate()
}

func (r Request) workerNamespace() string {
	if r.WorkerNamespace == "" {
		return api.DefaultNamespace
	}
	return r.WorkerNamespace
}
