package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SimulatedLog is the first line in the log of every container.
const SimulatedLog = "This pod is simulated: no container ran."

// SimulatedError is the last line of one that fails, if it logs at all.
const SimulatedError = "RuntimeError: simulated failure"

// SimulatedLine returns the nth line after the first.
func SimulatedLine(pod string, n int) string {
	return fmt.Sprintf("step %d of %s: loss %.6f, learning rate %.2e, %d tokens", n, pod, 9/float64(n+3), 3e-4/float64(n+1), n*4096)
}

// script is a simulated container's log, which follows from its pod alone.
type script struct {
	pod        string
	start, end time.Time
	// due is the earliest end of a pod that runs for its whole time, or zero.
	due    time.Time
	rate   float64
	failed bool
	// over is also true of a pod that a test has given only its last phase.
	over       bool
	breakAfter int
}

func (c *Cluster) scriptOf(pod *corev1.Pod) script {
	env := map[string]float64{}
	if c.fleet.options.Archive {
		env[EnvLogRate] = 1
	}
	for _, container := range pod.Spec.Containers {
		for _, variable := range container.Env {
			env[variable.Name], _ = strconv.ParseFloat(variable.Value, 64)
		}
	}
	s := script{pod: pod.Name, start: cmp.Or(pod.Status.StartTime, &pod.CreationTimestamp).Time, rate: env[EnvLogRate], breakAfter: int(env[EnvLogBreakAfter])}
	if seconds := env[EnvRunSeconds]; seconds > 0 {
		s.due = s.start.Add(time.Duration(seconds+1) * time.Second)
	}
	s.over = pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	for _, status := range pod.Status.ContainerStatuses {
		if ended := status.State.Terminated; ended != nil {
			// A status has whole seconds, and a stream may have sent the lines of the last.
			s.end, s.failed = cmp.Or(ended.FinishedAt.Time, s.start).Add(time.Second), ended.ExitCode != 0 && pod.DeletionTimestamp == nil
		}
	}
	return s
}

func (s script) timeOf(n int) time.Time {
	return s.start.Add(time.Duration(float64(n) / max(s.rate, 1e-9) * float64(time.Second)))
}

// length counts the lines that have been written by now.
func (s script) length(now time.Time) int {
	// A status may come late, and a line that was sent meanwhile would take the place of the error.
	if !s.due.IsZero() && now.After(s.due) {
		now = s.due
	}
	lines := 1 + int(max(cmp.Or(s.end, now).Sub(s.start), 0).Seconds()*s.rate)
	if s.failed && s.rate > 0 {
		lines++
	}
	return lines
}

func (s script) line(n int) string {
	switch {
	case n == 0:
		return SimulatedLog
	case s.failed && n == s.length(s.end)-1:
		return SimulatedError
	}
	return SimulatedLine(s.pod, n)
}

// serveLogs answers as the kubelets of all nodes would.
func (c *Cluster) serveLogs() error {
	listener, err := net.Listen("tcp", c.kubeletPort.address())
	if err != nil {
		return err
	}
	pods, err := client.NewWithWatch(c.Config, client.Options{Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper()})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) { c.serveLog(w, r, pods) })
	server := &http.Server{Handler: mux, ErrorLog: log.New(io.Discard, "", 0)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logServer = server
	go func() {
		_ = server.ServeTLS(listener, filepath.Join(c.certDir(), certFile), filepath.Join(c.certDir(), keyFile))
	}() // Ends with Close.
	return nil
}

func (c *Cluster) serveLog(w http.ResponseWriter, r *http.Request, pods client.WithWatch) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	var pod corev1.Pod
	if err := pods.Get(ctx, client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")}, &pod); err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	changes, err := pods.Watch(ctx, &corev1.PodList{}, client.InNamespace(pod.Namespace), client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector("metadata.name", pod.Name)},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer changes.Stop()
	query, s, next := r.URL.Query(), c.scriptOf(&pod), 0
	if tail, err := strconv.Atoi(query.Get("tailLines")); err == nil {
		next = max(s.length(time.Now())-tail, 0)
	}
	since, _ := time.Parse(time.RFC3339, query.Get("sinceTime"))
	for sent := 0; ; {
		for length := s.length(time.Now()); next < length; next++ {
			if s.timeOf(next).Before(since) {
				continue
			}
			if query.Get("timestamps") == "true" {
				fmt.Fprint(w, s.timeOf(next).UTC().Format("2006-01-02T15:04:05.000000000Z "))
			}
			fmt.Fprintln(w, s.line(next))
			if sent++; sent == s.breakAfter && query.Get("follow") == "true" {
				return
			}
		}
		if http.NewResponseController(w).Flush() != nil || query.Get("follow") != "true" || s.over || !s.end.IsZero() {
			return
		}
		select {
		case change := <-changes.ResultChan():
			changed, isPod := change.Object.(*corev1.Pod)
			if !isPod || change.Type == watch.Deleted {
				return
			}
			s = c.scriptOf(changed)
		case <-time.After(max(time.Until(s.timeOf(next)), 100*time.Millisecond)):
		case <-ctx.Done():
			return
		}
	}
}
