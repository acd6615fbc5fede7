package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const crdKind = "CustomResourceDefinition"

// manifest is an object of any kind, as read from a file or a chart.
type manifest = *unstructured.Unstructured

func parseManifests(data []byte) ([]manifest, error) {
	var manifests []manifest
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096)
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return manifests, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		m := &unstructured.Unstructured{}
		if err := m.UnmarshalJSON(document.Raw); err != nil {
			return nil, err
		}
		manifests = append(manifests, m)
	}
}

// readManifests reads the files under dir that match pattern.
func readManifests(dir, pattern string) ([]manifest, error) {
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file in %s matches %s", dir, pattern)
	}
	var manifests []manifest
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		parsed, err := parseManifests(data)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
		manifests = append(manifests, parsed...)
	}
	return manifests, nil
}

// shippedManifests reads files from a pinned tool's own source.
func shippedManifests(ctx context.Context, tool tools.Tool, pattern string) ([]manifest, error) {
	dir, err := tools.ModuleDir(ctx, tool)
	if err != nil {
		return nil, err
	}
	return readManifests(dir, pattern)
}

func typed[T any](m manifest) (*T, error) {
	object := new(T)
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, object)
}

// edit changes a manifest through its Go type.
func edit[T any](m manifest, change func(*T)) error {
	object, err := typed[T](m)
	if err != nil {
		return err
	}
	change(object)
	m.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	return err
}

// apply applies manifests on the server side, and waits until the CRDs among them are served.
func (c *Cluster) apply(ctx context.Context, manifests ...manifest) error {
	for _, m := range manifests {
		if err := c.write(ctx, m.GetKind()+" "+m.GetName(), func(ctx context.Context) error {
			return c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(m.DeepCopy()),
				client.FieldOwner("fleet"), client.ForceOwnership)
		}); err != nil {
			return err
		}
	}
	for _, m := range manifests {
		if m.GetKind() == crdKind {
			if err := c.awaitServed(ctx, m); err != nil {
				return err
			}
		}
	}
	return nil
}

// create creates the objects that do not exist yet.
func (c *Cluster) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := c.write(ctx, fmt.Sprintf("%T %s", object, object.GetName()), func(ctx context.Context) error {
			return client.IgnoreAlreadyExists(c.Client.Create(ctx, object))
		}); err != nil {
			return err
		}
	}
	return nil
}

// write retries through the moments in which a kind or its webhook is not served yet.
func (c *Cluster) write(ctx context.Context, what string, request steps.Step) error {
	return poll.Until(ctx, "waiting for "+c.Name+" to accept "+what, func(ctx context.Context) error {
		err := request(ctx)
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
			return steps.Final(fmt.Errorf("%s refused %s: %w", c.Name, what, err))
		}
		return err
	})
}

// awaitServed waits for discovery, which is what a starting controller consults.
func (c *Cluster) awaitServed(ctx context.Context, m manifest) error {
	crd, err := typed[apiextensionsv1.CustomResourceDefinition](m)
	if err != nil {
		return err
	}
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(crd.Spec.Group + "/" + crd.Spec.Versions[0].Name)
	list.SetKind(crd.Spec.Names.Kind + "List")
	return poll.Until(ctx, "waiting for "+c.Name+" to serve "+crd.Name, func(ctx context.Context) error {
		return c.Client.List(ctx, list, client.Limit(1))
	})
}
