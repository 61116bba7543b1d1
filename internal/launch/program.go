package launch

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// programExtensions are left out of a plugin's name. Any other stays, as in "adapter-1.2".
var programExtensions = [...]string{".exe", ".bat", ".cmd", ".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb"}

// Name is what a plugin is called: its program's file name, without the extension.
func Name(program string) string {
	base := filepath.Base(program)
	if extension := filepath.Ext(base); slices.Contains(programExtensions[:], strings.ToLower(extension)) {
		return strings.TrimSuffix(base, extension)
	}
	return base
}

// Find returns the plugin's program at path: the file itself, or in a folder the
// program that has the folder's name.
func Find(path string) (program string, ok bool) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return path, err == nil && isProgram(info)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	for _, extension := range append([]string{""}, programExtensions[:]...) {
		program = filepath.Join(path, filepath.Base(path)+extension)
		if info, err := os.Stat(program); err == nil && isProgram(info) {
			return program, true
		}
	}
	return "", false
}

func isProgram(info fs.FileInfo) bool {
	if runtime.GOOS == "windows" {
		return info.Mode().IsRegular() && slices.Contains([]string{".exe", ".bat", ".cmd"}, strings.ToLower(filepath.Ext(info.Name())))
	}
	return info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
