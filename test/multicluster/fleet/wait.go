package fleet

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// poll's limit is far above any normal wait, because test machines are often overloaded.
var poll = steps.Poll{Every: 150 * time.Millisecond, Limit: 4 * time.Minute}

// answers checks that a GET of url succeeds.
func answers(client *http.Client, url string) steps.Step {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answered %s: %s", url, response.Status, body)
		}
		return err
	}
}

// probeClient asks the components' plain-HTTP health endpoints.
var probeClient = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
