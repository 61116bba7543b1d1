package supervisor

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

func isProgram(info fs.FileInfo) bool {
	return slices.Contains([]string{".exe", ".bat", ".cmd"}, strings.ToLower(filepath.Ext(info.Name())))
}

func identity(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }
