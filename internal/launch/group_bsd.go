//go:build unix && !linux

package launch

import "syscall"

// ownGroup keeps the terminal's Ctrl-C from the plugin.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
