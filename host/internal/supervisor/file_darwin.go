package supervisor

import "syscall"

// changeTime moves even when a copy keeps the size and the modification time.
func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }
