package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/internal/launch"
)

// file is a plugin as it was last seen in a folder. Any change makes it unequal.
type file struct {
	name string
	// entry is what stands in the plugins folder: path itself, or the folder that holds it.
	entry string
	path  string
	// home is where the program really is, after links.
	home string
	// identity changes whenever the content may have.
	identity string
	// unsafe says how other users could change the plugin, if they can.
	unsafe string
	// attach is the handshake of a process under a debugger, which stands in for any file.
	attach string
}

// scan lists the plugins in dirs, by name. A folder that is not there has none.
func scan(dirs []string, attach string) ([]file, error) {
	var files []file
	if attach != "" {
		name, handshake, _ := strings.Cut(attach, "=")
		if name == "" || handshake == "" {
			return nil, errors.New("LLMHOST_ATTACH must be NAME=HANDSHAKE")
		}
		files = append(files, file{name: name, attach: handshake})
	}
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the plugins folder: %w", err)
		}
		for _, entry := range entries {
			if isLeftOver(entry.Name()) {
				continue
			}
			f, ok := inspect(filepath.Join(dir, entry.Name()))
			if ok && !slices.ContainsFunc(files, func(other file) bool { return other.name == f.name }) {
				files = append(files, f)
			}
		}
	}
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.name, b.name) })
	return files, nil
}

// isLeftOver knows the names that editors, downloads and careful upgraders give to copies.
func isLeftOver(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{".tmp", ".part", ".new", ".old", ".bak", ".orig", ".swp"}, filepath.Ext(name))
}

func inspect(entry string) (file, bool) {
	path, ok := launch.Find(entry)
	if !ok {
		return file{}, false
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return file{}, false
	}
	f := file{name: launch.Name(path), entry: entry, path: path, home: filepath.Dir(target), identity: identify(target)}
	for _, place := range slices.Compact([]string{filepath.Dir(entry), filepath.Dir(path), f.home, target}) {
		if info, err := os.Stat(place); err == nil && othersCanWrite(info) {
			f.unsafe = writableByOthers(place)
		}
	}
	return f, f.identity != ""
}

func writableByOthers(path string) string {
	return "other users can write to " + path + "; it must belong to you or root, and needs chmod go-w"
}

// identify returns "" for what is not a regular file.
func identify(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return identity(info)
}
