// Package standin is a worker of a few hundred kilobytes, for fleets larger than one machine can run.
// It serves what a hub asks of a worker's API server, from memory. A copy that is released runs at
// once on one GPU, until it is told to end, and the report changes with each.
package standin

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"sync"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/usage"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const heartbeat, gpusPerNode = 10 * time.Second, 8

// Worker is one such cluster.
type Worker struct {
	Identity types.UID
	server   *httptest.Server

	mu              sync.Mutex
	namespaces      []string
	copies, reports *collection
	// gpus are those that jobs may have; other pods fill the last node.
	gpus int
	// running has the oldest first.
	running []*trainerv1.TrainJob
}

// New starts a worker with no GPUs, on loopback, until the context ends.
func New(ctx context.Context, namespaces []string) *Worker {
	w := &Worker{
		Identity: uuid.NewUUID(), namespaces: namespaces,
		copies: newCollection(trainerv1.GroupVersion.String(), trainerv1.TrainJobKind), reports: newCollection(yardv1.GroupVersion.String(), "WorkerReport"),
	}
	w.server = httptest.NewUnstartedServer(w.routes())
	w.server.EnableHTTP2, w.server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	w.server.StartTLS()
	context.AfterFunc(ctx, func() { _ = w.server.Config.Close() })
	go wait.JitterUntilWithContext(ctx, func(context.Context) { w.AddGPUs(0) }, heartbeat*19/20, 0.1, true)
	return w
}

// Kubeconfig leads to the worker.
func (w *Worker) Kubeconfig() ([]byte, error) {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.server.Certificate().Raw})
	return kubeconfig.For(&clientcmdapi.Cluster{Server: w.server.URL, CertificateAuthorityData: ca}, &clientcmdapi.AuthInfo{Token: "unchecked"})
}

// AddGPUs makes room for more jobs.
func (w *Worker) AddGPUs(more int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.gpus += more
	w.report()
}

// Copy returns the one of a job.
func (w *Worker) Copy(job *trainerv1.TrainJob) (found *trainerv1.TrainJob, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := json.Unmarshal(w.copies.objects[job.Namespace+"/"+job.Name], &found)
	return found, err
}

// Load stores a copy as it is. One that runs brings its own GPU.
func (w *Worker) Load(job *trainerv1.TrainJob) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.copies.put(job); !lifecycle.Finished(job) {
		w.running, w.gpus = append(w.running, job), w.gpus+1
	}
}

func (w *Worker) start(job *trainerv1.TrainJob) {
	now := lifecycle.Stamp(time.Now())
	job.Status.StartTime, job.Status.Execution = now, &trainerv1.Execution{JobSetUID: uuid.NewUUID(), Scheduled: true}
	job.Status.JobsStatus = []upstream.JobStatus{{Name: "node", Ready: new(int32(1)), Active: new(int32(1)), Succeeded: new(int32), Failed: new(int32), Suspended: new(int32)}}
	job.Status.Usage = []trainerv1.Usage{{Model: string(fleet.GPU), Start: *now, End: *now, GPUs: 1}}
	lifecycle.Enter(job, lifecycle.Running(api.ReasonPodsReady, "1 pod ready; no progress reported yet"), now.Time)
	w.copies.put(job)
	w.running = append(w.running, job)
	w.report()
}

// FinishOldest completes a job, if any runs.
func (w *Worker) FinishOldest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.running) == 0 {
		return
	}
	job, now := w.running[0], time.Now()
	w.running, job.Status.Usage = w.running[1:], usage.Closed(job.Status.Usage, now)
	lifecycle.Enter(job, lifecycle.State{Type: api.ConditionComplete, Reason: "AllJobsCompleted", Message: "jobset completed successfully"}, now)
	w.copies.put(job)
	w.report()
}

func (w *Worker) report() {
	node := func(gpus int) corev1.ResourceList {
		return corev1.ResourceList{fleet.GPU: *resource.NewQuantity(int64(gpus), resource.DecimalSI), corev1.ResourcePods: resource.MustParse("110")}
	}
	free, shape := w.gpus-len(w.running), yardv1.NodeShape{Allocatable: node(gpusPerNode)}
	for _, group := range [][2]int{{free / gpusPerNode, gpusPerNode}, {1, free % gpusPerNode}, {len(w.running) / gpusPerNode, 0}} {
		if group[0] > 0 {
			shape.Free = append(shape.Free, yardv1.FreeNodes{Nodes: int32(group[0]), Resources: node(group[1])})
		}
	}
	report := &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}, Status: yardv1.WorkerReportStatus{
		HeartbeatTime: metav1.NowMicro(), HeartbeatInterval: metav1.Duration{Duration: heartbeat}, Version: "stand-in", Protocol: yardv1.Protocol, Revision: yardv1.Revision,
		LeaseNamespace: api.DefaultNamespace, JobSet: true, Room: yardv1.Room{Namespaces: w.namespaces, NodeShapes: []yardv1.NodeShape{shape}},
	}}
	for _, job := range w.running {
		report.Status.Counted = append(report.Status.Counted, yardv1.ShortUID(job.UID))
	}
	w.reports.put(report)
}
