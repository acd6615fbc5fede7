// Package meter measures a fleet from outside: requests from the API servers' metrics, and CPU and
// memory from /proc.
package meter

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// get fetches a page from one of a cluster's processes. Only the API server is shown credentials.
func get(ctx context.Context, cluster *fleet.Cluster, url string) (_ []byte, err error) {
	client := http.DefaultClient
	if strings.HasPrefix(url, cluster.Config.Host+"/") {
		if client, err = rest.HTTPClientFor(cluster.Config); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // Compressing would cost the measured process CPU.
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s: %.200s", url, response.Status, page)
	}
	return page, err
}
