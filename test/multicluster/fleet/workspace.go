package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

const (
	lockFile         = "fleet.lock"
	stateDir         = "clusters"
	logDir           = "logs"
	binDir           = "bin"
	kubeconfigSuffix = ".kubeconfig"
)

// workspace is a fleet's directory, locked for as long as the fleet runs.
type workspace struct {
	dir   string
	close func() error
}

func openWorkspace(dir string) (*workspace, error) {
	dir, err := claimDir(dir)
	if err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("a fleet is already running in %s: stop it with `fleet down`, or choose another directory", dir)
	}
	w := &workspace{dir: dir}
	w.close = sync.OnceValue(func() error { return errors.Join(w.removeState(), lock.Close()) })

	// A fleet that was killed has left its state behind.
	if err := errors.Join(
		w.removeState(),
		os.RemoveAll(w.path(logDir)),
		os.Mkdir(w.path(logDir), 0o700),
		os.MkdirAll(w.path(binDir), 0o700),
	); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

// claimDir creates the directory, and refuses one with other contents, which a fleet could erase.
func claimDir(dir string) (string, error) {
	if dir == "" {
		return os.MkdirTemp("", "trainyard-fleet-")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(dir, lockFile)); err != nil && len(entries) > 0 {
		return "", fmt.Errorf("%s holds files that are not a fleet's: choose an empty or new directory", dir)
	}
	return filepath.Abs(dir)
}

func (w *workspace) path(elements ...string) string {
	return filepath.Join(w.dir, filepath.Join(elements...))
}

func (w *workspace) removeState() error {
	entries, err := os.ReadDir(w.path(stateDir))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, cluster := range entries {
		err = errors.Join(err, os.RemoveAll(w.path(cluster.Name()+kubeconfigSuffix)))
	}
	return errors.Join(err, os.RemoveAll(w.path(stateDir)))
}

func (w *workspace) linkProgram(target, name string) error {
	link := w.path(binDir, name)
	if err := os.RemoveAll(link); err != nil {
		return err
	}
	return os.Symlink(target, link)
}
