package dispatch

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/lastoutput"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
	"github.com/trainyard-dev/trainyard/internal/safejson"
)

const (
	maxFailedPods = 100
	podsTimeout   = 5 * time.Second
)

// readFailure finds the pod that made a JobSet fail, in place of a worker that has not said so. It
// may return nil, as the result must not wait for its explanation.
func (c *Controller) readFailure(ctx context.Context, m *clusters.Member, set *jobset.JobSet, jobCopy *trainerv1.TrainJob) *trainerv1.PodFailure {
	var known *trainerv1.PodFailure
	if jobCopy != nil {
		known = lifecycle.ExecutionOf(jobCopy).LastFailure
	}
	output := lastoutput.Reader{Namespace: set.Namespace, Hide: c.HideOutput || !m.Report.LastOutput}
	core, err := m.Connection.Core()
	if err == nil {
		output.Client = core
		output.Pods, err = failedPods(ctx, core, set)
	}
	if err != nil {
		log.FromContext(ctx).Info("Cannot read a failed job's pods", "cluster", m.Name(), "cause", m.Connection.Redact(err.Error()))
	}
	var failures []trainerv1.PodFailure
	for i := range output.Pods {
		if failure := podfailure.Of(&output.Pods[i]); failure != nil {
			failures = append(failures, *failure)
		}
	}
	if first := podfailure.Cause(known, failures); first != nil {
		return output.FirstToFail(ctx, known, *first, failures)
	}
	return nil
}

// failedPods decodes each pod by itself, as a worker could put in one a quantity that takes hours to parse.
func failedPods(ctx context.Context, core corev1client.CoreV1Interface, set *jobset.JobSet) ([]corev1.Pod, error) {
	options := metav1.ListOptions{LabelSelector: jobset.JobSetUIDKey + "=" + string(set.UID), FieldSelector: "status.phase=" + string(corev1.PodFailed), Limit: maxFailedPods}
	data, err := core.RESTClient().Get().Namespace(set.Namespace).Resource("pods").VersionedParams(&options, scheme.ParameterCodec).
		SetHeader("Accept", runtime.ContentTypeJSON).Timeout(podsTimeout).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var page struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(data, &page); err != nil {
		return nil, err
	}
	pods := make([]corev1.Pod, min(len(page.Items), maxFailedPods))
	for i := range pods {
		if _, err := safejson.Unmarshal(page.Items[i], &pods[i], ""); err != nil {
			return nil, err
		}
	}
	return pods, nil
}
