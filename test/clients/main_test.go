//go:build clients

// Package clients_test drives real coding agents through the built gateway. Run it with `make test-clients`.
package clients_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const (
	token     = "gateway-token-0123456789"
	finalText = "The file is written, and this answer is whole."
)

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	interfaces, err := net.Interfaces()
	if err != nil {
		log.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			log.Fatalf("the agents could reach the network through %s; run `make test-clients`", i.Name)
		}
	}
	if programs, err = testbuild.Build("host/cmd/llmhost", "plugins/llm-pi-ai", "plugins/llm-retry"); err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		programs.Remove()
		os.Exit(status)
	}))
}

func wires() []llm.Wire {
	return []llm.Wire{llm.WireChat, llm.WireResponses, llm.WireMessages, llm.WireGemini}
}

// turn is one run of an agent, with a gateway, a provider and an empty home of its own.
type turn struct {
	t          *testing.T
	home, work string
	url        string
	provider   *mock.Server
	script     []mock.Reply
}

// newTurn scripts a provider to ask for one call and then answer. Each of the two is cut once.
// The calls in before come first, in a reply of their own. Any model name reaches the provider.
func newTurn(t *testing.T, wire llm.Wire, delivery string, call mock.ToolCall, before ...mock.ToolCall) *turn {
	call.ID = "call_1"
	ask := mock.Reply{Reasoning: "A tool will do.", Text: "I will write the file.", ToolCalls: []mock.ToolCall{call}}
	answer := mock.Reply{Text: finalText}
	script := []mock.Reply{ask.Spoil(mock.Cut), ask, answer.Spoil(mock.Reset), answer}
	if delivery == "live" { // Here only a cut before the first text can be hidden.
		script = []mock.Reply{{Fault: mock.HalfToolCall, ToolCalls: ask.ToolCalls}, ask, {Fault: mock.Cut}, answer}
	}
	if len(before) > 0 {
		script = slices.Insert(script, 0, mock.Reply{ToolCalls: before})
	}
	u := &turn{t: t, home: t.TempDir(), work: t.TempDir(), script: script, provider: mock.Start(mock.Sequence(script...))}
	t.Cleanup(u.provider.Close)
	u.serve(fmt.Sprintf(`providers:
  p: {plugin: llm-pi-ai, api: %s, baseURL: %q, retryPolicy: {backoff: {initialDelayMs: 1}}}
aliases: {"*": [p/mock]}
gateway: {delivery: %s, tokenEnv: LLMHOST_TOKEN}
`, wire, u.provider.URL, delivery))
	return u
}

func (u *turn) serve(config string) {
	dir := u.t.TempDir()
	cmd := exec.CommandContext(u.t.Context(), programs.Path("llmhost"), "serve", "--listen", "127.0.0.1:0",
		"--config", u.write(dir, "llmhost.yaml", config), "--plugins", programs.Folder(u.t, "llm-pi-ai", "llm-retry"))
	cmd.Env = []string{"HOME=" + dir, "LLMHOST_TOKEN=" + token}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	pipe, err := cmd.StderrPipe()
	u.must(err)
	u.must(cmd.Start())
	stderr := bufio.NewReader(pipe)
	u.t.Cleanup(func() {
		rest, _ := io.ReadAll(stderr)
		u.t.Logf("llmhost: %s", rest)
		_ = cmd.Wait() // It reports the cancellation.
	})
	for u.url == "" {
		line, err := stderr.ReadString('\n')
		u.t.Log(line)
		u.must(err)
		_, u.url, _ = strings.Cut(strings.TrimSpace(line), "listens on ")
	}
}

func (u *turn) write(dir, name, content string) string {
	path := filepath.Join(dir, name)
	u.must(os.MkdirAll(filepath.Dir(path), 0o700))
	u.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// run runs an agent to its end, and checks that the turn was whole and that its tool wrote ran.txt once.
func (u *turn) run(agent string, args ...string) {
	path, err := filepath.Abs(filepath.Join("node_modules", ".bin", agent))
	u.must(err)
	ctx, cancel := context.WithTimeout(u.t.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, path, append(args, "Write the file.")...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = u.work, &stderr, time.Second
	cmd.Env = []string{"HOME=" + u.home, "PATH=" + os.Getenv("PATH"), "LLMHOST_TOKEN=" + token}
	stdout, err := cmd.Output()
	u.t.Logf("%s: %s%s", agent, &stderr, stdout)
	u.must(err)

	if !strings.Contains(string(stdout), finalText) || strings.Count(string(stdout), "The file is") != 1 {
		u.t.Errorf("want the final text once, and nothing of a cut attempt")
	}
	if ran, err := os.ReadFile(filepath.Join(u.work, "ran.txt")); string(ran) != "ran\n" {
		u.t.Errorf("the tool wrote %q, %v; want one line", ran, err)
	}
	requests := u.provider.Requests()
	if len(requests) != len(u.script) {
		u.t.Fatalf("the provider got %d requests, want %d", len(requests), len(u.script))
	}
	last := requests[len(requests)-1]
	if n := strings.Count(string(last.Body), "I will write"); n != 1 {
		u.t.Errorf("the history has the tool's turn %d times", n)
	}
	if strings.Contains(fmt.Sprint(last.Header)+string(last.Body), token) {
		u.t.Error("the gateway's token went to the provider")
	}
}

func (u *turn) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}
