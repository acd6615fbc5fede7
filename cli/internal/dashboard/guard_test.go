package dashboard

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyItsOwnPagesGetIn(t *testing.T) {
	const own, passed = "http://127.0.0.1:8000", http.StatusTeapot
	s := New(t.Context(), nil, "default", false)
	token := "/" + s.guard.token
	guarded := s.guard.around(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(passed) }), s.home)
	for _, c := range []struct {
		name, method, address, origin string
		want                          int
	}{
		{"a page", "GET", own + token + "/jobs", "", passed},
		{"a port that ssh forwards", "POST", "http://localhost:9" + token + "/jobs", "http://localhost:9", passed},
		{"no token", "GET", own + "/jobs", "", 403},
		{"the root", "GET", own + "/", "", 403},
		{"an asset without it", "GET", own + "/static/live.js", "", 403},
		{"another launch's token", "GET", own + "/" + New(t.Context(), nil, "", false).guard.token + "/jobs", "", 403},
		{"a longer token", "GET", own + token + "x/jobs", "", 403},
		{"a rebound name", "GET", "http://127.0.0.1.example.com:8000" + token + "/jobs", "", 403},
		{"a read from another port", "GET", own + token + "/jobs", "http://127.0.0.1:8001", 403},
		{"a form of another site", "POST", own + token + "/jobs", "https://example.com", 403},
		{"a form of a sandboxed frame", "POST", own + token + "/jobs", "null", 403},
		{"a form of no origin", "POST", own + token + "/jobs", "", 403},
		{"the browser's first address", "GET", own + "/" + s.guard.once, "", 303},
		{"the same again", "GET", own + "/" + s.guard.once, "", 403},
	} {
		request, reply := httptest.NewRequest(c.method, c.address, nil), httptest.NewRecorder()
		request.Header.Set("Origin", c.origin)
		guarded.ServeHTTP(reply, request)
		g := NewWithT(t)
		g.Expect(reply.Code).To(Equal(c.want), c.name)
		g.Expect(reply.Header().Get("Content-Security-Policy")).To(And(HavePrefix("default-src 'none'"), Not(ContainSubstring("unsafe"))), c.name)
		if c.want == http.StatusForbidden {
			g.Expect(reply.Body.String()+reply.Header().Get("Location")).NotTo(ContainSubstring(s.guard.token), c.name)
		}
	}
}

func TestNoActionOnGet(t *testing.T) {
	routes := New(t.Context(), nil, "default", false).routes()
	for _, path := range []string{"/jobs/a/b/delete", "/jobs/a/b/suspend", "/jobs/a/b/resume", "/jobs/a/b/move", "/jobs/a/b/rerun", "/fleet/a/cordon", "/fleet/a/uncordon"} {
		reply := httptest.NewRecorder()
		routes.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		NewWithT(t).Expect(reply.Code).To(Equal(http.StatusMethodNotAllowed), path)
	}
}
