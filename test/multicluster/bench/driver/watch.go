package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// follow opens a watch on an empty collection, and calls see for each new state of an object until
// the context ends. The watch is plain JSON, which the API server encodes once for all watchers,
// and only a sighting is decoded from it.
func (d *Driver) follow(ctx context.Context, client rest.Interface, collection string, see func(*sighting, time.Time)) error {
	version := "0"
	open := func() (io.ReadCloser, error) {
		return client.Get().AbsPath(collection).Param("watch", "true").Param("allowWatchBookmarks", "true").
			Param("resourceVersion", version).Stream(ctx)
	}
	stream, err := open()
	if err != nil {
		return fmt.Errorf("watching %s: %w", collection, err)
	}
	go func() {
		// The API server may end a watch at any time.
		var err error
		for err == nil {
			if err = readEvents(stream, &version, see); err == nil {
				stream, err = open()
			}
		}
		d.fail(fmt.Errorf("watching %s: %w", collection, err))
	}()
	return nil
}

// readEvents reads a watch to its end, keeping version at the place to resume from.
func readEvents(stream io.ReadCloser, version *string, see func(*sighting, time.Time)) error {
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object sighting        `json:"object"`
		}
		switch err := decoder.Decode(&event); {
		case errors.Is(err, io.EOF):
			return nil
		case event.Type == watch.Error:
			return errors.New("the API server broke the watch off: the driver fell too far behind")
		case err != nil:
			return err
		}
		*version = event.Object.Metadata.ResourceVersion
		if event.Type == watch.Added || event.Type == watch.Modified {
			see(&event.Object, time.Now())
		}
	}
}
