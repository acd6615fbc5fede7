package placement

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/resources"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// amounts are resources in whole units, but for CPU in thousandths.
type amounts map[corev1.ResourceName]int64

// mostAmount is beyond any cluster (a pebibyte of memory), and leaves room to add without overflow.
const mostAmount = 1 << 50

func amountOf(name corev1.ResourceName, quantity resource.Quantity) int64 {
	scale := resource.Scale(0)
	if name == corev1.ResourceCPU {
		scale = resource.Milli
	}
	if quantity = resources.Bound(quantity); quantity.Cmp(*resource.NewScaledQuantity(mostAmount, scale)) > 0 {
		return mostAmount
	}
	return max(quantity.ScaledValue(scale), 0)
}

func amountsOf(list corev1.ResourceList) amounts {
	converted := make(amounts, len(list))
	for name, quantity := range list {
		converted[name] = amountOf(name, quantity)
	}
	return converted
}

// add adds times of an amount, stopping short of overflow.
func (a amounts) add(name corev1.ResourceName, amount, times int64) {
	const limit = math.MaxInt64 / 4
	if amount != 0 {
		times = min(max(times, -limit/amount), limit/amount)
	}
	a[name] = min(max(a[name]+amount*times, -limit), limit)
}

type need struct {
	name   corev1.ResourceName
	amount int64
}

func needsOf(list corev1.ResourceList) (needs []need) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if amount := amountOf(name, list[name]); amount > 0 {
			needs = append(needs, need{name, amount})
		}
	}
	return needs
}

// Pods are a number of identical pods, as a scheduler sees them.
type Pods struct {
	Count        int64
	Requests     corev1.ResourceList
	NodeSelector map[string]string
	Affinity     *corev1.NodeSelector
	Tolerations  []corev1.Toleration
	// Unpacked is true if no worker steers the pods onto partly used nodes.
	Unpacked bool

	// The rest is what each worker resolves for itself.
	RuntimeClass, PriorityClass string
	ClaimTemplates              []string
	// Unrequested counts, for each resource that a LimitRange can default, the containers that ask for none.
	Unrequested map[corev1.ResourceName]int64
}

// podSet is Pods in the form that is quick to match.
type podSet struct {
	count       int64
	needs       []need
	tolerations []corev1.Toleration
	// terms are alternatives, each a list of requirements that must all hold.
	terms [][]labels.Requirement
	// packed is true if a worker that packs pods would put these on the fullest node.
	packed bool
}

// Demand is the pods that a job needs at one time. Equal demands are mostly one object.
type Demand struct {
	key string
	// pods are what it was made from.
	pods  []Pods
	gpus  int64
	sets  []podSet
	total []need
	// scarce is the resource by which clusters are compared for this job.
	scarce      corev1.ResourceName
	description string
}

var demands = lru.New(1024)

// DemandOf returns what a JobSet needs while it trains.
func DemandOf(spec *jobset.JobSetSpec) *Demand {
	var all []Pods
	for _, job := range jobsets.Main(spec) {
		all = append(all, podsLike(&job.Template.Spec.Template.Spec, int64(jobsets.Pods(job))))
	}
	return NewDemand(all...)
}

func podsLike(pod *corev1.PodSpec, count int64) Pods {
	pods := Pods{
		Count: count, Requests: jobsets.Requests(pod), NodeSelector: pod.NodeSelector, Tolerations: pod.Tolerations,
		Unpacked: jobsets.ChoosesNeighbours(pod), RuntimeClass: ptr.Deref(pod.RuntimeClassName, ""), PriorityClass: pod.PriorityClassName,
		Unrequested: map[corev1.ResourceName]int64{},
	}
	if pod.Affinity != nil && pod.Affinity.NodeAffinity != nil {
		pods.Affinity = pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	for _, claim := range pod.ResourceClaims[:min(len(pod.ResourceClaims), maxRules)] {
		if claim.ResourceClaimTemplateName != nil {
			pods.ClaimTemplates = append(pods.ClaimTemplates, *claim.ResourceClaimTemplateName)
		}
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		for i := range pod.Containers {
			_, requested := pod.Containers[i].Resources.Requests[name]
			if _, limited := pod.Containers[i].Resources.Limits[name]; !requested && !limited {
				pods.Unrequested[name]++
			}
		}
	}
	return pods
}

// GPUs returns how many all the pods ask for.
func (d *Demand) GPUs() int64 { return d.gpus }

// NewDemand returns the demand of pods that run side by side.
func NewDemand(all ...Pods) *Demand {
	// Pods holds nothing that JSON cannot encode.
	encoded, _ := json.Marshal(all)
	sum := sha256.Sum256(encoded)
	key := hex.EncodeToString(sum[:])
	if known, found := demands.Get(key); found {
		return known.(*Demand)
	}
	d := &Demand{key: key, scarce: corev1.ResourceCPU}
	var total corev1.ResourceList
	for _, pods := range all {
		if pods.Count <= 0 {
			continue
		}
		pods = simplified(pods)
		requests := resources.Add(corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}, pods.Requests, 1)
		// kube-scheduler also spreads the pods of one Service, so it is known to pack only a lone pod.
		packed := len(all) == 1 && pods.Count == 1 && !pods.Unpacked && jobsets.Small(resources.GPUs(requests))
		d.pods, d.sets = append(d.pods, pods), append(d.sets, podSet{pods.Count, needsOf(requests), pods.Tolerations, termsOf(pods), packed})
		total = resources.Add(total, requests, pods.Count)
	}
	d.total, d.gpus, d.description = needsOf(total), resources.GPUs(total), text.Line(describe(d.pods), maxReason)
	if i := slices.IndexFunc(d.total, func(n need) bool { return resources.IsGPU(n.name) }); i >= 0 {
		d.scarce = d.total[i].name
	} else if i := slices.IndexFunc(d.total, func(n need) bool { return isExtended(n.name) }); i >= 0 {
		d.scarce = d.total[i].name
	}
	// The largest pods choose their nodes first.
	slices.SortStableFunc(d.sets, func(a, b podSet) int { return cmp.Compare(b.amount(d.scarce), a.amount(d.scarce)) })
	demands.Add(d.key, d)
	return d
}

