// Package testbuild compiles this module's programs for tests that go through real processes.
package testbuild

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"testing"
)

// Programs is a temporary folder of built programs. Make it once, in TestMain.
type Programs struct{ dir string }

// Build compiles main packages, given as paths below the module's root, such as "plugins/llm-retry".
func Build(packages ...string) (*Programs, error) {
	dir, err := os.MkdirTemp("", "llmhost-test")
	if err != nil {
		return nil, err
	}
	args := []string{"build", "-trimpath", "-ldflags=-s -w", "-o", dir + string(filepath.Separator)}
	for _, p := range packages {
		args = append(args, path.Join("github.com/llmhost/llmhost", p))
	}
	build := exec.Command("go", args...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // As make build does, whose cache this shares.
	if output, err := build.CombinedOutput(); err != nil {
		_ = os.RemoveAll(dir)
		return nil, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return &Programs{dir}, nil
}

// Remove deletes the programs.
func (p *Programs) Remove() { _ = os.RemoveAll(p.dir) }

// Path is where the program of this name is.
func (p *Programs) Path(name string) string { return filepath.Join(p.dir, Executable(name)) }

// Folder makes a plugins folder that holds the named programs, as links.
func (p *Programs) Folder(t testing.TB, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		if err := os.Symlink(p.Path(name), filepath.Join(dir, Executable(name))); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Executable is a program's file name on this system.
func Executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}
