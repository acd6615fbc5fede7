package dashboard

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/describe"
)

const maxCells, jobsOnACard = 64, 6

type fleetPage struct {
	Clusters []*clusterCard
	// Total counts the GPUs of the clusters that are Ready.
	Total       gpus
	Waiting     int
	Administers bool
}

type clusterCard struct {
	*yardv1.WorkerCluster
	Health   describe.Health
	Warnings []metav1.Condition
	Models   []gpus
	Jobs     []*jobRow
	// Others counts its unfinished jobs that are not listed.
	Others int
}

// gpus are those of one model. Held ones are idle, and kept for the job that has waited longest.
type gpus struct {
	Model            string
	Used, Held, Free int64
}

// Cells has a class for each GPU, or for each share of many. What there is of a kind gets at least one.
func (g gpus) Cells() (cells []string) {
	all := g.Used + g.Held + g.Free
	each := max((all+maxCells-1)/maxCells, 1)
	for i, n := range []int64{g.Used, g.Held, g.Free} {
		cells = append(cells, slices.Repeat([]string{"used", "held", "free"}[i:i+1], int((n+each-1)/each))...)
	}
	return cells
}

// modelsOf takes held GPUs from the models in turn, as the hub does not say which it keeps.
func modelsOf(status yardv1.WorkerClusterStatus, held int64) (models []gpus) {
	all := status.GPUModels
	if len(all) == 0 && status.GPUs > 0 {
		all = []yardv1.GPUModel{{Model: "GPUs", GPUs: status.GPUs, Free: status.FreeGPUs}}
	}
	for _, m := range all {
		idle := max(min(m.Free, m.GPUs), 0)
		kept := max(min(held, idle), 0)
		held -= kept
		models = append(models, gpus{m.Model, max(m.GPUs-idle, 0), kept, idle - kept})
	}
	return models
}

func (s *Server) fleet(ctx context.Context, v *visit) (*fleetPage, error) {
	jobs, scopes, err := s.visible(ctx, v.Namespace)
	if err != nil {
		return nil, err
	}
	clusters, err := s.hub.WorkerClusters(ctx, scopes[0])
	if err != nil {
		return nil, err
	}
	page, held, rows := &fleetPage{Waiting: -1}, map[string]int64{}, map[string][]*jobRow{}
	if page.Administers, err = s.access.administers(ctx); err != nil {
		return nil, err
	}
	// The clusters are worth seeing most when the hub's own pods are down.
	if queue, err := s.hub.Queue(ctx, scopes[0]); err == nil {
		page.Waiting = queue.Length
		for _, entry := range queue.Entries {
			held[entry.RoomHeldOn] += entry.GPUs
		}
	}
	for _, job := range jobs {
		if row := rowOf(job); !row.State.Final() {
			rows[row.Cluster] = append(rows[row.Cluster], row)
		}
	}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		own := rows[cluster.Name]
		sortRows(own, "-gpus")
		card := &clusterCard{
			WorkerCluster: cluster, Health: describe.HealthOf(cluster), Models: modelsOf(cluster.Status, held[cluster.Name]), Jobs: own[:min(len(own), jobsOnACard)],
		}
		card.Others = max(int(cluster.Status.Jobs), len(own)) - len(card.Jobs)
		for _, trouble := range []string{api.ConditionArchiveFailing, api.ConditionCredentialExpiring} {
			if condition := meta.FindStatusCondition(cluster.Status.Conditions, trouble); condition != nil {
				card.Warnings = append(card.Warnings, *condition)
			}
		}
		for _, m := range card.Models {
			if cluster.NotReady() == "" {
				page.Total = gpus{Used: page.Total.Used + m.Used, Held: page.Total.Held + m.Held, Free: page.Total.Free + m.Free}
			}
		}
		page.Clusters = append(page.Clusters, card)
	}
	slices.SortFunc(page.Clusters, func(a, b *clusterCard) int { return cmp.Compare(a.Name, b.Name) })
	return page, ctx.Err()
}
