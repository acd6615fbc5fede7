package join

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
)

// check reads both clusters, and changes neither.
func (j *joining) check(ctx context.Context) error {
	var fleet yardv1.WorkerClusterList
	if err := j.hub.List(ctx, &fleet); err != nil {
		return fmt.Errorf("listing the hub's clusters: %w", err)
	}
	hubID, workerID, err := identities(ctx, j.hub, j.worker)
	if err != nil {
		return err
	}
	if j.cluster, err = registered(fleet.Items, j.Name, workerID); err != nil {
		return err
	}
	switch err := j.checkWorker(ctx); {
	case workerID == hubID && !j.report.BesideHub && !errors.Is(err, remote.ErrTimeout):
		return errors.New("the worker's context leads to the hub itself; name another cluster with --worker-context, or install the worker chart here with besideHub=true")
	case err != nil:
		return err
	case workerID != hubID && j.report.BesideHub:
		return errors.New("the worker has besideHub=true, and so serves only the hub in its own cluster")
	case j.cluster != nil && j.cluster.Spec.Tunnel && j.Address.Server != "":
		return fmt.Errorf("%s dials the hub, so it has no --server; to dial it instead, first set its WorkerCluster's spec.tunnel to false", j.Name)
	}
	j.tokens = Tokens{Worker: j.worker, Namespace: j.WorkerNamespace, Hub: hubID}
	if j.HubNamespace, err = j.hub.HubNamespace(ctx, j.HubNamespace); err != nil {
		return err
	}
	if err := j.checkSecret(ctx, fleet.Items); err != nil {
		return err
	}
	// Again, now that the worker's own namespace is known.
	return j.Validate()
}

func identities(ctx context.Context, hub, worker *remote.Cluster) (hubID, workerID types.UID, err error) {
	if hubID, err = hub.Identity(ctx); err != nil {
		return "", "", fmt.Errorf("reading the hub's identity: %w", err)
	}
	if workerID, err = worker.Identity(ctx); err != nil {
		return "", "", fmt.Errorf("reaching the worker: %w", err)
	}
	return hubID, workerID, nil
}

// registered returns the WorkerCluster of that name, if any, and refuses a second name for one
// cluster or a second cluster for one name.
func registered(fleet []yardv1.WorkerCluster, name string, identity types.UID) (*yardv1.WorkerCluster, error) {
	var found *yardv1.WorkerCluster
	for i := range fleet {
		switch cluster := &fleet[i]; {
		case cluster.Name != name && cluster.Status.Identity == identity:
			return nil, fmt.Errorf("this worker has already joined as %s; use that name, or first run kubectl trainyard leave %[1]s", cluster.Name)
		case cluster.Name != name:
		case cluster.Status.Identity != "" && cluster.Status.Identity != identity:
			return nil, fmt.Errorf("the name %s belongs to another cluster; choose a new name, or first run kubectl trainyard leave %[1]s", name)
		default:
			found = cluster
		}
	}
	return found, nil
}

func (j *joining) checkWorker(ctx context.Context) error {
	err := remote.Await(ctx, func() (string, error) {
		switch err := j.readReport(ctx); {
		case meta.IsNoMatchError(err):
			return "", errors.New("the worker has no Trainyard; install the trainyard-worker chart there first")
		case apierrors.IsNotFound(err):
			return "the worker's first report; check the pods of Deployment " + api.WorkerName + " there", nil
		default:
			return "", err
		}
	})
	switch {
	case err != nil:
		return err
	case j.report.Protocol != yardv1.Protocol:
		return fmt.Errorf("the worker's version %s speaks protocol %d, and this plugin %d; upgrade the older one",
			j.report.Version, j.report.Protocol, yardv1.Protocol)
	case !j.report.JobSet:
		return errors.New("the worker has no JobSet; install it there first")
	}
	j.WorkerNamespace = j.report.LeaseNamespace
	if err := j.worker.Get(ctx, client.ObjectKey{Namespace: j.WorkerNamespace, Name: api.HubLinkName}, &corev1.ServiceAccount{}); err != nil {
		return fmt.Errorf("reading the worker chart's ServiceAccount for the hub: %w", err)
	}
	return nil
}

func (j *joining) readReport(ctx context.Context) error {
	var report yardv1.WorkerReport
	if err := j.worker.Get(ctx, client.ObjectKey{Name: yardv1.WorkerReportName}, &report); err != nil {
		return fmt.Errorf("reading the worker's report: %w", err)
	}
	j.report = report.Status
	return nil
}

// checkSecret reads the hub's Secret for this cluster, and refuses one that serves something else.
func (j *joining) checkSecret(ctx context.Context, fleet []yardv1.WorkerCluster) error {
	key := client.ObjectKey{Namespace: j.HubNamespace, Name: j.Name}
	if j.cluster != nil && j.cluster.Spec.ClusterProfileRef.Name != "" {
		return nil
	} else if j.cluster != nil {
		key.Name = j.cluster.Spec.KubeconfigSecretRef.Name
	}
	for i := range fleet {
		if other := &fleet[i]; other.Name != j.Name && other.Spec.KubeconfigSecretRef.Name == key.Name {
			return fmt.Errorf("the hub's Secret %s holds the credential of cluster %s; choose another name", key, other.Name)
		}
	}
	j.secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	switch err := j.hub.Get(ctx, key, j.secret); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("reading the hub's Secret for this cluster: %w", err)
	case j.cluster == nil && !madeByJoin(j.secret):
		return fmt.Errorf("the hub already has a Secret %s, which join did not make; delete it or choose another name", key)
	}
	return nil
}
