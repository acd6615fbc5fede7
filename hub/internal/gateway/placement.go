package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/safejson"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// servePlacement tries a job on the workers' reports, which its user may not read. It books nothing.
func (h *handler) servePlacement(w http.ResponseWriter, r *http.Request, in client.ObjectKey) error {
	ctx := r.Context()
	release, err := h.streams.admitToGateway(callerOf(ctx).GetName(), in.Namespace, false)
	if err != nil {
		return err
	}
	defer release()
	count, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("count"), "1"))
	if err != nil || count < 1 || count > logsv1.MaxPlacements {
		return apierrors.NewBadRequest(fmt.Sprintf("the parameter count must be from 1 to %d", logsv1.MaxPlacements))
	}
	request, err := h.requestIn(w, r, in.Namespace)
	if err != nil {
		return apierrors.NewBadRequest("the job cannot be placed: " + err.Error())
	}
	var clusters yardv1.WorkerClusterList
	if err := h.hub.List(ctx, &clusters); err != nil {
		return fmt.Errorf("listing WorkerClusters: %w", err)
	}
	slices.SortFunc(clusters.Items, func(a, b yardv1.WorkerCluster) int { return cmp.Compare(a.Name, b.Name) })
	views := make([]*placement.View, len(clusters.Items))
	var reads sync.WaitGroup
	for i := range clusters.Items {
		reads.Go(func() {
			cluster, room := &clusters.Items[i], &yardv1.Room{}
			notReady := cluster.NotReady()
			if notReady == "" {
				if report, err := h.reportOf(ctx, cluster); err != nil {
					notReady = api.ReasonUnreachable
				} else {
					room = &report.Status.Room
				}
			}
			views[i] = placement.NewView(placement.NewCluster(cluster, notReady, room))
		})
	}
	reads.Wait()

	answer := logsv1.Placement{TypeMeta: answerType(logsv1.PlacementKind), Clusters: []string{}}
	for len(answer.Clusters) < count && answer.Why == "" {
		if chosen := placement.Choose(views, request); chosen == nil {
			answer.Why = placement.Explain(views, request)
		} else {
			answer.Clusters = append(answer.Clusters, chosen.Name())
			chosen.Take(request.Load, 1)
		}
	}
	watch.EachJob(ctx, h.hub, func(job *trainerv1.TrainJob) {
		if held := job.Status.Scheduling.RoomHeldOn; slices.Contains(answer.Clusters, held) {
			answer.RoomHeldOn = held
		}
	})
	writeJSON(w, http.StatusOK, answer)
	return nil
}

// requestIn reads a job that admission may not have seen.
func (h *handler) requestIn(w http.ResponseWriter, r *http.Request, namespaceName string) (*placement.Request, error) {
	var job trainerv1.TrainJob
	var namespace corev1.Namespace
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err == nil {
		_, err = safejson.Unmarshal(body, &job, "")
	}
	if job.Namespace = namespaceName; err == nil && job.Spec.Unreadable != "" {
		err = errors.New(job.Spec.Unreadable)
	}
	if err = cmp.Or(err, h.hub.Get(r.Context(), client.ObjectKey{Name: namespaceName}, &namespace)); err != nil {
		return nil, err
	}
	runtime, err := snapshot.Runtime(r.Context(), h.hub, &job)
	if err != nil {
		return nil, err
	}
	objects, err := h.renderer.RenderPortable(r.Context(), &job, runtime)
	if err != nil {
		return nil, err
	}
	return placement.NewRequest(&job, runtime, &objects.JobSet.Spec, namespace.Labels, h.pack)
}
