package gateway

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

// Page sizes that keep a page of ordinary objects far below dial.MaxAnswer.
const (
	podsPerPage   = 100
	othersPerPage = 500
)

// pods lists the run's pods and volumes.
func (r *run) pods(ctx context.Context) (logsv1.JobPods, error) {
	answer := logsv1.JobPods{Cluster: r.worker.name, Pods: []logsv1.Pod{}}
	if r.jobSetUID() == "" {
		return answer, nil
	}
	mounted := sets.New[string]()
	own := listing{path: r.corePath("pods"), selector: jobset.JobSetUIDKey + "=" + string(r.jobSetUID()), pageSize: podsPerPage}
	morePods, err := list(ctx, r.worker, own, func(pod *corev1.Pod) bool {
		if len(answer.Pods) == logsv1.MaxPods {
			return false
		}
		answer.Pods = append(answer.Pods, summarizePod(pod))
		for _, volume := range pod.Spec.Volumes {
			if claim := volume.PersistentVolumeClaim; claim != nil && mounted.Len() <= logsv1.MaxVolumes {
				mounted.Insert(name(claim.ClaimName))
			}
		}
		return true
	})
	if err != nil {
		return answer, err
	}
	slices.SortFunc(answer.Pods, func(a, b logsv1.Pod) int {
		return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Replica, b.Replica), cmp.Compare(a.Index, b.Index),
			a.Created.Compare(b.Created.Time), cmp.Compare(a.Name, b.Name))
	})

	claims := listing{path: r.corePath("persistentvolumeclaims"), pageSize: othersPerPage}
	moreVolumes, err := list(ctx, r.worker, claims, func(claim *corev1.PersistentVolumeClaim) bool {
		if !mounted.Has(claim.Name) && claim.Labels[jobset.JobSetNameKey] != r.job.Name {
			return true
		}
		if len(answer.Volumes) == logsv1.MaxVolumes {
			return false
		}
		volume := summarizeVolume(claim)
		volume.DeletedWithJob = slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return owner.UID == r.jobSetUID()
		})
		answer.Volumes = append(answer.Volumes, volume)
		return true
	})
	answer.Truncated = morePods || moreVolumes
	return answer, err
}
