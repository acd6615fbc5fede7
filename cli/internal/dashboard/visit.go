package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/cli/internal/term"
)

// visit is one request for a screen. Templates make their links with it, relative to the token.
type visit struct {
	request *http.Request
	Query   url.Values
	// Namespace is the job's or the sweep's, or else the chosen one. It is "" for all.
	Namespace string
	Now       time.Time
}

func visitOf(r *http.Request) *visit {
	v := &visit{request: r, Query: r.URL.Query(), Now: time.Now()}
	v.Query.Del("done")
	v.Namespace = cmp.Or(r.PathValue("namespace"), v.Chosen())
	return v
}

func (v *visit) key() client.ObjectKey {
	return client.ObjectKey{Namespace: v.Namespace, Name: v.request.PathValue("name")}
}

// Chosen is the namespace in the page's header.
func (v *visit) Chosen() string { return strings.ToLower(strings.TrimSpace(v.Query.Get("ns"))) }

// To links to a path, in the chosen namespace, with pairs of parameters.
func (v *visit) To(path string, pairs ...string) string {
	return link(path, url.Values{}, append([]string{"ns", v.Chosen()}, pairs...))
}

// With links to this screen, from its first page, with pairs of parameters changed.
func (v *visit) With(pairs ...string) string {
	return v.Beside(v.request.URL.EscapedPath()[1:], pairs...)
}

// Beside does so for another path.
func (v *visit) Beside(path string, pairs ...string) string {
	return link(path, maps.Clone(v.Query), append([]string{"page", ""}, pairs...))
}

func link(path string, query url.Values, pairs []string) string {
	for i := 1; i < len(pairs); i += 2 {
		if query.Set(pairs[i-1], pairs[i]); pairs[i] == "" {
			query.Del(pairs[i-1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// Since is a time as an age.
func (v *visit) Since(t time.Time) string { return term.Rough(v.Now.Sub(t)) }

// heading is that of a column that sorts.
type heading struct{ Title, Link, Order string }

// Sort returns a heading whose link sorts by a key, and then the other way.
func (v *visit) Sort(title, key, current string) heading {
	switch current {
	case key:
		return heading{title, v.With("sort", "-"+key), "ascending"}
	case "-" + key:
		return heading{title, v.With("sort", key), "descending"}
	}
	return heading{title, v.With("sort", key), "none"}
}

func jobPath(namespace, name string) string {
	return "jobs/" + url.PathEscape(namespace) + "/" + url.PathEscape(name)
}
