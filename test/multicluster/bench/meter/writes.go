package meter

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// Resources that are written as time passes, whether or not there are jobs.
const (
	Leases  = "leases"
	Reports = "workerreports"
)

var (
	writeVerbs = []string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}
	// reviewGroups are asked with POST, but store nothing.
	reviewGroups = []string{"authentication.k8s.io", "authorization.k8s.io"}
)

// Write is a kind of write request.
type Write struct {
	// Side is "hub" or "workers".
	Side string
	// Resource includes any subresource, as in trainjobs/status.
	Resource string
	Verb     string
	// Refused is true if the API server answered with an error, such as a conflict.
	Refused bool
	DryRun  bool
}

func (w Write) String() string {
	text := fmt.Sprintf("%s: %s %s", w.Side, w.Verb, w.Resource)
	if w.DryRun {
		text += " (dry run)"
	}
	if w.Refused {
		text += " (refused)"
	}
	return text
}

// Writes counts write requests.
type Writes map[Write]int

// ReadWrites returns the write requests that the fleet's API servers have answered since they started.
func ReadWrites(ctx context.Context, f *fleet.Fleet) (Writes, error) {
	writes := Writes{}
	for _, cluster := range f.Clusters() {
		page, err := get(ctx, cluster, cluster.Config.Host+"/metrics")
		if err != nil {
			return nil, err
		}
		side := "workers"
		if cluster == f.Hub {
			side = "hub"
		}
		if err := writes.add(side, page); err != nil {
			return nil, fmt.Errorf("reading the metrics of %s: %w", cluster.Name, err)
		}
	}
	return writes, nil
}

func (w Writes) add(side string, page []byte) error {
	all, err := parseCounter(page, "apiserver_request_total")
	for _, s := range all {
		if l := s.labels; slices.Contains(writeVerbs, l["verb"]) && !slices.Contains(reviewGroups, l["group"]) {
			w[Write{
				Side: side, Resource: path.Join(l["resource"], l["subresource"]), Verb: l["verb"],
				Refused: !strings.HasPrefix(l["code"], "2"), DryRun: l["dry_run"] != "",
			}] += int(s.value)
		}
	}
	return err
}

// Since returns the writes made after an earlier reading.
func (w Writes) Since(earlier Writes) Writes {
	since := Writes{}
	for write, count := range w {
		if count > earlier[write] {
			since[write] = count - earlier[write]
		}
	}
	return since
}

// Without leaves out resources, with their subresources.
func (w Writes) Without(resources ...string) Writes {
	rest := maps.Clone(w)
	maps.DeleteFunc(rest, func(write Write, _ int) bool {
		resource, _, _ := strings.Cut(write.Resource, "/")
		return slices.Contains(resources, resource)
	})
	return rest
}

// Total counts the writes, refused ones included, dry runs not.
func (w Writes) Total() int {
	total := 0
	for write, count := range w {
		if !write.DryRun {
			total += count
		}
	}
	return total
}

// ByName returns the counts under readable names.
func (w Writes) ByName() map[string]int {
	named := map[string]int{}
	for write, count := range w {
		named[write.String()] = count
	}
	return named
}
