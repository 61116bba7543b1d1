//go:build install && unix

// Package install_test gets llmhost in each of the ways that docs/install.md gives, and runs it.
package install_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const checkout = "../.."

func TestMain(m *testing.M) {
	syscall.Umask(0o002) // As on many desktops. It must not make plugins writable by a group.
	// The variables given to an outer make are not meant for the ones that the tests start.
	for _, name := range []string{"MAKEFLAGS", "DESTDIR"} {
		_ = os.Unsetenv(name)
	}
	m.Run()
}

func shipped() []string { return []string{"codebuddy", "llm-deepseek", "llm-pi-ai", "llm-retry"} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stdout(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// tool runs a program such as make, with the developer's environment and caches.
func tool(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	return stdout(t, cmd)
}

// folder is a new one whose name needs quoting, with links resolved as the host resolves them.
func folder(t *testing.T) string {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	dir := filepath.Join(base, "my  own files")
	must(t, os.Mkdir(dir, 0o755))
	return dir
}

// user has a new home, no keys, and one folder on PATH.
type user struct{ home, path string }

func newUser(t *testing.T, path string) user {
	t.Helper()
	u := user{folder(t), path}
	u.configure(t, "")
	return u
}

// configure keeps the gateway off its usual port, where the developer's own may be.
func (u user) configure(t *testing.T, config string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(u.home, "llmhost.yaml"), []byte("gateway: {listen: '127.0.0.1:0'}\n"+config), 0o600))
}

// command finds the program as the user's shell would.
func (u user) command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "/bin/sh", append([]string{"-c", `exec "$@"`, "sh"}, args...)...)
	cmd.Dir = u.home
	cmd.Env = []string{"HOME=" + u.home, "PATH=" + u.path, "LLMHOST_CONFIG=" + filepath.Join(u.home, "llmhost.yaml")}
	return cmd
}

// expectWorking checks that llmhost, given no flag, runs the shipped plugins from pluginsDir.
func (u user) expectWorking(t *testing.T, version, pluginsDir string) {
	t.Helper()
	if got := stdout(t, u.command(t, "llmhost", "--version")); !strings.Contains(got, " "+version+" ") {
		t.Errorf("--version printed %q, want %s", got, version)
	}
	type plugin struct{ Name, Version, Path, Problem string }
	var got, want struct{ Plugins []plugin }
	for _, name := range shipped() {
		want.Plugins = append(want.Plugins, plugin{Name: name, Version: version, Path: filepath.Join(pluginsDir, name)})
	}
	must(t, json.Unmarshal([]byte(stdout(t, u.command(t, "llmhost", "plugins", "--json"))), &got))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := stdout(t, u.command(t, "llmhost", "demo")); !strings.Contains(got, "scenes went as told") {
		t.Errorf("the demo printed:\n%s", got)
	}
}