// maxRules bounds the node rules of one kind of pod that are matched while the scheduler is locked.
const maxRules = 256

// simplified leaves rules beyond that bound for the worker to judge.
func simplified(pods Pods) Pods {
	rules := len(pods.NodeSelector)
	for _, term := range ptr.Deref(pods.Affinity, corev1.NodeSelector{}).NodeSelectorTerms {
		rules += 1 + len(pods.NodeSelector)
		for _, expression := range term.MatchExpressions {
			rules += 1 + len(expression.Values)/16
		}
	}
	if rules > maxRules {
		pods.Affinity = nil
	}
	if len(pods.NodeSelector) > maxRules {
		pods.NodeSelector = nil
	}
	if len(pods.Tolerations) > maxRules {
		pods.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	pods.Requests = resources.BoundAll(pods.Requests)
	return pods
}

func isExtended(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") }

var operators = map[corev1.NodeSelectorOperator]selection.Operator{
	corev1.NodeSelectorOpIn: selection.In, corev1.NodeSelectorOpNotIn: selection.NotIn,
	corev1.NodeSelectorOpExists: selection.Exists, corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
	corev1.NodeSelectorOpGt: selection.GreaterThan, corev1.NodeSelectorOpLt: selection.LessThan,
}

// termsOf leaves matchFields, and requirements that do not parse, for the worker to judge.
func termsOf(pods Pods) (terms [][]labels.Requirement) {
	selector, _ := labels.SelectorFromValidatedSet(pods.NodeSelector).Requirements()
	if pods.Affinity == nil {
		return append(terms, selector)
	}
	for _, term := range pods.Affinity.NodeSelectorTerms {
		requirements := slices.Clone(selector)
		for _, expression := range term.MatchExpressions {
			if requirement, err := labels.NewRequirement(expression.Key, operators[expression.Operator], expression.Values); err == nil {
				requirements = append(requirements, *requirement)
			}
		}
		terms = append(terms, requirements)
	}
	return terms
}

func (s *podSet) amount(name corev1.ResourceName) int64 {
	for _, n := range s.needs {
		if n.name == name {
			return n.amount
		}
	}
	return 0
}

// slots returns how many of these pods fit in what one node has free.
func (s *podSet) slots(free amounts) int64 {
	slots := int64(math.MaxInt32)
	for _, n := range s.needs {
		if slots = min(slots, free[n.name]/n.amount); slots <= 0 {
			break
		}
	}
	return slots
}

// mayUse tells whether the pods may run on nodes of this shape, given tolerations that Kueue adds.
func (s *podSet) mayUse(shape *shape, omitted func(label string) bool, added []corev1.Toleration) bool {
	for i := range shape.taints {
		taint := &shape.taints[i]
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), taint, true) }
		// Most GPU clusters add this toleration on admission.
		implied := isExtended(corev1.ResourceName(taint.Key)) && s.amount(corev1.ResourceName(taint.Key)) > 0
		if !implied && !slices.ContainsFunc(s.tolerations, tolerates) && !slices.ContainsFunc(added, tolerates) {
			return false
		}
	}
	return slices.ContainsFunc(s.terms, func(term []labels.Requirement) bool {
		for i := range term {
			if !term[i].Matches(shape.labels) && !omitted(term[i].Key()) {
				return false
			}
		}
		return true
	})
}
