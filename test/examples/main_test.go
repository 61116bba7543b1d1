// Package examples_test runs the example plugins and the projects that `plugins new` writes.
// The build tag `examples` adds those in Python and Node.js.
package examples_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const key = "sk-made-up-for-a-test"

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	var err error
	if programs, err = testbuild.Build("host/cmd/llmhost", "plugins/llm-retry", "examples/go-chat", "examples/patient"); err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		programs.Remove()
		os.Exit(status)
	}))
}

// run fails the test unless the command succeeds. Go may fetch nothing.
func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

// scaffold returns a new project named acme, whose parent serves as a plugins folder.
func scaffold(t *testing.T, language string) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, programs.Path("llmhost"), "plugins", "new", "acme", "--lang", language)
	return filepath.Join(dir, "acme")
}

// open returns a host whose route leads to a provider with these replies.
func open(t *testing.T, route, retryPolicy string, pluginDirs []string, replies ...mock.Reply) (*host.Host, *mock.Server) {
	t.Helper()
	provider := mock.Start(mock.Sequence(replies...))
	t.Cleanup(provider.Close)
	config := filepath.Join(t.TempDir(), "llmhost.yaml")
	text := fmt.Sprintf("providers: {%s: {baseURL: %q, apiKeyEnv: KEY, retryPolicy: %s}}", route, provider.URL, retryPolicy)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	h, err := host.Open(host.Options{
		ConfigFile: config, PluginDirs: pluginDirs, StateDir: t.TempDir(),
		Getenv: func(name string) string { return map[string]string{"KEY": key}[name] },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return h, provider
}
