package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	progressInterval = 20 * time.Second
	lockPollInterval = 200 * time.Millisecond
)

// cached returns the cache directory named key, calling fill first unless an earlier call
// succeeded. An interrupted fill leaves nothing that a later call would trust.
func cached(ctx context.Context, key, activity string, fill func(dir string) error) (string, error) {
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, key)
	marker := filepath.Join(dir, ".complete")
	if exists(marker) {
		return dir, nil
	}

	defer showProgress(activity)()
	held, err := lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = held.Close() }()
	if exists(marker) {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

func cacheDir() (string, error) {
	if dir := os.Getenv(CacheEnv); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a place for tools (set %s to choose one): %w", CacheEnv, err)
	}
	return filepath.Join(dir, "trainyard", "tools"), nil
}

// lock waits for an exclusive lock on path. Closing the file, or exiting, releases it.
func lock(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("creating the tool cache (set %s to move it): %w", CacheEnv, err)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), file.Close())
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), file.Close())
		case <-time.After(lockPollInterval):
		}
	}
}

// showProgress announces an activity, and repeats it with the time spent until stopped.
func showProgress(activity string) (stop func()) {
	report("%s ...", activity)
	started, done := time.Now(), make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(progressInterval):
				report("%s ... %s", activity, time.Since(started).Round(time.Second))
			}
		}
	}()
	return func() { close(done) }
}
