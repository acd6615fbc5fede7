// Package dashboard serves `kubectl trainyard ui`. Each screen is a model and a template. The browser
// asks for the same address again as a stream of events, and patches the page with each new rendering.
package dashboard

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/trainyard-dev/trainyard/cli/internal/remote"
)

//go:embed templates static
var files embed.FS

// Server is one launch of the dashboard.
type Server struct {
	ctx  context.Context
	hub  *remote.Cluster
	home string

	guard   guard
	access  *access
	store   *store
	history memo[string, pastJobs]
	// outcomes are the sentences of actions. An address holds only their keys, so no link can put words on a page.
	outcomes sync.Map
}

// New returns a server that lasts as long as the context. With only, it opens on that namespace and not on all.
func New(ctx context.Context, hub *remote.Cluster, namespace string, only bool) *Server {
	s := &Server{ctx: ctx, hub: hub, home: "jobs", access: newAccess(hub, namespace), store: newStore(ctx, hub)}
	if only {
		s.home += "?ns=" + namespace
	}
	s.guard.token, s.guard.once = rand.Text(), rand.Text()
	return s
}

// Addresses returns the dashboard's, and one that leads there once. Other users can read a browser's command line.
func (s *Server) Addresses(at net.Addr) (lasting, once string) {
	root := "http://" + at.String() + "/"
	return root + s.guard.token + "/" + s.home, root + s.guard.once
}

// Serve returns when the context ends.
func (s *Server) Serve(listener net.Listener) error {
	server := &http.Server{Handler: s.guard.around(s.routes(), s.home), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(s.ctx, func() { _ = server.Close() })()
	go s.store.probe()
	err := server.Serve(listener)
	return cmp.Or(s.ctx.Err(), err)
}

func (s *Server) routes() http.Handler {
	const job, quick, slow = "/jobs/{namespace}/{name}", 200 * time.Millisecond, time.Second
	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.Handle("GET /{$}", http.RedirectHandler("/"+s.guard.token+"/"+s.home, http.StatusSeeOther))

	mux.Handle("GET /fleet", show(s, screen{"fleet", "Fleet", slow}, s.fleet))
	mux.Handle("GET /jobs", show(s, screen{"jobs", "Jobs", quick}, s.jobs))
	mux.Handle("GET "+job, show(s, screen{"job", "Jobs", quick}, s.job))
	mux.Handle("GET "+job+"/logs", show(s, screen{"logs", "Jobs", slow}, s.logChoices))
	mux.Handle("GET /queue", show(s, screen{"queue", "Queue", slow}, s.queue))
	mux.Handle("GET /sweeps", show(s, screen{"sweeps", "Sweeps", slow}, s.sweeps))
	mux.Handle("GET /sweeps/{namespace}/{sweep}", show(s, screen{"sweep", "Sweeps", slow}, s.sweep))
	mux.Handle("GET /usage", show(s, screen{"usage", "Usage", 30 * time.Second}, s.usage))
	mux.HandleFunc("GET "+job+"/log", s.streamLog)
	mux.HandleFunc("GET "+job+"/log.txt", s.downloadLog)

	// These two only ask. Nothing is done without a POST.
	mux.Handle("GET "+job+"/confirm/{action}", show(s, screen{"confirm", "Jobs", slow}, s.confirm))
	mux.Handle("GET /fleet/{cluster}/drain", show(s, screen{"drain", "Fleet", 5 * time.Second}, s.drainPlan))
	mux.Handle("POST "+job+"/{action}", s.act(s.changeJob))
	mux.Handle("POST /fleet/{cluster}/{action}", s.act(s.changeCluster))
	return mux
}
