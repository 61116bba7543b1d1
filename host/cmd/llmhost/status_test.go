//go:build unix

package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/status"
	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const pageToken = "token-of-the-page"

// look gets a path, with headers as "Name: value". The body stands in stdout.
func (s *served) look(path string, headers ...string) (outcome, http.Header) {
	s.tb.Helper()
	request, err := http.NewRequestWithContext(s.tb.Context(), http.MethodGet, s.url+path, nil)
	must(s.tb, err)
	request.Close = true
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultClient.Do(request)
	must(s.tb, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.tb, err)
	return outcome{status: response.StatusCode, stdout: string(body)}, response.Header
}

func (s *served) shows(path string, status int, phrases ...string) string {
	s.tb.Helper()
	got, _ := s.look(path)
	got.expect(s.tb, status, phrases...)
	return got.stdout
}

// showsSoon asks until the answer has a phrase.
func (s *served) showsSoon(path, phrase string) {
	s.tb.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if got, _ := s.look(path); strings.Contains(got.stdout, phrase) {
			return
		} else if time.Now().After(deadline) {
			s.tb.Fatalf("%q is missing from:\n%s", phrase, got.stdout)
		}
	}
}

// serveForStatus starts a gateway that is stopped with the test.
func (u *user) serveForStatus() *served {
	s := u.serve("--drain", "0s")
	u.tb.Cleanup(func() { s.wait() })
	return s
}

func (u *user) requireToken() {
	u.configureWith("gateway: {tokenEnv: TOKEN}")
	u.env = append(u.env, "TOKEN="+pageToken)
}

func TestStatusSumsUpCallsAndFindsEach(t *testing.T) {
	t.Parallel()
	s := newUser(t, mock.Reply{Fault: mock.Unavailable}, mock.Reply{Text: "hi"}, mock.Reply{Fault: mock.Unauthorized, Message: "bad key " + key}).serveForStatus()
	s.shows("/status/traffic", 200, `"routes":[],"recent":[]`)
	equal(t, 200, s.status("p/m", ""))
	s.status("p/m", "")
	s.showsSoon("/status/traffic", `"recovered":1,"failed":1`)

	var recovered journal.Call
	for span, length := range map[string]time.Duration{"1h": time.Hour, "24h": 24 * time.Hour, "7d": 7 * 24 * time.Hour} {
		traffic := decode[status.Traffic](t, s.shows("/status/traffic?span="+span, 200, `"codes":{"AUTH":1,"SERVER":1}`))
		equal(t, length, traffic.Until.Sub(traffic.Since))
		plotted := 0
		for _, bar := range traffic.Routes[0].Series {
			plotted += bar.Recovered + bar.Failed
		}
		equal(t, 2, plotted)
		recovered = traffic.Recent[1]
	}
	for _, id := range []string{recovered.ID, "mock-1", "+mock-2+"} {
		s.shows("/status/call?id="+id, 200, `"id":"`+recovered.ID, `"type":"llm/retry"`, `"number":2,"route":"p"`)
	}
	s.shows("/status/call?id=nobody", 404, "no such call")
	s.shows("/status/call", 400, "id must be")
	s.shows("/status/traffic?span=1y", 400, "1h, 24h or 7d")
	s.shows("/status/assets/types.d.ts", 404, "no file")
}

func TestStatusListsRestingAccountsAndTargets(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.Quota}, mock.Reply{Fault: mock.Unauthorized}, mock.Reply{Text: "hi"})
	u.env = append(u.env, "SECOND_KEY=sk-second-0123456789")
	u.configure(fmt.Sprintf("providers:\n  p: {plugin: llm-deepseek, baseURL: %q, apiKeyEnv: [TEST_KEY, SECOND_KEY]}\naliases: {a: [p/m, p/n]}", u.provider.URL))
	s := u.serveForStatus()
	equal(t, 200, s.status("a", ""))
	s.shows(status.RunningPath, 200, `{"route":"p","model":"m","account":"TEST_KEY","until":`, `{"route":"p","model":"m","until":`)
}

func TestStatusShowsPluginsWithoutTheJournal(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Text: "hi"})
	must(t, os.Mkdir(filepath.Join(u.home, "state"), 0o700))
	u.write("state/journal.db", strings.Repeat("no database ", 100))
	s := u.serveForStatus()
	equal(t, 200, s.status("p/m", ""))
	s.shows("/status/traffic", 503, "the journal cannot be read")
	s.shows("/status/call?id=x", 503, "the journal cannot be read")
	s.showsSoon(status.RunningPath, `"lostRecords":1`)
	s.shows(status.RunningPath, 200, `"name":"llm-retry"`, `"name":"p"`)
}

