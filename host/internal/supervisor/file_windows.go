package supervisor

import (
	"fmt"
	"io/fs"
)

func identity(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }

// othersCanWrite does not read access control lists.
func othersCanWrite(fs.FileInfo) bool { return false }
