package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// userDir says where each system keeps one kind of a user's files.
type userDir struct {
	xdgEnv     string
	underHome  string
	windowsEnv string
}

func configHome(getenv func(string) string) string {
	return userDir{"XDG_CONFIG_HOME", ".config", "APPDATA"}.find(runtime.GOOS, getenv)
}

func dataHome(getenv func(string) string) string {
	return userDir{"XDG_DATA_HOME", ".local/share", "LOCALAPPDATA"}.find(runtime.GOOS, getenv)
}

func stateHome(getenv func(string) string) string {
	return userDir{"XDG_STATE_HOME", ".local/state", "LOCALAPPDATA"}.find(runtime.GOOS, getenv)
}

// find returns llmhost's folder in d, or "" if the environment does not say. It
// ignores a relative path, which would let the working directory supply files.
func (d userDir) find(goos string, getenv func(string) string) string {
	var base string
	switch {
	case goos == "windows":
		base = getenv(d.windowsEnv)
	case goos != "darwin" && filepath.IsAbs(getenv(d.xdgEnv)):
		base = getenv(d.xdgEnv)
	case getenv("HOME") == "":
		return ""
	case goos == "darwin":
		base = filepath.Join(getenv("HOME"), "Library", "Application Support")
	default:
		base = filepath.Join(getenv("HOME"), d.underHome)
	}
	if !filepath.IsAbs(base) {
		return ""
	}
	return filepath.Join(base, "llmhost")
}

// StateDir returns the absolute path of the folder for logins, sessions and
// caches. It does not create it.
func StateDir(getenv func(string) string) (string, error) {
	if dir := getenv("LLMHOST_STATE_DIR"); dir != "" {
		return filepath.Abs(expandHome(dir, getenv))
	}
	if dir := stateHome(getenv); dir != "" {
		return dir, nil
	}
	return "", errors.New("there is no home directory to keep state in; set LLMHOST_STATE_DIR")
}

// PluginDirs returns the folders to search, as absolute paths in order of
// precedence. If explicit, the user named them; otherwise they need not exist.
func (c *Config) PluginDirs(flag []string, getenv func(string) string) (dirs []string, explicit bool) {
	for _, named := range [][]string{flag, filepath.SplitList(getenv("LLMHOST_PLUGINS_DIR")), {c.PluginsDir}} {
		if dirs := absoluteSet(named, getenv); len(dirs) > 0 {
			return dirs, true
		}
	}
	if data := dataHome(getenv); data != "" {
		dirs = append(dirs, filepath.Join(data, "plugins"))
	}
	if bin, err := programDir(); err == nil {
		dirs = append(dirs, filepath.Join(bin, "plugins"), filepath.Join(bin, "..", "libexec", "llmhost"))
	}
	return absoluteSet(dirs, getenv), false
}

func programDir() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err = filepath.EvalSymlinks(program)
	return filepath.Dir(program), err
}

// absoluteSet drops repeats, and empty entries, which must not mean the working directory.
func absoluteSet(paths []string, getenv func(string) string) []string {
	var set []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		// Without a working directory the path stays as it is, and opening it says why.
		if abs, err := filepath.Abs(expandHome(path, getenv)); err == nil {
			path = abs
		}
		if !slices.Contains(set, path) {
			set = append(set, path)
		}
	}
	return set
}

func startsAtHome(path string) bool {
	return path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")
}

// expandHome replaces a leading ~, if the home directory is known.
func expandHome(path string, getenv func(string) string) string {
	home := getenv("HOME")
	if runtime.GOOS == "windows" {
		home = getenv("USERPROFILE")
	}
	if home == "" || !startsAtHome(path) {
		return path
	}
	return filepath.Join(home, path[1:])
}
