package standin

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// routes are the calls that a hub makes to run jobs. Anything else is not found.
func (w *Worker) routes() http.Handler {
	const trainer, reports = "/apis/trainer.kubeflow.org/v1alpha1/", "/apis/trainyard.dev/v1alpha1/workerreports"
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(r *http.Request, body []byte) ([]byte, error)) {
		mux.HandleFunc(pattern, func(out http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body) // One that is cut short does not decode.
			w.mu.Lock()
			reply, err := answer(r, body)
			w.mu.Unlock()
			switch out.Header().Set("Content-Type", "application/json"); {
			case err != nil:
				http.Error(out, err.Error(), http.StatusBadRequest)
			case reply == nil:
				http.NotFound(out, r)
			default:
				_, _ = out.Write(reply)
			}
		})
	}
	keyOf := func(r *http.Request) string { return r.PathValue("namespace") + "/" + r.PathValue("name") }
	handle("GET /api/v1/namespaces/kube-system", func(*http.Request, []byte) ([]byte, error) {
		return json.Marshal(corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{UID: w.Identity}})
	})
	handle("PATCH /apis/coordination.k8s.io/", func(*http.Request, []byte) ([]byte, error) {
		return []byte(`{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"}`), nil
	})
	handle("GET "+reports+"/{name}", func(r *http.Request, _ []byte) ([]byte, error) { return w.reports.objects[keyOf(r)], nil })
	handle("POST "+trainer+"namespaces/{namespace}/trainingruntimes", func(_ *http.Request, body []byte) ([]byte, error) { return body, nil })
	handle("GET "+trainer+"namespaces/{namespace}/trainjobs/{name}", func(r *http.Request, _ []byte) ([]byte, error) { return w.copies.objects[keyOf(r)], nil })
	handle("POST "+trainer+"namespaces/{namespace}/trainjobs", func(_ *http.Request, body []byte) ([]byte, error) {
		var job trainerv1.TrainJob
		if err := json.Unmarshal(body, &job); err != nil {
			return nil, err
		}
		job.UID, job.CreationTimestamp = uuid.NewUUID(), metav1.Now()
		return w.copies.put(&job), nil
	})
	handle("PATCH "+trainer+"namespaces/{namespace}/trainjobs/{name}", func(r *http.Request, patch []byte) ([]byte, error) {
		var job trainerv1.TrainJob
		patched, err := jsonpatch.MergePatch(w.copies.objects[keyOf(r)], patch)
		if err == nil {
			err = json.Unmarshal(patched, &job)
		}
		if err != nil {
			return nil, err
		}
		reply := w.copies.put(&job)
		if job.Annotations[api.AnnotationHold] == "" && job.Status.Execution == nil {
			w.start(&job)
		}
		return reply, nil
	})
	mux.HandleFunc("GET "+trainer+"trainjobs", func(out http.ResponseWriter, r *http.Request) { w.serveAll(out, r, w.copies) })
	mux.HandleFunc("GET "+reports, func(out http.ResponseWriter, r *http.Request) { w.serveAll(out, r, w.reports) })
	return mux
}

// collection is the objects of one kind, as JSON, and their watchers.
type collection struct {
	kind     metav1.TypeMeta
	version  int
	objects  map[string][]byte
	watchers map[chan []byte]bool
}

func newCollection(apiVersion, kind string) *collection {
	return &collection{metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}, 1, map[string][]byte{}, map[chan []byte]bool{}}
}

func (c *collection) put(object client.Object) []byte {
	c.version++
	object.SetResourceVersion(strconv.Itoa(c.version))
	object.GetObjectKind().SetGroupVersionKind(c.kind.GroupVersionKind())
	stored, _ := json.Marshal(object) // API types always encode.
	c.objects[client.ObjectKeyFromObject(object).String()] = stored
	for watcher := range c.watchers {
		watcher <- stored
	}
	return stored
}

// serveAll answers the hub's probe with an empty list, and a watch with all objects and then their changes.
func (w *Worker) serveAll(out http.ResponseWriter, r *http.Request, c *collection) {
	out.Header().Set("Content-Type", "application/json")
	if r.FormValue("watch") == "" {
		_ = json.NewEncoder(out).Encode(metav1.TypeMeta{APIVersion: c.kind.APIVersion, Kind: c.kind.Kind + "List"})
		return
	}
	send := func(event watch.EventType, object []byte) {
		fmt.Fprintf(out, `{"type": %q, "object": %s}`+"\n", event, object)
	}
	changes := make(chan []byte, 10_000)
	w.mu.Lock()
	c.watchers[changes] = true
	objects, version := slices.Collect(maps.Values(c.objects)), c.version
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(c.watchers, changes)
	}()
	for _, object := range objects {
		send(watch.Added, object)
	}
	end, _ := json.Marshal(metav1.PartialObjectMetadata{TypeMeta: c.kind, ObjectMeta: metav1.ObjectMeta{
		ResourceVersion: strconv.Itoa(version), Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"},
	}})
	for send(watch.Bookmark, end); http.NewResponseController(out).Flush() == nil; {
		select {
		case <-r.Context().Done():
			return
		case object := <-changes:
			send(watch.Modified, object)
		}
	}
}
