package launch

import "syscall"

// ownGroup keeps the terminal's Ctrl-C from the plugin. The signal on the host's
// death also ends a program that does not watch its standard input.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
