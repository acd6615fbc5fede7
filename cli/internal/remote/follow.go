package remote

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// Update is a job's new version, or the error that ends the updates.
type Update struct {
	Job *trainerv1.TrainJob
	// Gone is true if the job was deleted. Job is then the last version known.
	Gone bool
	Err  error
}

// Follow returns the jobs of a namespace, or the one named, and then every later version until
// the context ends. Unlike polling, it cannot miss a result that a TTL of 0 removes at once.
func (c *Cluster) Follow(ctx context.Context, namespace, name string) ([]trainerv1.TrainJob, <-chan Update, error) {
	f := &follower{
		cluster: c, scope: client.ListOptions{Namespace: namespace},
		known: map[types.UID]*trainerv1.TrainJob{}, updates: make(chan Update),
	}
	if name != "" {
		f.scope.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name)
	}
	var jobs trainerv1.TrainJobList
	if err := c.List(ctx, &jobs, &f.scope); err != nil {
		return nil, nil, err
	}
	for i := range jobs.Items {
		f.known[jobs.Items[i].UID] = &jobs.Items[i]
	}
	go func() { f.send(ctx, Update{Err: f.run(ctx, jobs.ResourceVersion)}) }()
	return jobs.Items, f.updates, nil
}

type follower struct {
	cluster *Cluster
	scope   client.ListOptions
	known   map[types.UID]*trainerv1.TrainJob
	updates chan Update
}

func (f *follower) run(ctx context.Context, version string) error {
	for {
		err := f.watch(ctx, version)
		if !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
			return err
		}
		if version, err = f.catchUp(ctx); err != nil {
			return err
		}
	}
}

// watch reconnects by itself, and returns only an error that a retry cannot cure.
func (f *follower) watch(ctx context.Context, version string) error {
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, version, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return f.cluster.Watch(ctx, &trainerv1.TrainJobList{}, &f.scope, &client.ListOptions{Raw: &options})
		},
	})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		job, isJob := event.Object.(*trainerv1.TrainJob)
		if !isJob {
			return apierrors.FromObject(event.Object)
		}
		f.publish(ctx, job, event.Type == watch.Deleted)
	}
	return errors.Join(errors.New("the watch on the hub ended"), ctx.Err())
}

// catchUp publishes what changed during a gap too long for the API server's history.
func (f *follower) catchUp(ctx context.Context) (version string, err error) {
	var jobs trainerv1.TrainJobList
	if err := f.cluster.List(ctx, &jobs, &f.scope); err != nil {
		return "", err
	}
	missing := f.known
	f.known = map[types.UID]*trainerv1.TrainJob{}
	for i := range jobs.Items {
		delete(missing, jobs.Items[i].UID)
	}
	for _, job := range missing {
		f.publish(ctx, job, true)
	}
	for i := range jobs.Items {
		f.publish(ctx, &jobs.Items[i], false)
	}
	return jobs.ResourceVersion, nil
}

func (f *follower) publish(ctx context.Context, job *trainerv1.TrainJob, gone bool) {
	if f.known[job.UID] = job; gone {
		delete(f.known, job.UID)
	}
	f.send(ctx, Update{Job: job, Gone: gone})
}

func (f *follower) send(ctx context.Context, update Update) {
	if ctx.Err() != nil {
		return
	}
	select {
	case f.updates <- update:
	case <-ctx.Done():
	}
}
