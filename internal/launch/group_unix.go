//go:build unix

package launch

import (
	"os"
	"syscall"
)

// killGroup also ends what a wrapper script started.
func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL)
	_ = leader.Kill() // It may have left its group.
}
