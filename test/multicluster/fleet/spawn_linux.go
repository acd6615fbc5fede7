package fleet

import "syscall"

// childAttributes makes a child die with this process, and keeps a terminal's Ctrl-C from
// reaching it first, which would look like a crash.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
