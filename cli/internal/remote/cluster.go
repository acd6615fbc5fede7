// Package remote holds the plugin's calls to a cluster.
package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
)

// pollInterval is how often Await looks again.
const pollInterval = 250 * time.Millisecond

// ErrTimeout is wrapped by the error of a wait that ran out of time.
var ErrTimeout = errors.New("timed out")

// Cluster is a hub or a worker, as the user of the plugin may see it.
type Cluster struct {
	client.WithWatch
	// Config is what the client was made from.
	Config *rest.Config

	raw rest.Interface
}

// Connect makes a client. It calls nothing yet.
func Connect(config *rest.Config) (*Cluster, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	objects, err := client.NewWithWatch(config, client.Options{Scheme: scheme.New(), HTTPClient: httpClient})
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return &Cluster{WithWatch: objects, Config: config, raw: core.RESTClient()}, nil
}

// Identity returns the UID by which hubs and workers know this cluster.
func (c *Cluster) Identity(ctx context.Context) (types.UID, error) {
	var system corev1.Namespace
	err := c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
	return system.UID, err
}

// HubNamespace returns the namespace given, or else the one where the hub chart is installed. It
// goes by the chart's ClusterRoleBinding, as any tenant can make a ServiceAccount of the hub's name.
func (c *Cluster) HubNamespace(ctx context.Context, given string) (string, error) {
	if given != "" {
		err := c.Get(ctx, client.ObjectKey{Namespace: given, Name: api.HubName}, &corev1.ServiceAccount{})
		if apierrors.IsNotFound(err) {
			err = fmt.Errorf("the hub chart is not installed in the namespace %s; leave out --hub-namespace to look for it", given)
		}
		return given, err
	}
	var binding rbacv1.ClusterRoleBinding
	switch err := c.Get(ctx, client.ObjectKey{Name: api.HubName}, &binding); {
	case client.IgnoreNotFound(err) != nil:
		return "", fmt.Errorf("looking for the hub's namespace, which --hub-namespace can name: %w", err)
	case len(binding.Subjects) == 0:
		return "", errors.New("this cluster has no hub; install the trainyard-hub chart, or name the hub with --context")
	}
	return binding.Subjects[0].Namespace, nil
}

// Ping fails unless the API server answers and knows the user.
func (c *Cluster) Ping(ctx context.Context) error { return c.raw.Get().AbsPath("/api").Do(ctx).Error() }

// CheckAPI fails unless the hub's aggregated API answers.
func (c *Cluster) CheckAPI(ctx context.Context) error {
	return c.raw.Get().AbsPath(logsv1.FleetPath("")).Do(ctx).Error()
}

// AccountMay tells whether a ServiceAccount of this cluster may do something.
func (c *Cluster) AccountMay(ctx context.Context, namespace, account string, action authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: serviceaccount.MakeUsername(namespace, account), Groups: serviceaccount.MakeGroupNames(namespace), ResourceAttributes: &action,
	}}
	if err := c.Create(ctx, review); err != nil {
		return false, fmt.Errorf("asking what ServiceAccount %s may do: %w", account, err)
	}
	return review.Status.Allowed, nil
}

// May tells whether the user may do something.
func (c *Cluster) May(ctx context.Context, action authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &action}}
	err := c.Create(ctx, review)
	return review.Status.Allowed, err
}

// Job reads a TrainJob.
func (c *Cluster) Job(ctx context.Context, key client.ObjectKey) (*trainerv1.TrainJob, error) {
	var job trainerv1.TrainJob
	err := c.Get(ctx, key, &job)
	if apierrors.IsNotFound(err) {
		return nil, NoSuchJob(key)
	}
	return &job, err
}

// Sweep returns the names of a sweep's jobs.
func (c *Cluster) Sweep(ctx context.Context, namespace, sweep string) (names []string, _ error) {
	var jobs trainerv1.TrainJobList
	err := c.List(ctx, &jobs, client.InNamespace(namespace), client.MatchingLabels{api.LabelSweep: sweep})
	for _, job := range jobs.Items {
		names = append(names, job.Name)
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("the namespace %s has no job of a sweep %s; list sweeps with kubectl get trainjobs -L %s", namespace, sweep, api.LabelSweep)
	}
	return names, err
}

// NoSuchJob is the error for a job that does not exist.
func NoSuchJob(key client.ObjectKey) error {
	return fmt.Errorf("the namespace %s has no TrainJob %s; list jobs with kubectl get trainjobs, or choose a namespace with -n",
		key.Namespace, key.Name)
}

// WorkerCluster reads a WorkerCluster.
func (c *Cluster) WorkerCluster(ctx context.Context, name string) (*yardv1.WorkerCluster, error) {
	var cluster yardv1.WorkerCluster
	err := c.Get(ctx, client.ObjectKey{Name: name}, &cluster)
	if apierrors.IsNotFound(err) {
		return nil, NoSuchCluster(name)
	}
	return &cluster, err
}

// NoSuchCluster is the error for a WorkerCluster that does not exist.
func NoSuchCluster(name string) error {
	return fmt.Errorf("the hub has no cluster %s; list them with kubectl trainyard clusters", name)
}

// Runtime returns the runtime that gives the job its defaults: its snapshot, or else the runtime
// that the snapshot will be taken from. It is nil if there is neither.
func (c *Cluster) Runtime(ctx context.Context, job *trainerv1.TrainJob) (*trainerv1.TrainingRuntime, error) {
	if lifecycle.RoleOf(job) == lifecycle.RoleMultiKueue {
		return nil, nil
	}
	var configMap corev1.ConfigMap
	var runtime *trainerv1.TrainingRuntime
	err := c.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: snapshot.Name(job)}, &configMap)
	switch {
	case err == nil:
		runtime, err = snapshot.Decode(job, &configMap)
	case apierrors.IsNotFound(err) && !lifecycle.Finished(job):
		runtime, err = snapshot.Runtime(ctx, c, job)
	}
	if _, unusable := errors.AsType[*lifecycle.StateError](err); unusable {
		return nil, nil
	}
	return runtime, client.IgnoreNotFound(err)
}

// Await calls check until it fails or names nothing left to wait for. When the context's deadline
// passes, the error wraps ErrTimeout and says what was still missing.
func Await(ctx context.Context, check func() (waitingFor string, err error)) error {
	last := "an answer from the cluster"
	for ctx.Err() == nil {
		waitingFor, err := check()
		if err != nil && ctx.Err() != nil {
			break
		}
		if err != nil || waitingFor == "" {
			return err
		}
		last = waitingFor
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w waiting for %s", ErrTimeout, last)
	}
	return ctx.Err()
}
