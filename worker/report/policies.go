package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

// Annotations of a namespace that admission plugins read.
const (
	nodeSelectorKey          = "scheduler.alpha.kubernetes.io/node-selector"
	openShiftNodeSelectorKey = "openshift.io/node-selector"
	tolerationsKey           = "scheduler.alpha.kubernetes.io/defaultTolerations"
)

// policiesBudget bounds the policies of a report, in bytes of JSON.
const policiesBudget = 256 << 10

// policyObjects are what admission consults for a pod.
type policyObjects struct {
	namespaces corev1.NamespaceList
	limits     corev1.LimitRangeList
	quotas     corev1.ResourceQuotaList
}

func (o *policyObjects) lists() []client.ObjectList {
	return []client.ObjectList{&o.namespaces, &o.limits, &o.quotas}
}

// policies are by namespace, and have an entry for each open one.
type policies map[string]*yardv1.NamespacePolicy

func (o *policyObjects) describe(open []string) policies {
	all := policies{}
	for _, name := range open {
		all[name] = &yardv1.NamespacePolicy{}
	}
	for i := range o.namespaces.Items {
		if namespace := &o.namespaces.Items[i]; all[namespace.Name] != nil {
			all[namespace.Name].NodeRules = rulesOf(namespace.Annotations)
		}
	}
	// Admission takes the first default that it finds.
	slices.SortFunc(o.limits.Items, func(a, b corev1.LimitRange) int { return cmp.Compare(b.Name, a.Name) })
	for _, limits := range o.limits.Items {
		for _, limit := range limits.Spec.Limits {
			if policy := all[limits.Namespace]; policy != nil && limit.Type == corev1.LimitTypeContainer && len(limit.DefaultRequest) > 0 {
				policy.DefaultRequests = resources.Add(policy.DefaultRequests, nil, 1)
				maps.Copy(policy.DefaultRequests, resources.BoundAll(limit.DefaultRequest))
			}
		}
	}
	for i := range o.quotas.Items {
		// A quota with scopes may not apply to a job.
		if quota := &o.quotas.Items[i]; all[quota.Namespace] != nil && len(quota.Spec.Scopes) == 0 && quota.Spec.ScopeSelector == nil {
			policy := all[quota.Namespace]
			policy.Quota = tighten(policy.Quota, resources.BoundAll(quota.Status.Hard))
			policy.FreeQuota = tighten(policy.FreeQuota, resources.Left(quota.Status.Hard, quota.Status.Used))
		}
	}
	return all
}

// rulesOf leaves a malformed annotation to admission, which refuses the pods and says why.
func rulesOf(annotations map[string]string) (rules yardv1.NodeRules) {
	if selector, err := labels.ConvertSelectorToLabelsMap(cmp.Or(annotations[nodeSelectorKey], annotations[openShiftNodeSelectorKey])); err == nil && len(selector) > 0 {
		rules.NodeSelector = selector
	}
	if json.Unmarshal([]byte(annotations[tolerationsKey]), &rules.Tolerations) != nil {
		rules.Tolerations = nil
	}
	return rules
}

// tighten lowers each limit on what pods request to that of a ResourceQuota.
func tighten(limits, quota corev1.ResourceList) corev1.ResourceList {
	for key, amount := range quota {
		name, isRequest := strings.CutPrefix(string(key), corev1.DefaultResourceRequestsPrefix)
		if name = strings.TrimPrefix(name, "count/"); !isRequest && !slices.Contains([]string{"pods", "cpu", "memory", "ephemeral-storage"}, name) {
			continue
		}
		if known, limited := limits[corev1.ResourceName(name)]; !limited || amount.Cmp(known) < 0 {
			limits = resources.Add(limits, nil, 1)
			limits[corev1.ResourceName(name)] = amount
		}
	}
	return limits
}

func (all policies) addClaimTemplates(devices *deviceObjects, byNode map[string]nodeDevices) {
	onNodes := sets.New[corev1.ResourceName]()
	for _, found := range byNode {
		onNodes.Insert(slices.Collect(maps.Keys(found.all))...)
	}
	slices.SortFunc(devices.templates.Items, func(a, b resourcev1.ResourceClaimTemplate) int { return cmp.Compare(a.Name, b.Name) })
	for i := range devices.templates.Items {
		template := &devices.templates.Items[i]
		if policy, requests := all[template.Namespace], devices.requestsOf(template, onNodes); policy != nil && requests != nil && len(policy.ClaimTemplates) < yardv1.MaxClasses {
			if policy.ClaimTemplates == nil {
				policy.ClaimTemplates = map[string]corev1.ResourceList{}
			}
			policy.ClaimTemplates[template.Name] = requests
		}
	}
}

// list keeps the smallest policies first, so that a large one pushes out no other. It tells whether that is all.
func (all policies) list() (kept []yardv1.NamespacePolicy, whole bool) {
	sizes, empty := map[string]int{}, sizeOf(yardv1.NamespacePolicy{})
	for name, policy := range all {
		if size := sizeOf(policy); size > empty {
			sizes[name] = size + len(name)
		}
	}
	total := 0
	for _, name := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[a]-sizes[b], cmp.Compare(a, b)) }) {
		if total += sizes[name]; total > policiesBudget {
			break
		}
		all[name].Namespace = name
		kept = append(kept, *all[name])
	}
	return kept, len(kept) == len(sizes)
}
