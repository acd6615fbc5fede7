// Package backup writes a hub's objects to a file, and applies such a file to a hub.
package backup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/safejson"
)

const (
	kind = "TrainyardBackup"
	// version rises with any change that an older plugin would misread.
	version = 1
	// maxSize holds about 200,000 jobs.
	maxSize = 1 << 30
)

// File is a backup. Its objects keep only their names, labels, annotations and content.
type File struct {
	Kind    string      `json:"kind"`
	Version int         `json:"version"`
	Time    metav1.Time `json:"time"`
	// Hub is the identity of the hub, and Predecessors those that it had taken over from.
	Hub          types.UID   `json:"hub"`
	Predecessors []types.UID `json:"predecessors,omitempty"`

	Namespaces      []corev1.Namespace                 `json:"namespaces,omitempty"`
	Clusters        []Cluster                          `json:"clusters,omitempty"`
	ClusterRuntimes []trainerv1.ClusterTrainingRuntime `json:"clusterRuntimes,omitempty"`
	Runtimes        []trainerv1.TrainingRuntime        `json:"runtimes,omitempty"`
	// ConfigMaps and Secrets are those that are labelled to propagate.
	ConfigMaps []corev1.ConfigMap `json:"configMaps,omitempty"`
	Secrets    []corev1.Secret    `json:"secrets,omitempty"`
	Jobs       []Job              `json:"jobs,omitempty"`
}

// Cluster is a WorkerCluster, with its kubeconfig if credentials were asked for.
type Cluster struct {
	Object     yardv1.WorkerCluster `json:"object"`
	Kubeconfig []byte               `json:"kubeconfig,omitempty"`
}

// Job is a TrainJob with its status, and the data of its runtime snapshot.
type Job struct {
	Object   trainerv1.TrainJob `json:"object"`
	Snapshot map[string]string  `json:"snapshot,omitempty"`
}

// Write replaces the file at path in one step, and lets only its owner read it.
func (f *File) Write(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name a file to write", path)
	}
	data, err := json.Marshal(f)
	if err != nil {
		return err
	} else if len(data) > maxSize {
		return fmt.Errorf("the backup would be over the limit of %d GiB; delete finished jobs first", maxSize>>30)
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".trainyard-backup-*")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(data)
	if err := errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return os.Rename(temporary.Name(), path)
}

// Read reads a backup, and checks all of it before anything is applied.
func Read(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the backup: %w", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxSize {
		return nil, fmt.Errorf("%s is over the limit of %d GiB, so it is no backup; name the file that kubectl trainyard backup wrote", path, maxSize>>30)
	}
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxSize), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("reading the backup: %w", err)
	}
	f, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return f, nil
}

func parse(data []byte) (*File, error) {
	const advice = "name a whole file that kubectl trainyard backup wrote"
	var f File
	switch problem, err := safejson.Unmarshal(data, &f, ""); {
	case err != nil:
		return nil, fmt.Errorf("is cut short, or is no backup (%w); %s", err, advice)
	case f.Kind != kind:
		return nil, fmt.Errorf("is no backup, as its kind is not %s; %s", kind, advice)
	case f.Version > version:
		return nil, fmt.Errorf("has version %d, and this plugin reads up to %d; upgrade the plugin", f.Version, version)
	case problem != "":
		return nil, fmt.Errorf("is damaged: %s; correct that, or use another backup", problem)
	case f.Version < 1 || f.Hub == "":
		return nil, errors.New("lacks its version or its hub; " + advice)
	}
	for _, object := range f.objects() {
		if problem := cmp.Or(unreadable(object), nameProblem(object)); problem != "" {
			return nil, fmt.Errorf("is damaged: in %s, %s; correct that, or use another backup", describe(object), problem)
		}
	}
	return &f, nil
}

// dependencies returns what jobs rely on, in the order to create it.
func (f *File) dependencies() []client.Object {
	runtimes := slices.DeleteFunc(pointers(f.Runtimes), madeForCopies)
	return slices.Concat(pointers(f.Namespaces), pointers(f.ClusterRuntimes), runtimes, pointers(f.ConfigMaps), pointers(f.Secrets))
}

// madeForCopies finds the runtimes of a worker beside the hub. Only the hub may create one, and it does so as needed.
func madeForCopies(runtime client.Object) bool {
	return runtime.GetLabels()[api.LabelRuntimeDigest] != ""
}

func (f *File) objects() (all []client.Object) {
	for i := range f.Clusters {
		all = append(all, &f.Clusters[i].Object)
	}
	all = append(all, f.dependencies()...)
	for i := range f.Jobs {
		all = append(all, &f.Jobs[i].Object)
	}
	return all
}

// object is a pointer to an API type.
type object[T any] interface {
	*T
	client.Object
}

func pointers[T any, P object[T]](items []T) (objects []client.Object) {
	for i := range items {
		objects = append(objects, P(&items[i]))
	}
	return objects
}

func unreadable(object client.Object) string {
	switch object := object.(type) {
	case *trainerv1.TrainJob:
		return object.Spec.Unreadable
	case *trainerv1.TrainingRuntime:
		return object.Spec.Unreadable
	case *trainerv1.ClusterTrainingRuntime:
		return object.Spec.Unreadable
	case *yardv1.WorkerCluster:
		return object.Spec.Unreadable
	}
	return ""
}

func nameProblem(object client.Object) string {
	if len(validation.IsDNS1123Subdomain(object.GetName())) > 0 {
		return "the name is not valid"
	}
	return ""
}

func describe(object client.Object) string {
	return reflect.TypeOf(object).Elem().Name() + " " + path.Join(object.GetNamespace(), object.GetName())
}

// strip leaves the metadata that means the same in another cluster. An owner would not exist
// there, and so would get the object deleted.
func strip(object client.Object) {
	metadata := object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
	*metadata = metav1.ObjectMeta{Namespace: metadata.Namespace, Name: metadata.Name, Labels: metadata.Labels, Annotations: metadata.Annotations}
}
