package fleet

import (
	"os/exec"
	"runtime"
)

// spawn starts cmd, and returns a channel that is closed when it has exited.
func spawn(cmd *exec.Cmd) (chan struct{}, error) {
	cmd.SysProcAttr = childAttributes()
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, not its process, so
		// this goroutine keeps the thread for the child's whole life.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		}
	}()
	return exited, <-started
}
