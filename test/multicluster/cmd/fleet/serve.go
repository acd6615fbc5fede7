package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// serve owns a fleet's processes and links, and takes commands until it is told to go down.
func serve(ctx context.Context, options fleet.Options) (err error) {
	signal.Ignore(syscall.SIGPIPE) // If up dies, the fleet still has to be taken down.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var ready atomic.Bool
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		if !ready.Load() {
			stop()
		}
	}()

	options.Progress = os.Stderr
	f, err := fleet.Up(ctx, options)
	if err != nil {
		if ctx.Err() != nil {
			return errors.New("stopped before the fleet was ready")
		}
		return err
	}
	defer func() { err = errors.Join(err, f.Down()) }()

	listener, err := listen(f.Dir())
	if err != nil {
		return err
	}
	server := &http.Server{Handler: controls(f, stop)}
	go func() { _ = server.Serve(listener) }() // Ends with Shutdown.
	ready.Store(true)
	if err := detach(filepath.Join(f.Dir(), "logs", "fleet.log")); err != nil {
		return errors.Join(err, server.Close())
	}
	<-ctx.Done()
	return server.Shutdown(context.WithoutCancel(ctx))
}

func listen(dir string) (net.Listener, error) {
	if err := os.Chdir(dir); err != nil {
		return nil, err
	}
	// The fleet's lock is held, so a socket here is a dead fleet's.
	if err := os.RemoveAll(controlSocket); err != nil {
		return nil, err
	}
	return net.Listen("unix", controlSocket)
}

// detach tells up that the fleet is ready, and sends all later output to a file.
func detach(logPath string) error {
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := fmt.Print(readyMessage); err != nil {
		return err
	}
	return errors.Join(unix.Dup2(int(log.Fd()), unix.Stdout), unix.Dup2(int(log.Fd()), unix.Stderr))
}
