package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MetricHistory is a thinned record of a job's reported metrics, over all its attempts.
type MetricHistory struct {
	// start is when the hub saw the first report.
	Start metav1.Time `json:"start"`

	// stepSeconds is the stretch of time of which one point is kept. It doubles as the run goes on.
	StepSeconds int32 `json:"stepSeconds"`

	// seconds has the time of each point, counted from start.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Seconds []int32 `json:"seconds"`

	// metrics are the first twelve that were reported as numbers.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=12
	Metrics []MetricSeries `json:"metrics"`
}

// MetricSeries is one metric of a MetricHistory.
type MetricSeries struct {
	// name is the metric's.
	Name string `json:"name"`

	// values has a number for each point, or nothing if the metric was not reported then, between commas.
	Values string `json:"values"`
}
