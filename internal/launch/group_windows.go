package launch

import (
	"os"
	"syscall"
)

// ownGroup keeps the console's Ctrl-C from the plugin.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killGroup ends the plugin alone. Its descendants must watch the standard input that they inherit.
func killGroup(leader *os.Process) { _ = leader.Kill() }
