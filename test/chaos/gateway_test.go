//go:build chaos && linux

package chaos_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
	"github.com/llmhost/llmhost/test/internal/proctree"
)

// The timeouts outlast the 8 s in which a frozen plugin is found, as the defaults do. Only the waits are short.
const routeSettings = `apiKeyEnv: CHAOS_KEY, streamIdleTimeoutMs: 10000, stallTimeoutMs: 10000, retryPolicy: {backoff: {initialDelayMs: 50}}`

// gateway is a running llmhost serve, with its provider.
type gateway struct {
	t               *testing.T
	url, pluginsDir string
	pid             int
	env             []string
	client          *http.Client
	provider        *httptest.Server

	mu    sync.Mutex
	calls []*call
}

// startGateway runs another llm-deepseek, if one is given.
func startGateway(t *testing.T, deepseek string) *gateway {
	g := &gateway{t: t, pluginsDir: t.TempDir(), client: &http.Client{Timeout: 3 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: concurrency}}}
	g.provider = httptest.NewServer(mock.New(g.reply))
	t.Cleanup(g.provider.Close)
	for _, plugin := range plugins() {
		g.install(plugin, programs.Path(plugin), "")
	}
	if deepseek != "" {
		g.install("llm-deepseek", deepseek, "")
	}
	config := "providers:\n"
	for _, r := range routes() {
		settings := routeSettings
		if r.api != "" {
			settings += ", api: " + r.api
		}
		config += fmt.Sprintf("  %s: {plugin: %s, baseURL: %q, %s}\n", r.name, r.plugin, g.provider.URL, settings)
	}
	home := t.TempDir()
	g.env = []string{"HOME=" + home, "CHAOS_KEY=sk-chaos-0123456789", "LLMHOST_PLUGINS_DIR=" + g.pluginsDir, "LLMHOST_CONFIG=" + write(t, home, "llmhost.yaml", config)}

	serve := g.command("serve", "--listen", "127.0.0.1:0")
	stderr, err := serve.StderrPipe()
	must(t, err)
	must(t, serve.Start())
	g.pid = serve.Process.Pid
	t.Cleanup(func() {
		_ = serve.Process.Signal(syscall.SIGTERM)
		if err := serve.Wait(); err != nil {
			t.Error("the gateway ended with", err)
		}
	})
	for lines := bufio.NewScanner(stderr); g.url == ""; _, g.url, _ = strings.Cut(lines.Text(), "listens on ") {
		if !lines.Scan() {
			t.Fatal("the gateway did not start")
		}
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return g
}

func (g *gateway) command(args ...string) *exec.Cmd {
	cmd := exec.Command(programs.Path("llmhost"), args...)
	cmd.Env = g.env
	return cmd
}

// resources are the host's goroutines, and the rest for the host and its plugins together.
type resources struct{ goroutines, descriptors, processes, megabytes int }

func (r resources) String() string {
	return fmt.Sprintf("%d goroutines, %d descriptors, %d processes, %d MB", r.goroutines, r.descriptors, r.processes, r.megabytes)
}

// within allows for each plugin's last good version, which is held until its successor answers, and
// for a heap that is not returned at once.
func (r resources) within(baseline resources) bool {
	return r.goroutines <= baseline.goroutines && r.descriptors <= baseline.descriptors+len(plugins()) &&
		r.processes <= baseline.processes && r.megabytes <= baseline.megabytes*11/10
}

// settle closes idle connections, and waits for the baseline if there is one. Spare processes take 30 s to go.
func (g *gateway) settle(baseline *resources) (now resources) {
	for deadline := time.Now().Add(3 * time.Minute); ; {
		g.client.CloseIdleConnections()
		g.provider.CloseClientConnections()
		time.Sleep(time.Second)
		tree := proctree.Of(g.pid)
		now = resources{descriptors: tree.Descriptors(), processes: len(tree), megabytes: int(tree.PSS() / 1e6)}
		if now.goroutines = g.metric("go_goroutines"); baseline == nil || now.within(*baseline) {
			return now
		}
		if time.Now().After(deadline) {
			g.t.Errorf("the gateway holds %v, and began with %v", now, *baseline)
			return now
		}
	}
}

func (g *gateway) metric(name string) (value int) {
	response, err := g.client.Get(g.url + "/metrics")
	must(g.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(g.t, err)
	_, rest, _ := strings.Cut(string(text), "\n"+name+" ")
	_, err = fmt.Sscan(rest, &value)
	must(g.t, err)
	return value
}

// checkJournal holds the record against what the clients and the provider saw.
func (g *gateway) checkJournal(calls []*call) {
	output, err := g.command("log", "--json", "--limit", "0").Output()
	must(g.t, err)
	records := make(map[string]journal.Call)
	for line := range strings.Lines(string(output)) {
		var record journal.Call
		must(g.t, json.Unmarshal([]byte(line), &record))
		records[record.ID] = record
	}
	for _, c := range calls {
		record, found := records[c.got.id]
		if !found || (record.Failure == nil) != c.got.finished || record.Last.Number < len(c.met()) || record.Last.Number > 1+c.route.maxRetries {
			g.t.Errorf("call %d ended as %+v after %v, but the journal has %+v", c.number, c.got, c.met(), record)
			return
		}
	}
}
