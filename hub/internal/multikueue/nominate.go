package multikueue

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// admissionManager is the field manager as which Kueue clears a nomination. Were anyone else to own
// the field, it would stay, and the Workload could never be admitted.
const admissionManager = "kueue-admission"

// nominate applies as that manager, and so must repeat all that it owns. A newer Kueue's fields
// are among them, so no Go type can be used.
func nominate(ctx context.Context, writer client.Client, live client.Reader, seen *kueue.Workload, clusters []string) error {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(kueue.GroupVersion.WithKind("Workload"))
	// A newer version brings another reconcile.
	if err := live.Get(ctx, client.ObjectKeyFromObject(seen), stored); err != nil || stored.GetResourceVersion() != seen.ResourceVersion {
		return err
	}
	text, err := stored.MarshalJSON()
	if err != nil {
		return err
	}
	var apply struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta          `json:"metadata"`
		Status          map[string]json.RawMessage `json:"status"`
	}
	apply.Status = map[string]json.RawMessage{}
	for _, entry := range stored.GetManagedFields() {
		if entry.Manager == admissionManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "status" && entry.FieldsV1 != nil {
			if err := json.Unmarshal(owned(text, entry.FieldsV1.GetRawBytes()), &apply); err != nil {
				return fmt.Errorf("reading the fields that Kueue owns: %w", err)
			}
		}
	}
	apply.APIVersion, apply.Kind = stored.GetAPIVersion(), stored.GetKind()
	apply.Metadata = metav1.ObjectMeta{Namespace: seen.Namespace, Name: seen.Name, ResourceVersion: seen.ResourceVersion}
	if delete(apply.Status, "nominatedClusterNames"); len(clusters) > 0 {
		apply.Status["nominatedClusterNames"] = encode(clusters)
	}
	return writer.Status().Patch(ctx, stored, client.RawPatch(types.ApplyPatchType, encode(apply)), client.FieldOwner(admissionManager), client.ForceOwnership)
}

// owned returns the part of a value that a set in the format of managedFields names.
func owned(value, set json.RawMessage) json.RawMessage {
	var members, object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case json.Unmarshal(set, &members) != nil || len(members) == 0:
	case json.Unmarshal(value, &object) == nil:
		for name := range object {
			if inner, found := members["f:"+name]; found {
				object[name] = owned(object[name], inner)
			} else {
				delete(object, name)
			}
		}
		return encode(object)
	case json.Unmarshal(value, &list) == nil:
		kept := []json.RawMessage{}
		for _, item := range list {
			for member, inner := range members {
				if names(member, item) {
					kept = append(kept, owned(item, inner))
				}
			}
		}
		return encode(kept)
	}
	return value
}

// names tells whether a member of a set stands for an item of a list, by its value or by its keys.
func names(member string, item json.RawMessage) bool {
	var keys, fields map[string]json.RawMessage
	if text, byKeys := strings.CutPrefix(member, "k:"); !byKeys || json.Unmarshal([]byte(text), &keys) != nil || json.Unmarshal(item, &fields) != nil {
		return member == "v:"+string(item)
	}
	for key, value := range keys {
		if !bytes.Equal(fields[key], value) {
			return false
		}
	}
	return true
}

func encode[T any](value T) json.RawMessage {
	// It is all JSON already.
	text, _ := json.Marshal(value)
	return text
}
