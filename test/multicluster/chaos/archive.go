package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// archiveLag is twice what the archive may be behind.
const archiveLag = 30 * time.Second

// readArchive looks, now that every job is deleted, for the record and the log of each that ended by itself.
func (t *trial) readArchive(ctx context.Context) error {
	history, err := t.history(ctx)
	if err != nil {
		return err
	}
	hub, err := discovery.NewDiscoveryClientForConfig(t.Hub.Config)
	if err != nil {
		return err
	}
	due := time.Now().Add(archiveLag)
	for _, l := range livesOf(history, t.script.Lost) {
		job := l.last().hubJob()
		if job == nil || !finished(job) || len(job.Status.Attempts) == 0 {
			continue
		}
		if resultOf(job)[0].Type != api.ConditionComplete && !crashed(l, first(l, finished)) {
			continue
		}
		err := readBack(ctx, hub.RESTClient(), job)
		for err != nil && time.Now().Before(due) && steps.Pause(ctx, time.Second) == nil {
			err = readBack(ctx, hub.RESTClient(), job)
		}
		if t.script.Unreadable[job.UID] = ""; err != nil {
			t.script.Unreadable[job.UID] = err.Error()
		}
	}
	return nil
}

func readBack(ctx context.Context, hub rest.Interface, job *trainerv1.TrainJob) error {
	last := job.Status.Attempts[len(job.Status.Attempts)-1]
	get := func(subresource string) *rest.Request {
		return hub.Get().AbsPath(logsv1.Path(job.Namespace, job.Name, subresource)).Param("id", string(job.Status.Attempts[0].CopyUID)).Param("attempt", fmt.Sprint(last.Number))
	}
	var logs logsv1.ArchivedLogs
	listed, err := get(logsv1.SubresourcePods).DoRaw(ctx)
	if err != nil || json.Unmarshal(listed, &logs) != nil {
		return fmt.Errorf("its record cannot be read: %s: %w", listed, err)
	}
	for _, pod := range logs.Pods {
		log, _ := get(logsv1.SubresourceLog).Param("pod", pod.Name).DoRaw(ctx)
		if strings.Contains(string(log), fleet.SimulatedLog) && (resultOf(job)[0].Type == api.ConditionComplete || strings.Contains(string(log), fleet.SimulatedError)) {
			return nil
		}
	}
	return fmt.Errorf("none of the %d logs of attempt %d on %s is whole", len(logs.Pods), last.Number, last.Cluster)
}
