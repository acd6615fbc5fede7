package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trainyard-dev/trainyard/cli/internal/describe"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	// A page that takes longer than firstPaint says that it is loading, and its stream fills it in.
	firstPaint, loadTimeout = 700 * time.Millisecond, 30 * time.Second
	// refresh covers what no job's change announces, such as pods, clusters and ages.
	refresh = 3 * time.Second
)

var functions = template.FuncMap{
	"count": text.Count, "hours": term.Hours, "jobPath": jobPath, "restarts": describe.Restarts, "badge": badgeOf, "sentence": sentence, "contains": strings.Contains,
	"stamp": func(t time.Time) string { return t.Local().Format("Jan 2 15:04:05") },
}

// screen is a template, its section of the navigation, and the least time between two renderings.
type screen struct {
	template, section string
	pace              time.Duration
}

// view is what a screen's template is given.
type view[T any] struct {
	*visit
	Data T
}

// frame is what the layout is given.
type frame struct {
	*visit
	Base, Section, Hub string
	Namespaces         []string
	Outcome            outcome
	Main               template.HTML
}

// Sections are those of the navigation.
func (frame) Sections() []struct{ Title, Path string } {
	return []struct{ Title, Path string }{{"Jobs", "jobs"}, {"Fleet", "fleet"}, {"Queue", "queue"}, {"Sweeps", "sweeps"}, {"Usage", "usage"}}
}

// notice stands in for a screen that cannot be shown.
type notice struct{ Title, Text string }

func noticeOf(err error) notice {
	switch {
	case errors.Is(err, errForbidden):
		return notice{"Not allowed", sentence(err.Error())}
	case apierrors.IsForbidden(err):
		return notice{"Not allowed", sentence(err.Error()) + " An administrator can give you the role that this takes."}
	}
	return notice{"This cannot be shown", sentence(err.Error()) + " The page tries again by itself."}
}

func sentence(s string) string {
	if s == "" || s[0] < 'a' || s[0] > 'z' {
		return s
	}
	return strings.ToUpper(s[:1]) + strings.TrimSuffix(s[1:], ".") + "."
}

func execute[T any](templates *template.Template, name string, data T) (template.HTML, error) {
	var out strings.Builder
	err := templates.ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}

// show serves a screen as a page, and as that page's stream.
func show[T any](s *Server, sc screen, load func(context.Context, *visit) (T, error)) http.Handler {
	templates := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/"+sc.template+".html"))
	say := func(n notice) template.HTML {
		page, _ := execute(templates, "notice", n) // Two strings always render.
		return page
	}
	// With an error, render returns a page that tells of it.
	render := func(ctx context.Context, r *http.Request) (page template.HTML, err error) {
		v := view[T]{visit: visitOf(r)}
		if err = s.store.down(); err == nil {
			if v.Data, err = load(ctx, v.visit); err == nil {
				page, err = execute(templates, "main", v)
			}
		}
		if err != nil {
			page = say(noticeOf(err))
		}
		return page, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") == eventStream {
			s.keepFresh(w, r, sc.pace, render)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), firstPaint)
		defer cancel()
		f := frame{visit: visitOf(r), Base: "/" + s.guard.token + "/", Section: sc.section, Hub: s.hub.Config.Host}
		f.Namespaces, _ = s.access.namespaces(ctx) // They are only suggestions.
		if said, found := s.outcomes.LoadAndDelete(r.URL.Query().Get("done")); found {
			f.Outcome = said.(outcome)
		}
		var err error
		if f.Main, err = render(ctx, r); err != nil && ctx.Err() != nil {
			f.Main = say(notice{"Loading", "Waiting for the hub."})
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = templates.ExecuteTemplate(w, "layout", f) // The browser has gone.
	})
}

func (s *Server) keepFresh(w http.ResponseWriter, r *http.Request, pace time.Duration, render func(context.Context, *http.Request) (template.HTML, error)) {
	key := visitOf(r).key()
	changed, stop := s.store.listen(key.Namespace, key.Name)
	defer stop()
	var sent string
	for r.Context().Err() == nil {
		ctx, cancel := context.WithTimeout(r.Context(), loadTimeout)
		page, err := render(ctx, r)
		cancel()
		event, data := "page", string(page)
		if outage := s.store.down(); err != nil && outage != nil {
			// What the page shows is better than nothing.
			event, data = "outage", sentence(outage.Error())
		}
		if data != sent {
			sent = data
			_ = send(w, event, data) // The context ends with the connection.
		}
		select {
		case <-r.Context().Done():
		case <-time.After(pace):
		}
		select {
		case <-r.Context().Done():
		case <-changed:
		case <-time.After(refresh - pace):
		}
	}
}

const eventStream = "text/event-stream"

// send writes an event. As JSON its data is one line, whatever it holds.
func send[T string | []byte](w http.ResponseWriter, event string, data T) error {
	w.Header().Set("Content-Type", eventStream)
	encoded, err := json.Marshal(data)
	if err == nil {
		_, err = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event, encoded)
	}
	return cmp.Or(err, http.NewResponseController(w).Flush())
}
