//go:build unix

package supervisor

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

func identity(info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Dev, stat.Ino, info.Size(), info.ModTime().UnixNano(), changeTime(stat))
}

func othersCanWrite(info fs.FileInfo) bool {
	stat := info.Sys().(*syscall.Stat_t)
	foreign := stat.Uid != 0 && int(stat.Uid) != os.Geteuid()
	return foreign || info.Mode()&0o002 != 0 || info.Mode()&0o020 != 0 && !isPrivateGroup(int(stat.Gid))
}

// isPrivateGroup knows the group of one that many systems give each user, together with
// a umask that makes every new file writable by it.
func isPrivateGroup(gid int) bool {
	if gid == 0 || gid != os.Getegid() {
		return false
	}
	me, err := user.Current()
	if err != nil {
		return false
	}
	group, err := user.LookupGroupId(strconv.Itoa(gid))
	return err == nil && group.Name == me.Username
}
