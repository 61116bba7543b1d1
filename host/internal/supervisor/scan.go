package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// file is a program in a plugin folder.
type file struct {
	// name is the file's name without its extension. Configuration knows the plugin by it.
	name string
	path string
	// identity changes whenever the content may have.
	identity string
}

// scan lists the programs in dirs, by name. A folder that is not there has none.
func scan(dirs []string) ([]file, error) {
	var files []file
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the plugins folder: %w", err)
		}
		for _, entry := range entries {
			f, ok := inspect(filepath.Join(dir, entry.Name()))
			if ok && !slices.ContainsFunc(files, func(other file) bool { return other.name == f.name }) {
				files = append(files, f)
			}
		}
	}
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.name, b.name) })
	return files, nil
}

func inspect(path string) (file, bool) {
	base := filepath.Base(path)
	info, err := os.Stat(path)
	if err != nil || strings.HasPrefix(base, ".") || !info.Mode().IsRegular() || !isProgram(info) {
		return file{}, false
	}
	return file{name: pluginName(base), path: path, identity: identity(info)}, true
}

// pluginName drops only the extensions of programs, so that "adapter-1.2" keeps its version.
func pluginName(base string) string {
	switch extension := filepath.Ext(base); strings.ToLower(extension) {
	case ".exe", ".bat", ".cmd", ".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb":
		return strings.TrimSuffix(base, extension)
	}
	return base
}
