package dashboard

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'self'; frame-ancestors 'none'"

// guard keeps out other pages and other users. The token starts every path, since a cookie would
// also go to any other port of this machine.
type guard struct {
	token, once string
	spent       atomic.Bool
}

func (g *guard) around(next http.Handler, home string) http.Handler {
	next = http.StripPrefix("/"+g.token, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		first, _, below := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		is := func(secret string) bool { return subtle.ConstantTimeCompare([]byte(first), []byte(secret)) == 1 }
		origin, reads := r.Header.Get("Origin"), r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		// Any port will do, for one that ssh forwards.
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, (&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "The dashboard answers only at 127.0.0.1 or localhost.", http.StatusForbidden)
		case origin != "http://"+r.Host && (origin != "" || !reads):
			http.Error(w, "Only the dashboard's own pages may use it.", http.StatusForbidden)
		case is(g.token) && below:
			next.ServeHTTP(w, r)
		case is(g.token), is(g.once) && !g.spent.Swap(true):
			http.Redirect(w, r, "/"+g.token+"/"+home, http.StatusSeeOther)
		default:
			http.Error(w, "This address is not that of the running dashboard. Use the one that kubectl trainyard ui printed.", http.StatusForbidden)
		}
	})
}
