package gateway

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// keptJobSets bounds what is remembered of whose JobSet is whose, which never changes.
const keptJobSets = 1 << 16

// site is a namespace on one worker, and the hub's jobs that are placed there.
type site struct {
	namespace string
	placement *trainerv1.Placement
	jobs      []*trainerv1.TrainJob
}

// copyKey and jobSetKey are the keys of handler.jobSets. No worker can speak for another.
type (
	copyKey struct {
		cluster, uid types.UID
	}
	jobSetKey struct {
		cluster, uid types.UID
		namespace    string
	}
)

func (s site) path(parts ...string) string {
	return path.Join("/api/v1/namespaces", s.namespace, path.Join(parts...))
}

// sitesOf returns where the caller's namespace has one job, or with "" any, and says which have no pods to show.
func (h *handler) sitesOf(ctx context.Context, only string) (sites []site, warnings []string, err error) {
	var list trainerv1.TrainJobList
	namespace := request.NamespaceValue(ctx)
	if only == "" {
		err = h.hub.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	} else {
		list.Items = make([]trainerv1.TrainJob, 1)
		err = client.IgnoreNotFound(h.hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: only}, &list.Items[0]))
	}
	var elsewhere []string
	byCluster := map[types.UID]site{}
	for i := range list.Items {
		if job := &list.Items[i]; lifecycle.RoleOf(job) == lifecycle.RoleMultiKueue {
			elsewhere = append(elsewhere, job.Name)
		} else if placement := job.Status.Placement; lifecycle.IsPlaced(job) {
			byCluster[placement.ClusterID] = site{namespace, placement, append(byCluster[placement.ClusterID].jobs, job)}
		}
	}
	if slices.Sort(elsewhere); len(elsewhere) > 0 {
		warnings = []string{fmt.Sprintf("MultiKueue dispatches %s, so the hub cannot reach those pods; use kubectl on the cluster named in the Workload's status", text.List(elsewhere, 5))}
	}
	for _, id := range slices.Sorted(maps.Keys(byCluster)) {
		sites = append(sites, byCluster[id])
	}
	return sites, warnings, err
}

// askSites reads from all at once. A worker that fails gives no answer, and a warning.
func askSites[T any](ctx context.Context, h *handler, sites []site, read func(context.Context, site, *worker) (T, error)) (answers []T, warnings []string) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var mu sync.Mutex
	var all sync.WaitGroup
	for _, s := range sites {
		all.Go(func() {
			var answer T
			worker, err := h.workers.connect(ctx, s.placement)
			if err == nil {
				answer, err = read(ctx, s, worker)
			}
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				answers = append(answers, answer)
			} else {
				warnings = append(warnings, fmt.Sprintf("this leaves out %s: %v", text.Count(len(s.jobs), "job"), err))
			}
		})
	}
	all.Wait()
	slices.Sort(warnings)
	return answers, warnings
}

func warn(w http.ResponseWriter, warnings ...string) {
	for _, warning := range warnings {
		if header, err := utilnet.NewWarningHeader(299, "-", text.Line(warning, maxMessage)); err == nil {
			w.Header().Add("Warning", header)
		}
	}
}

// jobSetOf returns the UID of a placed job's JobSet, or "" while it has none.
func (h *handler) jobSetOf(ctx context.Context, job *trainerv1.TrainJob) (types.UID, error) {
	placement := job.Status.Placement
	if uid, known := h.jobSets.Get(copyKey{placement.ClusterID, placement.CopyUID}); known {
		return uid.(types.UID), nil
	}
	run, err := h.runOf(ctx, job)
	if run == nil || run.jobSetUID() == "" {
		return "", err
	}
	uid := name(run.jobSetUID())
	h.jobSets.Add(copyKey{placement.ClusterID, placement.CopyUID}, uid)
	h.jobSets.Add(jobSetKey{placement.ClusterID, uid, job.Namespace}, job.Name)
	return uid, nil
}

// ownerOf returns the hub's job that a pod belongs to, or "". It knows the last pods of a job that has gone.
func (h *handler) ownerOf(ctx context.Context, s site, pod *corev1.Pod) (string, error) {
	uid := types.UID(pod.Labels[jobset.JobSetUIDKey])
	if job, known := h.jobSets.Get(jobSetKey{s.placement.ClusterID, uid, s.namespace}); known {
		return job.(string), nil
	}
	var job trainerv1.TrainJob
	err := h.hub.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: pod.Labels[jobset.JobSetNameKey]}, &job)
	if err != nil || uid == "" || !lifecycle.IsPlaced(&job) || job.Status.Placement.ClusterID != s.placement.ClusterID {
		return "", client.IgnoreNotFound(err)
	}
	if own, err := h.jobSetOf(ctx, &job); own != uid {
		return "", err
	}
	return job.Name, nil
}
