package gateway

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/trainyard-dev/trainyard/internal/safejson"
)

const (
	// longestWatch is when a client must ask, and be authorised, again. The API server's own is as long.
	longestWatch = time.Hour
	// watchPause is between looks for new workers, and before a worker's watch is opened again.
	watchPause = time.Second
)

var errExpired = apierrors.NewResourceExpired("a worker no longer has this version of its pods; list them again")

// podVersions make the resourceVersion of a merged list: each worker's own, by its name. So any replica can resume a watch.
type podVersions map[string]string

func (v podVersions) String() string {
	encoded := url.Values{}
	for cluster, version := range v {
		encoded.Set(cluster, version)
	}
	if len(v) == 0 {
		return "0"
	}
	return encoded.Encode()
}

func parsePodVersions(text string) podVersions {
	versions := podVersions{}
	// A version of another form gives none, and the watch then starts with all that there is.
	decoded, _ := url.ParseQuery(text)
	for cluster := range decoded {
		if version := decoded.Get(cluster); version != "" {
			versions[cluster] = version
		}
	}
	return versions
}

// podChange is what one worker says. Without a type it only moves that worker's version.
type podChange struct {
	kind             watch.EventType
	pod              *corev1.Pod
	cluster, version string
}

// watchPods merges the watches of every worker that has, or comes to have, a job of the namespace.
func (h *handler) watchPods(w http.ResponseWriter, c *call, query podQuery) error {
	options, limit := c.URL.Query(), longestWatch
	if options.Has("sendInitialEvents") {
		return apierrors.NewBadRequest("the gateway cannot send a list as a watch; list the pods, and watch from there")
	}
	if seconds, err := strconv.ParseUint(options.Get("timeoutSeconds"), 10, 31); err == nil && seconds > 0 {
		limit = min(limit, time.Duration(seconds)*time.Second)
	}
	var watches sync.WaitGroup
	defer watches.Wait()
	ctx, cancel := context.WithTimeout(c.Context(), limit)
	defer cancel()
	sites, warnings, err := h.sitesOf(ctx, query.job)
	if err != nil {
		return err
	}
	// Headers go first, so each worker is tried once for a warning.
	_, failures := askSites(ctx, h, sites, func(ctx context.Context, s site, worker *worker) (bool, error) {
		events, err := worker.open(ctx, s.path("pods"), url.Values{"watch": {"true"}, "fieldSelector": {"metadata.name=none"}})
		if err != nil {
			return false, err
		}
		return true, events.Close()
	})
	warn(w, append(warnings, failures...)...)
	w.Header().Set("Content-Type", "application/json")

	versions, watched, changes, out := parsePodVersions(options.Get("resourceVersion")), sets.New[string](), make(chan podChange), json.NewEncoder(w)
	looks := time.NewTicker(watchPause)
	defer looks.Stop()
	for err == nil && http.NewResponseController(w).Flush() == nil {
		for _, s := range sites {
			if cluster, from := s.placement.Cluster, versions[s.placement.Cluster]; !watched.Has(cluster) {
				watched.Insert(cluster)
				watches.Go(func() { (&siteWatch{h, s, query, from, changes}).run(ctx) })
			}
		}
		select {
		case <-looks.C:
			sites, _, err = h.sitesOf(ctx, query.job)
		case change := <-changes:
			if change.version != "" {
				versions[change.cluster] = change.version
			}
			if change.kind == watch.Error {
				status := errExpired.Status()
				status.TypeMeta = metaType("Status")
				err = errors.Join(errExpired, out.Encode(watchEvent(watch.Error, &status)))
			} else if change.kind != "" {
				change.pod.ResourceVersion = versions.String()
				err = out.Encode(watchEvent(change.kind, onePod(c, change.pod)))
			}
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	// The answer has begun. A client takes its end as the sign to watch again.
	return nil
}

func watchEvent(kind watch.EventType, object runtime.Object) metav1.WatchEvent {
	return metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Object: object}}
}

// siteWatch follows one worker, through its outages.
type siteWatch struct {
	hub     *handler
	site    site
	query   podQuery
	version string
	changes chan<- podChange
}

func (s *siteWatch) run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		worker, err := s.hub.workers.connect(ctx, s.site.placement)
		if err == nil && s.version == "" {
			err = s.list(ctx, worker)
		}
		if err == nil {
			s.follow(ctx, worker)
		}
	}, watchPause)
}

func (s *siteWatch) send(ctx context.Context, kind watch.EventType, pod *corev1.Pod) {
	select {
	case s.changes <- podChange{kind, pod, s.site.placement.Cluster, s.version}:
	case <-ctx.Done():
	}
}

func (s *siteWatch) list(ctx context.Context, worker *worker) error {
	part, err := s.hub.listPods(ctx, s.site, worker, s.query)
	if err != nil {
		return err
	}
	for i := range part.pods {
		s.send(ctx, watch.Added, &part.pods[i])
	}
	s.version = part.version
	s.send(ctx, "", nil)
	return nil
}

// follow returns at the first trouble, with the version of the last change that it passed on.
func (s *siteWatch) follow(ctx context.Context, worker *worker) {
	events, err := worker.open(ctx, s.site.path("pods"), url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "resourceVersion": {s.version}, "labelSelector": {s.query.labels}, "fieldSelector": {s.query.fields},
	})
	if err != nil {
		return
	}
	defer events.Close()
	lines := bufio.NewScanner(events)
	for lines.Buffer(nil, maxBody); lines.Scan(); {
		var event metav1.WatchEvent
		var pod corev1.Pod
		if json.Unmarshal(lines.Bytes(), &event) != nil {
			return
		}
		kind := watch.EventType(event.Type)
		if kind == watch.Error {
			s.send(ctx, kind, nil)
			return
		}
		if _, err := safejson.Unmarshal(event.Object.Raw, &pod, ""); err != nil {
			continue
		}
		if shown, err := s.hub.show(ctx, s.site, worker, s.query, &pod); err != nil {
			return
		} else if !shown {
			kind = ""
		}
		s.version = name(pod.ResourceVersion)
		s.send(ctx, kind, &pod)
	}
}
