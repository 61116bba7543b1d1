//go:build chaos && linux

// Package limits_test tries each stated limit on the built programs, from both sides, with every
// process under a hard memory cap. It logs the figures of docs/reliability.md.
package limits_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/test/internal/proctree"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30

	chatPath      = "/v1/chat/completions"
	responsesPath = "/v1/responses"
	messagesPath  = "/v1/messages"
)

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	var err error
	if programs, err = testbuild.Build("host/cmd/llmhost", "plugins/llm-pi-ai", "internal/misfit"); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	defer programs.Remove()
	m.Run()
}

// capped is llmhost in a home of its own. It dies if it maps more than limit bytes of data, as does each of its plugins.
func capped(t *testing.T, limit int, config string, args ...string) *exec.Cmd {
	home := t.TempDir()
	file := filepath.Join(home, "llmhost.yaml")
	must(t, os.WriteFile(file, []byte(config), 0o600))
	cmd := exec.Command("prlimit", append([]string{fmt.Sprint("--data=", limit), programs.Path("llmhost")}, args...)...)
	// Each thread's stack counts against the cap, so their number must not depend on the machine.
	cmd.Env = []string{"HOME=" + home, "GOMAXPROCS=2", "LLMHOST_CONFIG=" + file, "LLMHOST_PLUGINS_DIR=" + programs.Folder(t, "llm-pi-ai", "misfit")}
	return cmd
}

// gateway is a running llmhost serve, with its provider. It has no recovery plugin, so no retry hides a crash.
type gateway struct {
	t        *testing.T
	url      string
	client   *http.Client
	provider *provider
}

// serve starts a gateway. When the test ends, it must still answer, with the processes that it began with.
func serve(t *testing.T, limit int, more string) *gateway {
	g := &gateway{t: t, provider: newProvider(), client: &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{}}}
	server := httptest.NewServer(g.provider)
	t.Cleanup(server.Close)
	cmd := capped(t, limit, more+"\n"+routes(server.URL), "serve", "--listen", "127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	var logged strings.Builder
	var logging sync.WaitGroup
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		logging.Wait()
		if err := cmd.Wait(); err != nil {
			t.Error("the gateway ended with", err)
		}
		if t.Failed() {
			t.Logf("the gateway logged:\n%.4000s", logged.String())
		}
	})
	for lines := bufio.NewScanner(stderr); g.url == ""; _, g.url, _ = strings.Cut(lines.Text(), "listens on ") {
		if !lines.Scan() {
			t.Fatal("the gateway did not start")
		}
	}
	logging.Go(func() { _, _ = io.Copy(&logged, stderr) })
	g.ask("chat").expect(t, http.StatusOK, answer)
	tree := proctree.Of(cmd.Process.Pid)
	t.Cleanup(func() {
		g.provider.release()
		g.ask("chat").expect(t, http.StatusOK, answer)
		var plugin int
		for _, pid := range tree[1:] {
			plugin = max(plugin, peak(t, pid))
		}
		t.Logf("cap %d MiB: host %d MiB, plugin %d MiB, %.1f s of CPU", limit/mib, peak(t, tree[0])/mib, plugin/mib, tree.CPU().Seconds())
		g.client.CloseIdleConnections()
	})
	return g
}

// peak is the most memory that a running process has had resident.
func peak(t *testing.T, pid int) (bytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(rest, &bytes); err != nil {
		t.Errorf("process %d has died", pid)
	}
	return bytes * kib
}

// reply is a response, read to its end. Without one, the body is the error.
type reply struct {
	status int
	header http.Header
	body   string
}

func (g *gateway) send(path string, body io.Reader, header http.Header) reply {
	request, err := http.NewRequest(http.MethodPost, g.url+path, body)
	if err != nil {
		return reply{body: err.Error()}
	}
	request.Header = header
	return read(g.client.Do(request))
}

func read(response *http.Response, err error) reply {
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	var text strings.Builder
	if _, err := io.Copy(&text, response.Body); err != nil {
		return reply{body: err.Error()}
	}
	return reply{response.StatusCode, response.Header, text.String()}
}

func (g *gateway) post(path, body string) reply {
	return g.send(path, strings.NewReader(body), http.Header{})
}

func (g *gateway) ask(route string) reply { return g.post(chatPath, question(route, "hi")) }

func question(route, text string) string {
	return `{"model":"` + route + `/m","messages":[{"role":"user","content":"` + text + `"}]}`
}

func (r reply) expect(t *testing.T, status int, text string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.body, text) {
		t.Errorf("got %d %.400s, want %d and %.100q", r.status, r.body, status, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
