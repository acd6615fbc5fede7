//go:build !linux

package fleet

import "syscall"

// childAttributes leaves children in this process's group: without a parent-death signal, that
// is what makes Ctrl-C reach them.
func childAttributes() *syscall.SysProcAttr { return nil }
