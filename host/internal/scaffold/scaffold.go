// Package scaffold writes a new plugin's project, by renaming one of the example adapters.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// Project is a plugin that is yet to be written.
type Project struct {
	name     string
	language language
}

// New checks a plugin's name and language.
func New(name, lang string) (*Project, error) {
	if !plainName.MatchString(name) {
		return nil, fmt.Errorf("%q is not a plain name: use a letter, then up to 63 letters, digits, - or _", name)
	}
	for _, l := range languages() {
		if l.name == lang {
			return &Project{name, l}, nil
		}
	}
	return nil, fmt.Errorf("unknown language %q: use one of %s", lang, strings.Join(Languages(), ", "))
}

// Build is the command that makes the written project ready to run.
func (p *Project) Build() string { return p.rename(p.language.build) }

// Executable is the plugin's file within the project, once it is built.
func (p *Project) Executable() string { return p.name + p.language.extension }

// Write puts the project in dir, which must be empty or absent.
func (p *Project) Write(dir string) error {
	switch entries, err := os.ReadDir(dir); {
	case len(entries) > 0:
		return fmt.Errorf("%s exists and is not empty", dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	files, err := p.files()
	if err != nil {
		return err
	}
	for name, text := range files {
		mode := fs.FileMode(0o644)
		if name == p.Executable() {
			mode = 0o755
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // Source code is no secret.
			return err
		}
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			return err
		}
	}
	return nil
}

// rename puts the project's name, and its key variable, in place of the example's.
func (p *Project) rename(text string) string {
	example := p.language.example()
	return strings.NewReplacer(example, p.name, keyVariable(example), keyVariable(p.name)).Replace(text)
}

func keyVariable(name string) string {
	return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_API_KEY"
}
