package join

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
)

const workerClusterKind = "WorkerCluster"

// joining is one run of join.
type joining struct {
	Request
	hub, worker *remote.Cluster
	notes       io.Writer

	report yardv1.WorkerReportStatus
	tokens Tokens
	// cluster is nil, and secret has no UID, until they exist on the hub.
	cluster *yardv1.WorkerCluster
	secret  *corev1.Secret
}

// Run joins the worker to the hub and waits until it is Ready, telling notes of each step. Run
// again, it adds namespaces and labels and replaces the credential.
func Run(ctx context.Context, hub, worker *remote.Cluster, request Request, notes io.Writer) (*yardv1.WorkerCluster, error) {
	j := &joining{Request: request, hub: hub, worker: worker, notes: notes}
	if err := j.check(ctx); err != nil {
		return nil, err
	}
	term.Say(notes, "The worker runs Trainyard %s and JobSet.", j.report.Version)
	for _, step := range []func(context.Context) error{j.openNamespaces, j.register, j.replaceCredential, j.awaitNamespaces, j.awaitReady} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if len(j.report.Namespaces) == 0 && j.report.NewNamespaceLabels == nil {
		term.Say(notes, "No namespace is open to the hub, so no job can run there yet. Join again with --namespace.")
	}
	return j.cluster, nil
}

func (j *joining) openNamespaces(ctx context.Context) error {
	for _, name := range j.Namespaces {
		var namespace corev1.Namespace
		err := j.worker.Get(ctx, client.ObjectKey{Name: name}, &namespace)
		if apierrors.IsNotFound(err) {
			err = j.worker.Create(ctx, openNamespace(name))
		} else if err == nil {
			err = addLabels(ctx, j.worker, &namespace, openNamespace(name).Labels)
		}
		if err != nil {
			return fmt.Errorf("opening the worker's namespace %s: %w", name, err)
		}
		term.Say(j.notes, "The namespace %s is open to the hub.", name)
	}
	return nil
}

func addLabels(ctx context.Context, cluster *remote.Cluster, object client.Object, added map[string]string) error {
	before := object.DeepCopyObject().(client.Object)
	labels := map[string]string{}
	maps.Copy(labels, object.GetLabels())
	maps.Copy(labels, added)
	if maps.Equal(labels, object.GetLabels()) {
		return nil
	}
	object.SetLabels(labels)
	return cluster.Patch(ctx, object, client.MergeFrom(before))
}

// register leaves the spec of an existing WorkerCluster as it is.
func (j *joining) register(ctx context.Context) error {
	var err error
	if j.cluster == nil {
		j.cluster = j.workerCluster()
		err = j.hub.Create(ctx, j.cluster)
	} else {
		err = addLabels(ctx, j.hub, j.cluster, j.Labels)
	}
	if err != nil {
		return fmt.Errorf("registering the cluster on the hub: %w", err)
	}
	return nil
}

// awaitNamespaces waits until the worker has bound the hub's role, so that a job can run at once.
func (j *joining) awaitNamespaces(ctx context.Context) error {
	return remote.Await(ctx, func() (string, error) {
		if err := j.readReport(ctx); err != nil {
			return "", err
		}
		closed := slices.DeleteFunc(slices.Clone(j.Namespaces), func(name string) bool { return slices.Contains(j.report.Namespaces, name) })
		if len(closed) == 0 {
			return "", nil
		}
		return "the worker to report as open: " + strings.Join(closed, ", "), nil
	})
}

func (j *joining) awaitReady(ctx context.Context) error {
	return j.awaitCondition(ctx, api.ConditionReady, "the cluster to be Ready", func(*metav1.Condition) bool { return true })
}

// awaitCondition waits for a condition of the WorkerCluster to be true and to pass the test.
func (j *joining) awaitCondition(ctx context.Context, conditionType, goal string, passes func(*metav1.Condition) bool) error {
	return remote.Await(ctx, func() (string, error) {
		cluster, err := j.hub.WorkerCluster(ctx, j.Name)
		if err != nil {
			return "", err
		}
		j.cluster = cluster
		condition := meta.FindStatusCondition(cluster.Status.Conditions, conditionType)
		switch {
		case condition == nil:
			return goal + "; the hub has not looked at it, so check the pods of Deployment " + api.HubName, nil
		case condition.Status == metav1.ConditionTrue && passes(condition):
			return "", nil
		}
		return fmt.Sprintf("%s (%s: %s)", goal, condition.Reason, condition.Message), nil
	})
}
