package v1alpha1

import corev1 "k8s.io/api/core/v1"

// NodeRules are what admission adds to a pod's choice of nodes.
type NodeRules struct {
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// RuntimeClass is what a worker adds to the pods that name it.
type RuntimeClass struct {
	Name      string `json:"name"`
	NodeRules `json:",inline"`

	// +optional
	Overhead corev1.ResourceList `json:"overhead,omitempty"`
}

// PriorityClass is one whose pods may preempt others on a worker.
type PriorityClass struct {
	// name is empty for the pods that name no class.
	// +optional
	Name  string `json:"name,omitempty"`
	Value int32  `json:"value"`
}

// NamespacePolicy is what a worker adds to the pods of a namespace, and what it refuses them.
type NamespacePolicy struct {
	Namespace string `json:"namespace"`
	NodeRules `json:",inline"`

	// defaultRequests are what LimitRanges give a container that asks for none.
	// +optional
	DefaultRequests corev1.ResourceList `json:"defaultRequests,omitempty"`

	// quota is the least that a ResourceQuota allows of each request.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// freeQuota is the least that one has left.
	// +optional
	FreeQuota corev1.ResourceList `json:"freeQuota,omitempty"`

	// claimTemplates hold, by name, the devices that each ResourceClaimTemplate asks for.
	// +optional
	ClaimTemplates map[string]corev1.ResourceList `json:"claimTemplates,omitempty"`

	// rejection is set while nodes keep rejecting the namespace's pods, and is their latest reason.
	// +optional
	Rejection string `json:"rejection,omitempty"`
}
