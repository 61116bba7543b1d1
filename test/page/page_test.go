//go:build page

// Package page_test serves real gateways, and has browser.mjs use their status pages in Chromium.
package page_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/gateway"
	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const (
	token = "token-of-the-page"
	// markup would show as elements, and change the title, if the page took it for HTML.
	markup = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script><b>bold</b>`
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestPageInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	check(t, err)
	programs, err := testbuild.Build("plugins/llm-deepseek", "plugins/llm-retry")
	check(t, err)
	t.Cleanup(programs.Remove)
	plugins := programs.Folder(t, "llm-deepseek", "llm-retry")
	damaged := t.TempDir()
	check(t, os.WriteFile(filepath.Join(damaged, "journal.db"), []byte(strings.Repeat("no database ", 100)), 0o600))

	cmd := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", "browser.mjs")
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "CHROMIUM="+chromium, "TOKEN="+token, "MARKUP="+markup,
		"EMPTY_URL="+serve(t, plugins, t.TempDir(), ""), "BUSY_URL="+serve(t, plugins, t.TempDir(), ""),
		"LOCKED_URL="+serve(t, plugins, t.TempDir(), token), "DAMAGED_URL="+serve(t, plugins, damaged, ""))
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	check(t, err)
}

// serve starts a gateway with the route p, under a path prefix as a proxy might put it.
// The model "flaky" fails every other request, and one that starts with "refused" every one.
func serve(t *testing.T, plugins, stateDir, token string) (url string) {
	var flaky atomic.Int64
	provider := mock.Start(func(r mock.Request) mock.Reply {
		switch {
		case r.Model == "flaky" && flaky.Add(1)%2 == 1:
			return mock.Reply{Fault: mock.Unavailable}
		case strings.HasPrefix(r.Model, "refused"):
			return mock.Reply{Fault: mock.BadRequest, Message: markup + strings.Repeat("W", 300)}
		default:
			return mock.Reply{Text: "hello"}
		}
	})
	t.Cleanup(provider.Close)
	config := filepath.Join(stateDir, "llmhost.yaml")
	check(t, os.WriteFile(config, fmt.Appendf(nil,
		"providers:\n  p: {plugin: llm-deepseek, baseURL: %q, apiKeyEnv: KEY, retryPolicy: {backoff: {initialDelayMs: 20}}}", provider.URL), 0o600))
	h, err := host.Open(host.Options{
		ConfigFile: config, PluginDirs: []string{plugins}, StateDir: stateDir, Journal: true,
		Getenv: func(name string) string { return map[string]string{"KEY": "sk-provider-0123456789"}[name] },
	})
	check(t, err)
	t.Cleanup(func() { _ = h.Close() })
	handler, err := gateway.New(h, gateway.Options{Token: token})
	check(t, err)
	server := httptest.NewServer(http.StripPrefix("/llm", handler))
	t.Cleanup(server.Close)
	return server.URL + "/llm/"
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
