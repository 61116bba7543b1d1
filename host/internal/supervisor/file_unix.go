//go:build unix

package supervisor

import (
	"fmt"
	"io/fs"
	"syscall"
)

func isProgram(info fs.FileInfo) bool { return info.Mode()&0o111 != 0 }

func identity(info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Dev, stat.Ino, info.Size(), info.ModTime().UnixNano(), changeTime(stat))
}
