package report

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/worker/access"
)

// room is what one look at the caches has found.
type room struct {
	yardv1.Room
	jobSet bool
	// problem says why the caches could not be read.
	problem error
}

func (p *Publisher) keepGathering(ctx context.Context) {
	for {
		began, found := time.Now(), &room{}
		found.problem = p.gather(ctx, found)
		if ctx.Err() != nil {
			return
		}
		p.room.Store(found)
		p.gathered.Raise()
		again := p.Interval
		if found.problem != nil {
			again = time.Second
		}
		// In a large cluster a look takes a while, and may use at most a fifth of one core.
		select {
		case <-time.After(max(settleTime, 4*time.Since(began))):
		case <-ctx.Done():
		}
		select {
		case <-p.changed:
		case <-time.After(again):
		case <-ctx.Done():
		}
	}
}

func listAll(ctx context.Context, from client.Reader, lists ...client.ObjectList) (err error) {
	for _, list := range lists {
		if from != nil {
			err = errors.Join(err, from.List(ctx, list, client.UnsafeDisableDeepCopy))
		}
	}
	return err
}

func (p *Publisher) gather(ctx context.Context, into *room) error {
	var nodes corev1.NodeList
	// A list would copy every pod twice, which is most of a large worker's garbage.
	var pods []*corev1.Pod
	for _, pod := range p.pods.List() {
		pods = append(pods, pod.(*corev1.Pod))
	}
	var runtimeClasses nodev1.RuntimeClassList
	var priorityClasses schedulingv1.PriorityClassList
	var admission policyObjects
	var devices deviceObjects
	jobSetCache, jobSetErr := p.JobSets.Reader(ctx)
	kueueCache, kueueErr := p.Kueue.Reader(ctx)
	deviceCache, deviceErr := p.devices.Reader(ctx)
	open, err := access.OpenNamespaces(ctx, p.Client)
	if err := errors.Join(err, jobSetErr, kueueErr, deviceErr, listAll(ctx, deviceCache, devices.lists()...),
		listAll(ctx, p.Client, append(admission.lists(), &nodes, &runtimeClasses, &priorityClasses)...)); err != nil {
		return fmt.Errorf("reading the caches: %w", err)
	}
	classes, priorities := describePriorities(priorityClasses.Items)
	var all bool
	devicesByNode, policies := devices.byNode(ctx), admission.describe(open)
	into.Room = describeNodes(nodes.Items, pods, priorities, devicesByNode)
	into.PacksPods, into.PriorityClasses, into.RuntimeClasses = p.PacksPods, classes, describeRuntimeClasses(runtimeClasses.Items)
	policies.addClaimTemplates(&devices, devicesByNode)
	p.rejections.addTo(policies, time.Now())
	if into.Policies, all = policies.list(); !all {
		into.Omitted = append(into.Omitted, "the quotas and defaults of some namespaces")
	}
	into.NewNamespaceLabels = p.NewNamespaceLabels
	if into.Namespaces = open[:min(len(open), yardv1.MaxNamespaces)]; len(into.Namespaces) < len(open) {
		into.Omitted = append(into.Omitted, "some namespaces")
	}
	if into.jobSet = jobSetCache != nil; into.jobSet && len(pods) > 0 {
		var jobSets jobset.JobSetList
		if err := jobSetCache.List(ctx, &jobSets, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		into.Counted = countedJobs(jobSets.Items, pods, func(key client.ObjectKey, uid types.UID) bool {
			var job trainerv1.TrainJob
			return p.Client.Get(ctx, key, &job, client.UnsafeDisableDeepCopy) == nil && job.UID == uid
		})
	}
	// Beside the hub, Kueue has admitted the job itself.
	if into.Kueue = kueueCache != nil && !p.BesideHub; !into.Kueue {
		return nil
	}
	if into.Queues, all, err = describeQueues(ctx, kueueCache, open, admission.namespaces.Items); !all {
		into.Omitted = append(into.Omitted, "some LocalQueues")
	}
	return err
}
