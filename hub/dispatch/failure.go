package dispatch

import (
	"context"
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
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/internal/lastoutput"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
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
	output := lastoutput.Reader{Namespace: set.Namespace, Hide: c.hidesOutput(m, jobCopy), Redact: m.Connection.Redact}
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

// hidesOutput is true wherever the worker would have hidden it. The copy may be nil.
func (c *Controller) hidesOutput(m *clusters.Member, jobCopy *trainerv1.TrainJob) bool {
	return c.HideOutput || !m.Report.LastOutput || jobCopy != nil && lastoutput.Hidden(jobCopy)
}

// failedPods leaves out a pod that does not decode.
func failedPods(ctx context.Context, core corev1client.CoreV1Interface, set *jobset.JobSet) (pods []corev1.Pod, _ error) {
	ctx, cancel := context.WithTimeout(ctx, podsTimeout)
	defer cancel()
	options := metav1.ListOptions{LabelSelector: jobset.JobSetUIDKey + "=" + string(set.UID), FieldSelector: "status.phase=" + string(corev1.PodFailed), Limit: maxFailedPods}
	body, err := core.RESTClient().Get().Namespace(set.Namespace).Resource("pods").VersionedParams(&options, scheme.ParameterCodec).
		SetHeader("Accept", runtime.ContentTypeJSON).Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	page, err := dial.ReadAnswer[dial.Page](body)
	if err != nil {
		return nil, err
	}
	for _, raw := range page.Items[:min(len(page.Items), maxFailedPods)] {
		if pod := dial.Item[corev1.Pod](raw); pod != nil {
			pods = append(pods, *pod)
		}
	}
	return pods, nil
}
