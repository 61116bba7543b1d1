// Package gateway_test drives the gateway, the real plugins and the mock provider together.
package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/gateway"
	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	var err error
	if programs, err = testbuild.Build("plugins/llm-pi-ai", "plugins/llm-retry"); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		programs.Remove()
		os.Exit(code)
	}))
}

// wires names the routes of every site. The mock signs reasoning with [mock.Signature] and that name.
var wires = map[string]llm.Wire{"chat": llm.WireChat, "responses": llm.WireResponses, "messages": llm.WireMessages, "gemini": llm.WireGemini}

const providerKey = "sk-provider-0123456789"

// site is a gateway with one route for each wire, all served by one scripted provider.
type site struct {
	t *testing.T
	// URL has no /v1, and Client leaves no connection behind.
	URL      string
	Client   *http.Client
	Provider *mock.Server
	Host     *host.Host
}

// serve starts a site with the default retry count and no noticeable delays.
func serve(t *testing.T, script mock.Script) *site {
	t.Helper()
	return serveWith(t, script, "", gateway.Options{})
}

// serveWith takes more top-level YAML for the configuration.
func serveWith(t *testing.T, script mock.Script, more string, options gateway.Options) *site {
	t.Helper()
	provider := mock.Start(script)
	t.Cleanup(provider.Close)
	config, dir := more+"\nproviders:\n", t.TempDir()
	for route, wire := range wires {
		config += fmt.Sprintf("  %s: {plugin: llm-pi-ai, api: %s, baseURL: %q, apiKeyEnv: KEY, retryPolicy: {backoff: {initialDelayMs: 1}}}\n", route, wire, provider.URL)
	}
	check(t, os.WriteFile(filepath.Join(dir, "llmhost.yaml"), []byte(config), 0o600))
	h, err := host.Open(host.Options{
		ConfigFile: filepath.Join(dir, "llmhost.yaml"), PluginDirs: []string{programs.Folder(t, "llm-pi-ai", "llm-retry")}, StateDir: dir,
		Getenv: func(name string) string { return map[string]string{"KEY": providerKey}[name] },
	})
	check(t, err)
	handler, err := gateway.New(h, options)
	check(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		check(t, h.Close())
		server.Close()
	})
	return &site{t, server.URL, server.Client(), provider, h}
}

// LastBody is the body of the provider's latest request.
func (s *site) LastBody() string {
	requests := s.Provider.Requests()
	return string(requests[len(requests)-1].Body)
}

// reply is a response, read to its end.
type reply struct {
	Status int
	Header http.Header
	Body   string
}

// request takes headers as "Name: value".
func (s *site) request(method, path string, body io.Reader, headers ...string) *http.Request {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, body)
	check(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	return request
}

func (s *site) do(request *http.Request) reply {
	s.t.Helper()
	response, err := s.Client.Do(request)
	check(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(s.t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

// Post sends a body as it is, with headers as "Name: value".
func (s *site) Post(path, body string, headers ...string) reply {
	s.t.Helper()
	return s.do(s.request(http.MethodPost, path, strings.NewReader(body), headers...))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
