package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

// maxListed bounds the bytes that one worker can put in a list.
const maxListed = 32 << 20

// podQuery is which pods a client wants.
type podQuery struct {
	// job is set if they are all one job's.
	job            string
	labels, fields string
}

func podQueryOf(query url.Values) (podQuery, error) {
	selector, labelsErr := labels.Parse(query.Get("labelSelector"))
	fieldSelector, fieldsErr := fields.ParseSelector(query.Get("fieldSelector"))
	if err := cmp.Or(labelsErr, fieldsErr); err != nil {
		return podQuery{}, apierrors.NewBadRequest(err.Error())
	}
	job, _ := selector.RequiresExactMatch(jobset.JobSetNameKey)
	return podQuery{job, strings.TrimSuffix(jobset.JobSetUIDKey+","+selector.String(), ","), fieldSelector.String()}, nil
}

// sitePods are one worker's pods, at a version of that worker's.
type sitePods struct {
	cluster, version string
	pods             []corev1.Pod
	truncated        bool
}

func (h *handler) proxyPods(w http.ResponseWriter, c *call) error {
	ctx := c.Context()
	if c.info.Verb == "get" {
		_, _, pod, err := h.findPod(c)
		if err == nil {
			writeJSON(w, http.StatusOK, onePod(c, pod))
		}
		return err
	}
	query, err := podQueryOf(c.URL.Query())
	if err = cmp.Or(err, h.authorizeFor(ctx, c.of, query.job)); err != nil {
		return err
	}
	if c.info.Verb == "watch" {
		return h.watchPods(w, c, query)
	}
	sites, warnings, err := h.sitesOf(ctx, query.job)
	if err != nil {
		return err
	}
	parts, failures := askSites(ctx, h, sites, func(ctx context.Context, s site, worker *worker) (sitePods, error) {
		return h.listPods(ctx, s, worker, query)
	})
	list, versions := corev1.PodList{TypeMeta: metaType("PodList"), Items: []corev1.Pod{}}, podVersions{}
	for _, part := range parts {
		if list.Items, versions[part.cluster] = append(list.Items, part.pods...), part.version; part.truncated {
			warnings = append(warnings, fmt.Sprintf("cluster %s has more pods than are shown; choose a job with -l %s=JOB", part.cluster, jobset.JobSetNameKey))
		}
	}
	list.ResourceVersion = versions.String()
	warn(w, slices.Concat(warnings, failures)...)
	if wantsTable(c) {
		slices.SortFunc(list.Items, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
		writeJSON(w, http.StatusOK, podTable(c, list.ResourceVersion, list.Items...))
		return nil
	}
	// Of several pods for one step, the SDK takes the first.
	slices.SortFunc(list.Items, func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	writeJSON(w, http.StatusOK, list)
	return nil
}

func (h *handler) listPods(ctx context.Context, s site, worker *worker, query podQuery) (sitePods, error) {
	part, size := sitePods{cluster: s.placement.Cluster}, 0
	var ownerErr error
	of := listing{path: s.path("pods"), selector: query.labels, fields: query.fields, pageSize: podsPerPage, version: &part.version}
	truncated, err := list(ctx, worker, of, func(pod *corev1.Pod) bool {
		var shown bool
		if shown, ownerErr = h.show(ctx, s, worker, query, pod); shown {
			part.pods, size = append(part.pods, *pod), size+pod.Size()
		}
		return ownerErr == nil && size < maxListed && len(part.pods) < logsv1.MaxPods
	})
	part.truncated = truncated
	return part, cmp.Or(err, ownerErr)
}

// show tells whether a pod is one that was asked for, and makes it one of the hub's.
func (h *handler) show(ctx context.Context, s site, worker *worker, query podQuery, pod *corev1.Pod) (bool, error) {
	pod.TypeMeta, pod.Namespace, pod.ManagedFields = metaType("Pod"), s.namespace, nil
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, api.AnnotationCluster, worker.name)
	owner, err := h.ownerOf(ctx, s, pod)
	return owner != "" && owner == cmp.Or(query.job, owner), err
}

// findPod returns the pod that a call names, if the caller has the right to its job. A foreign pod
// gets the same answer as a missing one.
func (h *handler) findPod(c *call) (site, *worker, *corev1.Pod, error) {
	ctx := c.Context()
	sites, _, failure := h.sitesOf(ctx, "")
	denied := h.authorizeFor(ctx, c.of, "")
	for _, s := range sites {
		for _, job := range s.jobs {
			if !strings.HasPrefix(c.info.Name, job.Name+"-") || denied != nil && h.authorizeFor(ctx, c.of, job.Name) != nil {
				continue
			}
			var pod *corev1.Pod
			var shown bool
			worker, err := h.workers.connect(ctx, s.placement)
			if err == nil {
				pod, err = get[corev1.Pod](ctx, worker, s.path("pods", c.info.Name), nil)
			}
			if err == nil {
				shown, err = h.show(ctx, s, worker, podQuery{job: job.Name}, pod)
			}
			if shown {
				return s, worker, pod, nil
			}
			failure = cmp.Or(failure, client.IgnoreNotFound(err))
		}
	}
	return site{}, nil, nil, cmp.Or(failure, denied, error(apierrors.NewNotFound(corev1.Resource("pods"), c.info.Name)))
}
