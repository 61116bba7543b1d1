//go:build install && unix

package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAnotherModuleImportsHostAndSDK(t *testing.T) {
	t.Parallel()
	const module = "github.com/llmhost/llmhost"
	root, err := filepath.Abs(checkout)
	must(t, err)
	dir := folder(t)
	must(t, os.CopyFS(dir, os.DirFS("testdata/caller")))
	tool(t, dir, "go", "mod", "init", "example.com/caller")
	tool(t, dir, "go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	// With these sums, Go need not ask the checksum database.
	tool(t, dir, "cp", filepath.Join(root, "go.sum"), ".")

	// The Makefile's settings, so that the two share compiled packages.
	build := exec.CommandContext(t.Context(), "go", "build", "-mod=mod", "-trimpath", "-o", "bin/", ".", "./plugins/shout")
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	stdout(t, build)
	bin := filepath.Join(dir, "bin")
	tool(t, bin, "install", "-d", "-m", "755", "plugins")
	tool(t, bin, "install", "-m", "755", "shout", "plugins")

	if got := stdout(t, newUser(t, bin).command(t, "caller", "hello there")); got != "HELLO THERE, PLEASE\n" {
		t.Errorf("the program printed %q", got)
	}
}
