package dashboard

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
)

// rightsKept is how long a page may offer what has been revoked. The hub decides each request itself.
const rightsKept = time.Minute

var errForbidden = errors.New("ask an administrator for the role view there, or enter another namespace above")

// access knows what the user may do, and where.
type access struct {
	hub    *remote.Cluster
	rights memo[authorizationv1.ResourceAttributes, bool]
	listed memo[struct{}, []string]

	mu sync.Mutex
	// entered are the kubeconfig's namespace and those visited, for a user who may not list namespaces.
	entered sets.Set[string]
}

func newAccess(hub *remote.Cluster, namespace string) *access {
	return &access{hub: hub, entered: sets.New(namespace)}
}

func (a *access) may(ctx context.Context, action authorizationv1.ResourceAttributes) (bool, error) {
	return a.rights.get(action, rightsKept, func() (bool, error) { return a.hub.May(ctx, action) })
}

func (a *access) onJobs(ctx context.Context, verb, namespace, name string) (bool, error) {
	return a.may(ctx, authorizationv1.ResourceAttributes{Verb: verb, Group: trainerv1.GroupVersion.Group, Resource: "trainjobs", Namespace: namespace, Name: name})
}

func (a *access) administers(ctx context.Context) (bool, error) {
	return a.may(ctx, authorizationv1.ResourceAttributes{Verb: "patch", Group: yardv1.GroupVersion.Group, Resource: "workerclusters"})
}

// namespaces returns those that there are, as far as the user can tell.
func (a *access) namespaces(ctx context.Context) ([]string, error) {
	listed, err := a.listed.get(struct{}{}, rightsKept, func() (names []string, _ error) {
		var list corev1.NamespaceList
		if err := a.hub.List(ctx, &list); err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		for _, namespace := range list.Items {
			names = append(names, namespace.Name)
		}
		return names, nil
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	return sets.List(a.entered.Clone().Insert(listed...)), err
}

// scopes returns what to ask the hub for, to cover a namespace or with "" all that the user may see. It is never empty.
func (a *access) scopes(ctx context.Context, namespace string) (scopes []string, _ error) {
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, fmt.Errorf("%q cannot name a namespace; enter another above", namespace)
	}
	allowed, err := a.onJobs(ctx, "list", namespace, "")
	switch {
	case err != nil:
		return nil, err
	case !allowed && namespace != "":
		return nil, fmt.Errorf("you may not see the jobs of %s; %w", namespace, errForbidden)
	case allowed:
		if namespace != "" {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.entered.Insert(namespace)
		}
		return []string{namespace}, nil
	}
	candidates, err := a.namespaces(ctx)
	for _, candidate := range candidates {
		if allowed, err := a.onJobs(ctx, "list", candidate, ""); err != nil {
			return nil, err
		} else if allowed {
			scopes = append(scopes, candidate)
		}
	}
	if err == nil && len(scopes) == 0 {
		err = fmt.Errorf("you may not see the jobs of %s; %w", strings.Join(candidates[:min(len(candidates), 5)], " or "), errForbidden)
	}
	return scopes, err
}
