package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/describe"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
)

const gpuBarWidth = 16

func newClusters(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:               "clusters",
		Short:             "List the clusters, with the GPUs in use on each",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := addOutput(command, formatWide, formatName)
	selector := command.Flags().StringP("selector", "l", "", "List only the clusters that a job with this cluster-selector may use")
	command.RunE = func(command *cobra.Command, _ []string) error {
		wanted, err := labels.Parse(*selector)
		if err != nil {
			return usagef("--selector must be a label selector such as region=us-east: %v", err)
		}
		hub, err := s.hub()
		if err != nil {
			return err
		}
		namespace, err := s.namespace()
		if err != nil {
			return err
		}
		all, err := hub.WorkerClusters(command.Context(), namespace)
		if err != nil {
			return err
		}
		list := yardv1.WorkerClusterList{Items: []yardv1.WorkerCluster{}}
		for _, cluster := range all.Items {
			if wanted.Matches(cluster.SelectorLabels()) {
				cluster.SetGroupVersionKind(yardv1.GroupVersion.WithKind("WorkerCluster"))
				list.Items = append(list.Items, cluster)
			}
		}
		switch {
		case format.structured():
			return format.printer(hub.Scheme()).PrintObj(&list, s.Out)
		case format.value == formatName:
			for _, cluster := range list.Items {
				term.Say(s.Out, "workercluster.%s/%s", yardv1.GroupVersion.Group, cluster.Name)
			}
		case len(all.Items) == 0:
			term.Say(s.ErrOut, "No cluster has joined. Add one with kubectl trainyard join.")
		case len(list.Items) == 0:
			term.Say(s.ErrOut, "No cluster matches %s.", wanted)
		default:
			return clusterTable(list.Items, format.value == formatWide, time.Now()).Print(s.Out)
		}
		return nil
	}
	return command
}

func clusterTable(clusters []yardv1.WorkerCluster, wide bool, now time.Time) *term.Table {
	var table term.Table
	header := []string{"NAME", "STATUS", "SCHEDULING", "GPUS IN USE", "JOBS", "AGE", "FREE BY MODEL"}
	if wide {
		header = append(header, "VERSION", "LABELS", "MESSAGE")
	}
	table.Row(header...)
	for i := range clusters {
		cluster := &clusters[i]
		health := describe.HealthOf(cluster)
		var models []string
		for _, m := range cluster.Status.GPUModels {
			models = append(models, fmt.Sprintf("%s %d/%d", m.Model, m.Free, m.GPUs))
		}
		row := []string{
			cluster.Name, health.Status, health.Scheduling, gpusInUse(cluster.Status),
			strconv.Itoa(int(cluster.Status.Jobs)), term.Rough(now.Sub(cluster.CreationTimestamp.Time)), strings.Join(models, ", "),
		}
		if wide {
			row = append(row, cluster.Status.Version, labels.Set(cluster.Labels).String(), health.Message)
		}
		table.Row(row...)
	}
	return &table
}

func gpusInUse(status yardv1.WorkerClusterStatus) string {
	if status.GPUs <= 0 {
		return ""
	}
	used := min(max(status.GPUs-status.FreeGPUs, 0), status.GPUs)
	return fmt.Sprintf("%s %d/%d", term.Bar(used, status.GPUs, gpuBarWidth), used, status.GPUs)
}
