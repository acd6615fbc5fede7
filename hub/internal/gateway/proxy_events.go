package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/pods"
)

// maxProxiedEvents bounds those of the hub, and of each worker.
const maxProxiedEvents = 10_000

// proxyEvents lists the hub's events about jobs, and the workers' about what those run as.
func (h *handler) proxyEvents(w http.ResponseWriter, c *call) error {
	ctx := c.Context()
	if err := h.authorizeFor(ctx, c.of, ""); err != nil {
		return err
	}
	selector, err := fields.ParseSelector(c.URL.Query().Get("fieldSelector"))
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	var list corev1.EventList
	aboutJobs := fields.OneTermEqualSelector("involvedObject.kind", trainerv1.TrainJobKind)
	if !selector.Empty() {
		aboutJobs = fields.AndSelectors(aboutJobs, selector)
	}
	if err := h.live.List(ctx, &list, client.InNamespace(c.info.Namespace), client.MatchingFieldsSelector{Selector: aboutJobs}, client.Limit(maxProxiedEvents)); err != nil {
		return fmt.Errorf("listing the hub's events: %w", err)
	}
	sites, _, err := h.sitesOf(ctx, "")
	if err != nil {
		return err
	}
	if kind, _ := selector.RequiresExactMatch("involvedObject.kind"); kind == trainerv1.TrainJobKind {
		sites = nil
	}
	parts, failures := askSites(ctx, h, sites, func(ctx context.Context, s site, worker *worker) ([]corev1.Event, error) {
		return h.listEvents(ctx, s, worker, selector)
	})
	list = corev1.EventList{TypeMeta: metaType("EventList"), Items: append([]corev1.Event{}, slices.Concat(append(parts, list.Items)...)...)}
	slices.SortStableFunc(list.Items, func(a, b corev1.Event) int { return pods.EventTime(&a).Compare(pods.EventTime(&b)) })
	if warn(w, failures...); wantsTable(c) {
		writeJSON(w, http.StatusOK, eventTable(c, list.Items))
	} else {
		writeJSON(w, http.StatusOK, list)
	}
	return nil
}

func (h *handler) listEvents(ctx context.Context, s site, worker *worker, selector fields.Selector) (events []corev1.Event, err error) {
	part, err := h.listPods(ctx, s, worker, podQuery{labels: jobset.JobSetUIDKey})
	own, children, size := sets.New[types.UID](), childJobs{}, 0
	for _, pod := range part.pods {
		own.Insert(pod.UID)
	}
	for _, job := range s.jobs {
		uid, jobSetErr := h.jobSetOf(ctx, job)
		if err = cmp.Or(err, jobSetErr); err != nil {
			return nil, err
		}
		own.Insert(uid).Delete("")
		children.add(job)
	}
	_, err = list(ctx, worker, listing{path: s.path("events"), fields: selector.String(), pageSize: othersPerPage}, func(event *corev1.Event) bool {
		if event.ManagedFields = nil; own.Has(event.InvolvedObject.UID) || children.concern(event) {
			if event.FirstTimestamp.IsZero() {
				// The scheduler's events lack it, and the SDK would drop them.
				event.FirstTimestamp = event.CreationTimestamp
			}
			events, size = append(events, *event), size+event.Size()
		}
		return size < maxListed && len(events) < maxProxiedEvents
	})
	return events, err
}
