// Package bucket gives a test an archive in memory, on loopback.
package bucket

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/internal/objectstore"
)

// Bucket refuses every call while it is Down.
type Bucket struct {
	*objectstore.Store
	Down    atomic.Bool
	Refused atomic.Int64
	Puts    atomic.Int64
}

// New returns one that lasts as long as the test.
func New(t testing.TB) *Bucket {
	g, b, objects, keys := NewWithT(t), &Bucket{}, s3mem.New(), t.TempDir()
	g.Expect(objects.CreateBucket("bucket")).To(Succeed())
	s3 := gofakes3.New(objects).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.Down.Load() {
			b.Refused.Add(1)
			http.Error(w, "<Error><Code>QuotaExceeded</Code><Message>the bucket is full</Message></Error>", http.StatusForbidden)
			return
		} else if r.Method == http.MethodPut {
			b.Puts.Add(1)
		}
		s3.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	for _, name := range []string{objectstore.AccessKeyFile, objectstore.SecretKeyFile} {
		g.Expect(os.WriteFile(filepath.Join(keys, name), []byte("key\n"), 0o600)).To(Succeed())
	}
	var err error
	b.Store, err = objectstore.New(objectstore.Options{Endpoint: server.URL + "/", Bucket: "bucket", Prefix: "/site/", CredentialsDir: keys})
	g.Expect(err).NotTo(HaveOccurred())
	return b
}
