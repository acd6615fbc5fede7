package describe

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// Health is a cluster in a few words.
type Health struct {
	// Status is Ready, or the reason why not.
	Status, Scheduling, Message string
}

// HealthOf reads a cluster's conditions.
func HealthOf(cluster *yardv1.WorkerCluster) Health {
	health := Health{Status: cmp.Or(cluster.NotReady(), api.ConditionReady), Scheduling: string(cluster.Scheduling())}
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, api.ConditionReady); ready != nil {
		health.Message = ready.Message
	}
	if avoided := meta.FindStatusCondition(cluster.Status.Conditions, api.ConditionAvoided); avoided != nil && cluster.Scheduling() == yardv1.SchedulingOpen {
		health.Scheduling, health.Message = avoided.Type, avoided.Message
	}
	return health
}
