//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/test/internal/proctree"
)

const configuration = "gateway: {maxCalls: 10000}\nproviders:\n  %s: {baseURL: %q, apiKeyEnv: BENCH_KEY, %s}\n"

func settingsOf(route string) string {
	api := map[string]llm.Wire{"chat": llm.WireChat, "responses": llm.WireResponses, "messages": llm.WireMessages, "gemini": llm.WireGemini}[route]
	if api == "" {
		return "plugin: llm-deepseek"
	}
	return "plugin: llm-pi-ai, api: " + string(api)
}

// stage is the provider, with the proxy and the gateway in front of it.
type stage struct {
	home                     string
	provider, proxy, gateway *server
}

// newStage returns a stage to close, even with an error.
func newStage(ctx context.Context, bin, route string) (s *stage, err error) {
	s = &stage{}
	if s.home, err = os.MkdirTemp("", "llmhost-bench"); err != nil {
		return s, err
	}
	if s.provider, err = s.start(ctx, "/proc/self/exe", "-role", "provider"); err != nil {
		return s, err
	}
	if s.proxy, err = s.start(ctx, "/proc/self/exe", "-role", s.provider.url); err != nil {
		return s, err
	}
	config := filepath.Join(s.home, "llmhost.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, configuration, route, s.provider.url+"/v1", settingsOf(route)), 0o600); err != nil {
		return s, err
	}
	s.gateway, err = s.start(ctx, filepath.Join(bin, "llmhost"), "serve", "--listen", "127.0.0.1:0", "--config", config)
	return s, err
}

func (s *stage) close() {
	for _, server := range []*server{s.gateway, s.proxy, s.provider} {
		if server != nil {
			server.client.CloseIdleConnections()
			_ = server.cmd.Process.Signal(syscall.SIGTERM)
			_ = server.cmd.Wait()
		}
	}
	_ = os.RemoveAll(s.home)
}

// server is a process that listens, with its children.
type server struct {
	cmd    *exec.Cmd
	url    string
	client *http.Client
}

func (s *stage) start(ctx context.Context, program string, args ...string) (*server, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"HOME=" + s.home, "BENCH_KEY=sk-bench-0123456789"}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); fmt.Fprintln(&said, lines.Text()) {
		if _, url, found := strings.Cut(lines.Text(), announcement); found {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return &server{cmd, url, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: idleConnections}}}, nil
		}
	}
	return nil, fmt.Errorf("%s did not start (%w):\n%s", program, cmd.Wait(), &said)
}

func (s *server) cpu() time.Duration { return proctree.Of(s.cmd.Process.Pid).CPU() }
func (s *server) pss() int64         { return proctree.Of(s.cmd.Process.Pid).PSS() }
