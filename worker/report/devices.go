package report

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	dracel "k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

// nodeDevices are one node's devices from dynamic resource allocation, by their class's resource name.
type nodeDevices struct{ all, allocated corev1.ResourceList }

// addTo adds them to a node's resources, and returns what is then in use. A pod's request for one
// becomes a claim, so claims alone are counted. A device plugin's resource of the same name wins.
func (d nodeDevices) addTo(allocatable, used corev1.ResourceList) corev1.ResourceList {
	used = resources.Add(nil, used, 1)
	for name, amount := range d.all {
		if _, fromPlugin := allocatable[name]; !fromPlugin {
			allocatable[name], used[name] = amount, d.allocated[name]
		}
	}
	return used
}

// deviceObjects are the API of dynamic resource allocation.
type deviceObjects struct {
	classes   resourcev1.DeviceClassList
	slices    resourcev1.ResourceSliceList
	claims    resourcev1.ResourceClaimList
	templates resourcev1.ResourceClaimTemplateList
}

func (o *deviceObjects) lists() []client.ObjectList {
	return []client.ObjectList{&o.classes, &o.slices, &o.claims, &o.templates}
}

var selectors = dracel.NewCache(4*yardv1.MaxClasses, dracel.Features{EnableConsumableCapacity: true, EnableListTypeAttributes: true})

// resourceOf returns the name by which Kubernetes lets a pod request a class's devices.
func resourceOf(class *resourcev1.DeviceClass) corev1.ResourceName {
	return corev1.ResourceName(ptr.Deref(class.Spec.ExtendedResourceName, resourcev1.ResourceDeviceClassPrefix+class.Name))
}

// byNode leaves out devices that nodes share, such as network-attached ones.
func (o *deviceObjects) byNode(ctx context.Context) map[string]nodeDevices {
	type pool struct{ driver, name string }
	type device struct {
		pool
		name string
	}
	generations, allocated := map[pool]int64{}, sets.New[device]()
	for i := range o.slices.Items {
		spec := &o.slices.Items[i].Spec
		generations[pool{spec.Driver, spec.Pool.Name}] = max(generations[pool{spec.Driver, spec.Pool.Name}], spec.Pool.Generation)
	}
	for i := range o.claims.Items {
		for _, result := range ptr.Deref(o.claims.Items[i].Status.Allocation, resourcev1.AllocationResult{}).Devices.Results {
			if !ptr.Deref(result.AdminAccess, false) {
				allocated.Insert(device{pool{result.Driver, result.Pool}, result.Device})
			}
		}
	}
	byNode := map[string]nodeDevices{}
	for i := range o.slices.Items {
		spec := &o.slices.Items[i].Spec
		from := pool{spec.Driver, spec.Pool.Name}
		if spec.NodeName == nil || spec.Pool.Generation < generations[from] {
			continue
		}
		found := byNode[*spec.NodeName]
		for _, d := range spec.Devices {
			one := o.classesOf(ctx, dracel.Device{Driver: spec.Driver, Attributes: d.Attributes, Capacity: d.Capacity, AllowMultipleAllocations: d.AllowMultipleAllocations})
			if found.all = resources.Add(found.all, one, 1); allocated.Has(device{from, d.Name}) {
				found.allocated = resources.Add(found.allocated, one, 1)
			}
		}
		byNode[*spec.NodeName] = found
	}
	return byNode
}

// classesOf returns one of each resource that a device can serve as.
func (o *deviceObjects) classesOf(ctx context.Context, device dracel.Device) corev1.ResourceList {
	serves := corev1.ResourceList{}
	for i := range o.classes.Items {
		if !slices.ContainsFunc(o.classes.Items[i].Spec.Selectors, func(s resourcev1.DeviceSelector) bool { return !selects(ctx, s, device) }) {
			serves[resourceOf(&o.classes.Items[i])] = *resource.NewQuantity(1, resource.DecimalSI)
		}
	}
	return serves
}

func selects(ctx context.Context, selector resourcev1.DeviceSelector, device dracel.Device) bool {
	program := selectors.GetOrCompile(ptr.Deref(selector.CEL, resourcev1.CELDeviceSelector{}).Expression)
	if program.Error != nil {
		return false
	}
	matches, _, err := program.DeviceMatches(ctx, device)
	return matches && err == nil
}

// requestsOf leaves out what it cannot be sure of: alternatives, and classes of which no node has a device.
func (o *deviceObjects) requestsOf(template *resourcev1.ResourceClaimTemplate, onNodes sets.Set[corev1.ResourceName]) (requests corev1.ResourceList) {
	for _, request := range template.Spec.Spec.Devices.Requests {
		exact := ptr.Deref(request.Exactly, resourcev1.ExactDeviceRequest{})
		i := slices.IndexFunc(o.classes.Items, func(class resourcev1.DeviceClass) bool { return class.Name == exact.DeviceClassName })
		if i >= 0 && onNodes.Has(resourceOf(&o.classes.Items[i])) && !ptr.Deref(exact.AdminAccess, false) {
			requests = resources.Add(requests, corev1.ResourceList{resourceOf(&o.classes.Items[i]): *resource.NewQuantity(max(exact.Count, 1), resource.DecimalSI)}, 1)
		}
	}
	return requests
}