func TestStatusStartsNoPlugin(t *testing.T) {
	t.Parallel()
	h, err := host.Open(host.Options{
		ConfigFile: newUser(t).write("empty.yaml", ""), PluginDirs: []string{programs.Folder(t, "llm-retry")}, StateDir: t.TempDir(),
		Getenv: func(string) string { return "" }, Lazy: true,
	})
	must(t, err)
	defer h.Close()
	plugin := status.Describe(h).Plugins[0]
	equal(t, host.PluginIdle, plugin.State)
	equal(t, "", plugin.Version)
}

func TestStatusDataNeedsTheToken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.requireToken()
	s := u.serveForStatus()
	s.shows("/", 401, "<title>llmhost status</title>")
	s.shows("/status/assets/app.js", 200)
	for path, want := range map[string]int{"/": 200, status.RunningPath: 200, "/status/traffic": 200, "/status/call?id=x": 404} {
		s.shows(path, 401)
		wrong, _ := s.look(path, "Authorization: Bearer wrong")
		wrong.expect(t, 401)
		got, header := s.look(path, "Authorization: Bearer "+pageToken)
		got.expect(t, want)
		equal(t, false, strings.Contains(got.stdout, pageToken))
		equal(t, true, strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'"))
	}
}

func TestStatusWithoutATokenRefusesOtherSites(t *testing.T) {
	t.Parallel()
	s := newUser(t).serveForStatus()
	for _, path := range []string{"/", "/status/assets/app.js", status.RunningPath, "/status/traffic", "/status/call?id=x"} {
		for _, header := range []string{"Host: other.example", "Origin: http://other.example"} {
			got, _ := s.look(path, header)
			got.expect(t, 403, "without a token")
		}
	}
}

func TestPluginsShowsAGatewaysDrainingStreams(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.Stall, Text: "half"})
	s := u.serveForStatus()
	s.stream("p/m", "")
	u.configure(fmt.Sprintf("providers:\n  p: {plugin: llm-deepseek, baseURL: %q, apiKeyEnv: TEST_KEY}", u.provider.URL+"/v2"))
	s.signal(syscall.SIGHUP)
	s.showsSoon(status.RunningPath, `"draining"`)

	u.run("plugins").expect(t, 0, "live state of the gateway at "+s.url, "GENERATION RESTARTS STREAMS", "draining 1 0 1 adapter -")
	plugins := decode[status.Running](t, u.run("plugins", "--json").stdout).Plugins
	equal(t, true, slices.ContainsFunc(plugins, func(p status.Plugin) bool { return p.State == host.PluginDraining && p.Streams == 1 }))
}

func TestPluginsAsksOnlyItsOwnGateway(t *testing.T) {
	t.Parallel()
	const fresh = "fresh start"
	u := newUser(t)
	u.requireToken()
	s := u.serve()
	u.run("plugins", "--json").expect(t, 0, `"gateway":"`+s.url)
	u.run("plugins", "--config", u.write("other.yaml", "gateway: {tokenEnv: TOKEN}")).expect(t, 0, fresh)
	u.run("plugins", "--plugins", programs.Folder(t, "llm-retry")).expect(t, 0, fresh)

	stranger := newUser(t)
	stranger.run("plugins", "--gateway", s.url).expect(t, 2, "token is missing or wrong")
	stranger.run("plugins", "--gateway", "nonsense").expect(t, 2, "takes a URL")
	notOne := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }))
	defer notOne.Close()
	stranger.run("plugins", "--gateway", notOne.URL).expect(t, 2, "not that of an llmhost gateway")
	stranger.requireToken()
	stranger.run("plugins", "--gateway", s.url+"/").expect(t, 0, "live state")

	u.env = append(u.env, "TOKEN=wrong")
	u.run("plugins").expect(t, 0, "A gateway is running, but", fresh)

	s.signal(syscall.SIGKILL)
	s.end()
	after := u.run("plugins")
	after.expect(t, 0, fresh)
	equal(t, "", after.stderr)
	left, err := os.ReadDir(filepath.Join(u.home, "state", "gateways"))
	must(t, err)
	equal(t, 0, len(left))
}
