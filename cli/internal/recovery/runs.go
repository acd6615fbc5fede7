package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
)

// Choose returns the listed runs with these names, or with no names all. Cluster may be empty.
func Choose(state *yardv1.Recovery, names []string, cluster string) (sets.Set[types.UID], error) {
	chosen, found := sets.New[types.UID](), map[string]int{}
	for _, run := range state.Status.Runs {
		if (cluster == "" || run.Cluster == cluster) && (len(names) == 0 || slices.Contains(names, NameOf(run))) {
			chosen.Insert(run.CopyUID)
			found[NameOf(run)]++
		}
	}
	for _, name := range names {
		if found[name] == 0 {
			return nil, fmt.Errorf("no run without a job is called %s; kubectl trainyard recovery lists them, as NAMESPACE/NAME", name)
		} else if found[name] > 1 {
			return nil, fmt.Errorf("several clusters have a run %s; choose one with --cluster", name)
		}
	}
	return chosen, nil
}

// Decide adds runs to one list of orders, and waits until the hub has carried them out. It
// withdraws those that fail.
func Decide(ctx context.Context, hub *remote.Cluster, chosen sets.Set[types.UID], list func(*yardv1.RecoverySpec) *[]types.UID) (*yardv1.Recovery, error) {
	withdraw := func(spec *yardv1.RecoverySpec) {
		spec.BringBack, spec.Delete = slices.DeleteFunc(spec.BringBack, chosen.Has), slices.DeleteFunc(spec.Delete, chosen.Has)
	}
	if _, err := Edit(ctx, hub, func(spec *yardv1.RecoverySpec) {
		withdraw(spec)
		*list(spec) = append(*list(spec), sets.List(chosen)...)
	}); err != nil {
		return nil, err
	}
	var problems error
	state, err := Await(ctx, hub, func(state *yardv1.Recovery) string {
		problems = nil
		for _, run := range state.Status.Runs {
			if chosen.Has(run.CopyUID) && run.Problem == "" {
				return "the run " + NameOf(run)
			} else if chosen.Has(run.CopyUID) {
				problems = errors.Join(problems, fmt.Errorf("%s on %s: %s", NameOf(run), run.Cluster, run.Problem))
			}
		}
		return ""
	})
	if err == nil && problems != nil {
		_, err = Edit(ctx, hub, withdraw)
	}
	return state, errors.Join(problems, err)
}
