package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// DefaultRuntime is the one that the hub's chart ships.
const DefaultRuntime = "torch-distributed"

// Runtime returns the one of a name, a namespace's own first, and its kind. Without a name it takes
// torch-distributed, or the only one.
func Runtime(ctx context.Context, hub client.Reader, namespace, name string) (*trainerv1.TrainingRuntime, string, error) {
	var own trainerv1.TrainingRuntimeList
	var shared trainerv1.ClusterTrainingRuntimeList
	if err := errors.Join(hub.List(ctx, &own, client.InNamespace(namespace)), hub.List(ctx, &shared)); err != nil {
		return nil, "", fmt.Errorf("listing the runtimes: %w", err)
	}
	all := own.Items
	for _, runtime := range shared.Items {
		all = append(all, trainerv1.TrainingRuntime(runtime))
	}
	var names []string
	for _, runtime := range all {
		names = append(names, runtime.Name)
	}
	switch i := slices.Index(names, cmp.Or(name, DefaultRuntime)); {
	case len(all) == 0:
		return nil, "", errors.New("the hub has no runtime; an administrator can set torchRuntime.install=true in its chart")
	case i < 0 && (name != "" || len(all) > 1):
		return nil, "", fmt.Errorf("there is no runtime %s; choose one of %s with --runtime", cmp.Or(name, DefaultRuntime), text.List(names, 20))
	case max(i, 0) < len(own.Items):
		return &all[max(i, 0)], trainerv1.TrainingRuntimeKind, nil
	default:
		return &all[max(i, 0)], trainerv1.ClusterTrainingRuntimeKind, nil
	}
}

// Rerun returns a new job like an earlier one, and the parts of its folder.
func Rerun(ctx context.Context, hub *remote.Cluster, earlier *trainerv1.TrainJob) (*trainerv1.TrainJob, []*corev1.ConfigMap, error) {
	job := again(earlier)
	job.Namespace, job.Name = earlier.Namespace, NameAfter(earlier.Name)
	parts, err := folderOf(ctx, hub, earlier)
	return job, parts, err
}

// folderOf returns the parts of an earlier job's folder, from the hub or else from its archive.
func folderOf(ctx context.Context, hub *remote.Cluster, job *trainerv1.TrainJob) (parts []*corev1.ConfigMap, _ error) {
	for _, name := range PartsOf(job) {
		key, part := client.ObjectKey{Namespace: job.Namespace, Name: name}, &corev1.ConfigMap{}
		err := hub.Get(ctx, key, part)
		if apierrors.IsNotFound(err) {
			part, err = hub.ArchivedCode(ctx, key)
		}
		if err != nil {
			return nil, fmt.Errorf("the folder of job %s cannot be had: %w; use submit on the folder itself", job.Name, err)
		}
		parts = append(parts, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: name, Labels: part.Labels}, Immutable: part.Immutable, BinaryData: part.BinaryData})
	}
	return parts, nil
}

// Check has the hub admit jobs without storing them. They differ only in their variables and
// numbers, so one stands for all.
func Check(ctx context.Context, hub client.Client, jobs []*trainerv1.TrainJob) error {
	return explain(hub.Create(ctx, jobs[0].DeepCopy(), client.DryRunAll))
}

// Send stores a folder and creates its jobs, telling of each.
func Send(ctx context.Context, hub client.Client, parts []*corev1.ConfigMap, jobs []*trainerv1.TrainJob, created func(*trainerv1.TrainJob) error) error {
	if err := Check(ctx, hub, jobs); err != nil {
		return err
	}
	if err := store(ctx, hub, parts); err != nil {
		return err
	}
	for i, job := range jobs {
		err := explain(hub.Create(ctx, job))
		// The hub may have been collecting the same folder after an earlier job.
		if err == nil && i == 0 {
			err = store(ctx, hub, parts)
		}
		if err == nil {
			err = created(job)
		}
		if err != nil && i > 0 {
			return fmt.Errorf("only the first %d of %d jobs were submitted, and they go on: %w", i, len(jobs), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// store stamps the parts that the hub has, which keeps it from deleting them just then, and creates the others.
func store(ctx context.Context, hub client.Client, parts []*corev1.ConfigMap) error {
	for _, part := range parts {
		stamp := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, api.AnnotationLastSubmitted, time.Now().UTC().Format(time.RFC3339Nano))
		err := hub.Patch(ctx, part.DeepCopy(), client.RawPatch(types.MergePatchType, stamp))
		if apierrors.IsNotFound(err) {
			err = client.IgnoreAlreadyExists(hub.Create(ctx, part.DeepCopy()))
		}
		if err != nil {
			return fmt.Errorf("storing the folder, which takes the right to write ConfigMaps, as in the role edit: %w", err)
		}
	}
	return nil
}

func explain(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("%w; give another --name, or none", err)
	}
	return err
}
