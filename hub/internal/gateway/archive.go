package gateway

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/logarchive"
)

// archivedRun is an attempt's folder. The hub's own record names it, so no worker can supply another's logs.
type archivedRun struct {
	trainerv1.Attempt
	folder string
	logs   []*logarchive.Log
}

// orArchived serves a subresource from the archive if the query names an attempt.
func (h *handler) orArchived(live serveFunc, archived func(http.ResponseWriter, *http.Request, *archivedRun, logsv1.ArchiveOptions) error) serveFunc {
	return func(w http.ResponseWriter, r *http.Request, job client.ObjectKey) error {
		options, err := logsv1.ParseArchiveOptions(r.URL.Query())
		if err != nil {
			return apierrors.NewBadRequest(err.Error())
		} else if options.Attempt == 0 {
			return live(w, r, job)
		}
		release, err := h.admitToArchive(r.Context())
		if err != nil {
			return err
		}
		defer release()
		run, err := h.findArchived(r.Context(), job, options)
		if err != nil {
			return err
		}
		return archived(w, r, run, options)
	}
}

func (h *handler) admitToArchive(ctx context.Context) (release func(), _ error) {
	return h.streams.take(share{"user " + callerOf(ctx).GetName(), "reads of the archive", maxReadsPerUser}, share{"the hub", "reads of the archive", maxReads})
}

// findArchived returns nil, and no error, without an archive.
func (h *handler) findArchived(ctx context.Context, job client.ObjectKey, options logsv1.ArchiveOptions) (*archivedRun, error) {
	if h.history.Store == nil {
		return nil, nil
	}
	record, err := h.findRecord(ctx, job, options.ID)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(record.Attempts, func(a trainerv1.Attempt) bool { return a.Number == options.Attempt })
	if i < 0 {
		return nil, notFound(fmt.Sprintf("TrainJob %s has no attempt %d that ran", job.Name, options.Attempt))
	}
	run := &archivedRun{Attempt: record.Attempts[i]}
	run.folder = logarchive.Folder(run.ClusterID, job, run.CopyUID)
	if run.logs, err = logarchive.List(ctx, h.history.Store, run.folder); err != nil {
		return nil, archiveFailed(ctx, err)
	}
	return run, nil
}

func (h *handler) serveArchivedPods(w http.ResponseWriter, _ *http.Request, run *archivedRun, _ logsv1.ArchiveOptions) error {
	answer := logsv1.ArchivedLogs{TypeMeta: answerType(logsv1.ArchivedLogsKind), Enabled: run != nil}
	if run != nil {
		answer.Attempt, answer.Cluster, answer.Pods = run.Number, run.Cluster, podsOf(run.logs)
	}
	writeJSON(w, http.StatusOK, answer)
	return nil
}

func podsOf(logs []*logarchive.Log) (pods []logsv1.Pod) {
	for _, log := range logs {
		if len(pods) == 0 || pods[len(pods)-1].Name != log.Pod {
			pods = append(pods, logsv1.Pod{Name: log.Pod, Created: metav1.Unix(log.Created, 0), Step: log.Step, Replica: log.Replica, Index: log.Rank})
		}
		pod := &pods[len(pods)-1]
		pod.Containers = append(pod.Containers, logsv1.Container{Name: log.Container, Init: log.Init, Started: true, Restarts: log.Restart, Partial: !log.Ended})
	}
	// As for a live pod, the default container is first.
	order := func(c logsv1.Container) int {
		return slices.Index([]bool{c.Name == trainerContainer, !c.Init, true}, true)
	}
	for _, pod := range pods {
		slices.SortStableFunc(pod.Containers, func(a, b logsv1.Container) int { return order(a) - order(b) })
	}
	return pods
}

func (h *handler) serveArchivedLog(w http.ResponseWriter, r *http.Request, run *archivedRun, archive logsv1.ArchiveOptions) error {
	options, err := logsv1.ParseLogOptions(r.URL.Query())
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	} else if run == nil {
		return notFound("the hub has no archive; an administrator can set archive.bucket in both charts")
	}
	i := slices.IndexFunc(run.logs, func(log *logarchive.Log) bool {
		return log.Pod == options.Pod && log.Container == cmp.Or(options.Container, trainerContainer) && log.Restart == archive.Restart
	})
	if i < 0 {
		return notFound(fmt.Sprintf("the archive has no such log of pod %s in attempt %d", options.Pod, run.Number))
	}
	sendLog(w, func(to io.Writer) error {
		return run.logs[i].Copy(r.Context(), h.history.Store, run.folder, options.TailLines, to)
	})
	return nil
}
