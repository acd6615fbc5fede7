package jobsets

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
)

// MadeFor returns the UID of the job or copy that a JobSet runs. That is its owner, unless it is an
// orphan, or runs beside the hub, where the hub's job owns it.
func MadeFor(set *jobset.JobSet) types.UID {
	owner := metav1.GetControllerOfNoCopy(set)
	if marked := set.Annotations[api.AnnotationMadeFor]; marked != "" || owner == nil {
		return types.UID(marked)
	}
	return owner.UID
}
