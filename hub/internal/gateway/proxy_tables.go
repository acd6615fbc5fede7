package gateway

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/trainyard-dev/trainyard/api"
)

func wantsTable(c *call) bool { return strings.Contains(c.Header.Get("Accept"), "as=Table") }

// newTable has the columns from wide on only in kubectl's -o wide.
func newTable(wide int, columns ...string) *metav1.Table {
	table := &metav1.Table{TypeMeta: metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: "Table"}, Rows: []metav1.TableRow{}}
	for i, name := range columns {
		column := metav1.TableColumnDefinition{Name: name, Type: "string"}
		if i >= wide {
			column.Priority = 1
		} else if name == "Name" {
			column.Format = "name"
		}
		table.ColumnDefinitions = append(table.ColumnDefinitions, column)
	}
	return table
}

func addRow(table *metav1.Table, c *call, object runtime.Object, metadata metav1.ObjectMeta, cells ...string) {
	// kubectl asks for whole objects to sort them.
	if c.URL.Query().Get("includeObject") != string(metav1.IncludeObject) {
		object = &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: table.APIVersion, Kind: "PartialObjectMetadata"}, ObjectMeta: metadata}
	}
	row := metav1.TableRow{Object: runtime.RawExtension{Object: object}}
	for _, cell := range cells {
		row.Cells = append(row.Cells, cmp.Or(cell, "<none>"))
	}
	table.Rows = append(table.Rows, row)
}

func age(since metav1.Time) string { return duration.HumanDuration(max(time.Since(since.Time), 0)) }

func podTable(c *call, version string, pods ...corev1.Pod) *metav1.Table {
	table := newTable(6, "Name", "Ready", "Status", "Restarts", "Age", "Cluster", "IP", "Node")
	table.ResourceVersion = version
	for i := range pods {
		pod, summary := &pods[i], summarizePod(&pods[i])
		var ready, restarts int32
		for _, container := range summary.Containers {
			if restarts += container.Restarts; container.Ready && !container.Init {
				ready++
			}
		}
		addRow(table, c, pod, pod.ObjectMeta, summary.Name, fmt.Sprintf("%d/%d", ready, len(pod.Spec.Containers)), summary.Status, fmt.Sprint(restarts),
			age(summary.Created), pod.Annotations[api.AnnotationCluster], name(pod.Status.PodIP), summary.Node)
	}
	return table
}

// onePod returns a pod in the form that was asked for.
func onePod(c *call, pod *corev1.Pod) runtime.Object {
	if wantsTable(c) {
		return podTable(c, pod.ResourceVersion, *pod)
	}
	return pod
}

func eventTable(c *call, events []corev1.Event) *metav1.Table {
	table := newTable(5, "Last Seen", "Type", "Reason", "Object", "Message")
	for i := range events {
		event, summary := &events[i], summarizeEvent(&events[i])
		event.TypeMeta = metaType("Event")
		addRow(table, c, event, event.ObjectMeta, age(summary.Time), summary.Type, summary.Reason, strings.ToLower(summary.Object), summary.Message)
	}
	return table
}
