package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// controlSocket is opened from inside the fleet's directory, because a socket's path may be only
// about 100 bytes long.
const controlSocket = "control.sock"

var errNotRunning = errors.New("no fleet is running")

// action is a command that changes one cluster of a running fleet.
type action struct {
	name, help string
	done       string // What to print, with the cluster's name for %s.
	run        func(context.Context, *fleet.Fleet, *fleet.Cluster) error
}

var actions = []action{
	{
		name: "stop", help: "Kill Trainyard's controller in a cluster", done: "The controller in %s is stopped.",
		run: func(_ context.Context, _ *fleet.Fleet, c *fleet.Cluster) error {
			c.Controller().Stop()
			return nil
		},
	},
	{
		name: "start", help: "Start Trainyard's controller in a cluster again", done: "The controller in %s is running.",
		run: func(ctx context.Context, _ *fleet.Fleet, c *fleet.Cluster) error { return c.Controller().Start(ctx) },
	},
	{name: "cut", help: "Black-hole the hub's link to a worker", done: "The hub's link to %s is cut.", run: onLink((*fleet.Proxy).Cut)},
	{name: "mend", help: "Restore the hub's link to a worker", done: "The hub's link to %s is open.", run: onLink((*fleet.Proxy).Mend)},
}

func onLink(change func(*fleet.Proxy)) func(context.Context, *fleet.Fleet, *fleet.Cluster) error {
	return func(_ context.Context, f *fleet.Fleet, c *fleet.Cluster) error {
		link := f.Hub.Link(c.Name)
		if link == nil {
			return fmt.Errorf("the hub has no link to %s: name a worker, such as east", c.Name)
		}
		change(link)
		return nil
	}
}

// controls is the server's side of the commands.
func controls(f *fleet.Fleet, exit func()) http.Handler {
	mux := http.NewServeMux()
	handle := func(name string, run func(*http.Request) (string, error)) {
		mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
			message, err := run(r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			_, _ = io.WriteString(w, message)
		})
	}
	handle("down", func(*http.Request) (string, error) {
		defer exit()
		return "The fleet is down.", f.Down()
	})
	for _, action := range actions {
		handle(action.name, func(r *http.Request) (string, error) {
			cluster, err := f.Find(r.FormValue("cluster"))
			if err != nil {
				return "", err
			}
			return fmt.Sprintf(action.done, cluster.Name), action.run(r.Context(), f, cluster)
		})
	}
	return mux
}

func down(ctx context.Context, dir string) error {
	err := send(ctx, dir, "down")
	if errors.Is(err, errNotRunning) {
		fmt.Printf("No fleet is running in %s.\n", dir)
		return nil
	}
	return err
}

func act(ctx context.Context, dir, action, cluster string) error {
	err := send(ctx, dir, action+"?cluster="+url.QueryEscape(cluster))
	if errors.Is(err, errNotRunning) {
		return fmt.Errorf("%w in %s: start one with `fleet up`", err, dir)
	}
	return err
}

// send gives a command to the fleet in dir, and prints its answer.
func send(ctx context.Context, dir, command string) error {
	if err := os.Chdir(dir); errors.Is(err, os.ErrNotExist) {
		return errNotRunning
	} else if err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", controlSocket)
		},
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://fleet/"+command, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return errNotRunning
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return errors.New(strings.TrimSpace(string(answer)))
	}
	fmt.Println(string(answer))
	return nil
}
