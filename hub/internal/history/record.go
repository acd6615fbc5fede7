// Package history keeps a record of each job that ends or is deleted, and answers for past jobs and
// their GPU time. In the archive:
//
//	history/v1/jobs/NAMESPACE/NAME/ENDED_ID.json.gz   a record
//	history/v1/index/HOUR.jsonl.gz                    a line for each job that ended in that hour
//	history/v1/running/ID.json.gz                     a job that has started, in case it goes unseen
package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/usage"
)

const (
	jobsFolder, indexFolder, runningFolder = "history/v1/jobs/", "history/v1/index/", "history/v1/running/"

	hourFormat = "2006-01-02T15"
	maxRecord  = 4 << 20
	maxIndex   = 256 << 20
)

func recordKey(job *logsv1.PastJob) string {
	return fmt.Sprintf("%s%s/%s/%s_%s.json.gz", jobsFolder, job.Namespace, job.Name, job.Ended.UTC().Format("20060102T150405"), job.ID)
}

func indexKey(ended time.Time) string {
	return indexFolder + ended.UTC().Format(hourFormat) + ".jsonl.gz"
}

func runningKey(id string) string { return runningFolder + id + ".json.gz" }

// idOf is a UID that a restore does not change, for a job that has run.
func idOf(job *trainerv1.TrainJob) string {
	if len(job.Status.Attempts) > 0 {
		// A worker chose it.
		return url.PathEscape(text.Line(string(job.Status.Attempts[0].CopyUID), 64))
	}
	return string(job.UID)
}

// summaryOf has no state and no end for a job that has yet to finish. It shares the job's attempts.
func summaryOf(job *trainerv1.TrainJob) logsv1.PastJob {
	past := logsv1.PastJob{
		Version: logsv1.RecordVersion, ID: idOf(job), Namespace: job.Namespace, Name: job.Name, SubmittedBy: job.Annotations[api.AnnotationSubmittedBy],
		Created: job.CreationTimestamp, GPUs: job.Status.Scheduling.GPUs, Attempts: job.Status.Attempts,
	}
	if result := lifecycle.Result(job); result != nil {
		past.State, past.Reason, past.Ended = result.Type, result.Reason, result.LastTransitionTime
	}
	return past
}

// recordOf takes a time at which the job was deleted, or zero.
func recordOf(stored *trainerv1.TrainJob, deleted time.Time) *logsv1.Record {
	job := stored.DeepCopy()
	job.ManagedFields = nil
	job.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind))
	delete(job.Annotations, corev1.LastAppliedConfigAnnotation)
	record := &logsv1.Record{PastJob: summaryOf(job), Job: job}
	if record.State == "" && !deleted.IsZero() {
		record.State, record.Ended = logsv1.StateDeleted, *lifecycle.Stamp(deleted)
		usage.Close(&job.Status, deleted)
	}
	return record
}

func putRecord(ctx context.Context, store *objectstore.Store, key string, record *logsv1.Record) error {
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return store.Put(ctx, key, objectstore.Compress(content, ""))
}

func getRecord(ctx context.Context, store *objectstore.Store, key string) (*logsv1.Record, error) {
	content, _, err := store.Get(ctx, key, maxRecord)
	if err != nil {
		return nil, err
	}
	var record logsv1.Record
	if err := json.Unmarshal(content, &record); err != nil || record.Version != logsv1.RecordVersion || record.Job == nil {
		return nil, unreadable(key)
	}
	return &record, nil
}

var errUnreadable = errors.New("is damaged, or from a later release; upgrade the hub, or remove that object")

func unreadable(key string) error { return fmt.Errorf("%s %w", key, errUnreadable) }

// Probe fails unless the store lets the hub write, list and delete its history.
func Probe(ctx context.Context, store *objectstore.Store) error {
	const folder = "history/probe/"
	if err := store.Put(ctx, folder+"ok", objectstore.Compress(nil, "")); err != nil {
		return err
	}
	_, err := store.List(ctx, folder, "")
	return cmp.Or(err, store.Delete(ctx, folder+"ok"))
}
