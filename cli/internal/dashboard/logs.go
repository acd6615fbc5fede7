package dashboard

import (
	"bufio"
	"context"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"sync"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/tail"
)

// Lines are sent in batches, of so many bytes or after so long.
const batchSize, batchDelay = 128 << 10, 100 * time.Millisecond

type logPage struct {
	Row      *jobRow
	Ranks    int
	Attempts []trainerv1.Attempt
}

func (s *Server) logChoices(ctx context.Context, v *visit) (*logPage, error) {
	job, record, err := s.hub.JobOrRecord(ctx, v.key(), v.Query.Get("id"))
	if err != nil {
		return nil, err
	}
	page := &logPage{Row: rowOf(job), Attempts: job.Status.Attempts}
	nodes := ptr.Deref(job.Spec.Trainer, upstream.Trainer{}).NumNodes
	if record != nil {
		page.Row.ID, page.Row.State.Type = record.ID, record.State
	} else if nodes == nil {
		if runtime, _ := s.hub.Runtime(ctx, job); runtime != nil && runtime.Spec.MLPolicy != nil {
			nodes = runtime.Spec.MLPolicy.NumNodes
		}
	}
	page.Ranks = int(min(ptr.Deref(nodes, 1), 5000))
	return page, ctx.Err()
}

// printerOf reads the choice of rank and attempt. What is no number counts as the default.
func (s *Server) printerOf(v *visit) *tail.Printer {
	options := tail.Options{ID: v.Query.Get("id"), All: v.Query.Get("rank") == "all"}
	if rank, err := strconv.ParseUint(v.Query.Get("rank"), 10, 31); err == nil {
		options.Node = new(int(rank))
	}
	if attempt, err := strconv.ParseUint(v.Query.Get("attempt"), 10, 31); err == nil {
		options.Attempt = int32(attempt)
	} else if v.Query.Get("attempt") == "all" {
		options.Attempt = tail.AllAttempts
	}
	return &tail.Printer{Hub: s.hub, Job: v.key(), Options: options}
}

// downloadLog puts notes and errors among the lines, so that the file shows its own gaps.
func (s *Server) downloadLog(w http.ResponseWriter, r *http.Request) {
	p := s.printerOf(visitOf(r))
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": p.Job.Name + ".log"}))
	p.Out, p.Notes = w, writerFunc(func(note []byte) error {
		_, err := fmt.Fprintf(w, "[trainyard] %s", note)
		return err
	})
	if err := p.Run(r.Context()); err != nil {
		fmt.Fprintln(p.Notes, sentence(err.Error()))
	}
}

func (s *Server) streamLog(w http.ResponseWriter, r *http.Request) {
	var mu sync.Mutex
	// As bytes, since a batch may end within a character.
	batch := bufio.NewWriterSize(writerFunc(func(lines []byte) error { return send(w, "lines", lines) }), batchSize)
	say := func(event, words string) error {
		mu.Lock()
		defer mu.Unlock()
		if err := batch.Flush(); err != nil || event == "" {
			return err
		}
		return send(w, event, words)
	}
	p := s.printerOf(visitOf(r))
	p.Options.Follow = p.Options.Attempt == 0
	p.Notes = writerFunc(func(note []byte) error { return say("note", string(note)) })
	p.Out = writerFunc(func(text []byte) error {
		mu.Lock()
		defer mu.Unlock()
		_, err := batch.Write(text)
		return err
	})

	// A failed write means that the browser has gone, which also ends the context.
	_ = say("begin", "")
	ctx, stop := context.WithCancel(r.Context())
	var flusher sync.WaitGroup
	flusher.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { _ = say("", "") }, batchDelay) })
	last := ""
	if err := p.Run(ctx); err != nil {
		last = sentence(err.Error())
	}
	stop()
	flusher.Wait()
	_ = say("end", last)
}

type writerFunc func([]byte) error

func (f writerFunc) Write(data []byte) (int, error) { return len(data), f(data) }
