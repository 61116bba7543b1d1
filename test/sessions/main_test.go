// Package sessions_test holds conversations through real plugin processes and the mock provider.
package sessions_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/internal/teststore"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	if dir := os.Getenv(writerVariable); dir != "" {
		fmt.Fprintln(os.Stderr, write(dir))
		os.Exit(1)
	}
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

// smallWindow is the context window of narrow/small, in tokens.
const smallWindow = 2000

// fixture is a provider, a store and a host on both.
type fixture struct {
	*host.Host
	t          testing.TB
	dir        string
	postgres   string // a URL, or "" for SQLite
	provider   *mock.Server
	middleware []host.Middleware
}

// start writes the suite's only configuration. It has a route for each wire with two
// retries, a route "always" that never gives up, a route "narrow" and an alias "either".
func start(t testing.TB, script mock.Script, middleware ...host.Middleware) *fixture {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel() // Fixtures share nothing.
	}
	f := &fixture{t: t, dir: t.TempDir(), postgres: teststore.URL(t), provider: mock.Start(script), middleware: middleware}
	t.Cleanup(f.provider.Close)
	config := fmt.Sprintf("pluginsDir: %q\n", programs.Folder(t, "llm-pi-ai", "llm-retry")) +
		"defaultModel: chat/mock\naliases: {either: [chat/first, messages/second]}\njournal:\n  retentionDays: 36500\n"
	if f.postgres != "" {
		config += fmt.Sprintf("  url: %q\n", f.postgres)
	}
	config += "providers:\n"
	route := func(name string, wire llm.Wire, policy string) {
		config += fmt.Sprintf("  %s: {plugin: llm-pi-ai, api: %s, baseURL: %q, retryPolicy: {%s, backoff: {initialDelayMs: 1, maxDelayMs: 2}}}\n",
			name, wire, f.provider.URL, policy)
	}
	for name, wire := range map[string]llm.Wire{"chat": llm.WireChat, "responses": llm.WireResponses, "messages": llm.WireMessages, "gemini": llm.WireGemini} {
		route(name, wire, "maxRetries: 2")
	}
	route("always", llm.WireChat, "mode: always")
	config += fmt.Sprintf("  narrow: {plugin: llm-pi-ai, api: %s, baseURL: %q, models: [{id: small, contextWindow: %d}]}\n", llm.WireChat, f.provider.URL, smallWindow)
	must(t, os.WriteFile(filepath.Join(f.dir, "llmhost.yaml"), []byte(config), 0o600))
	f.reopen()
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

// openHost opens every host of the suite, in any process, on a folder that start has prepared.
func openHost(dir string, middleware ...host.Middleware) (*host.Host, error) {
	return host.Open(host.Options{
		ConfigFile: filepath.Join(dir, "llmhost.yaml"), StateDir: dir, Lazy: true, Journal: true, Middleware: middleware,
		Getenv: func(string) string { return "" },
	})
}

func (f *fixture) reopen() {
	f.t.Helper()
	if f.Host != nil {
		must(f.t, f.Close())
	}
	h, err := openHost(f.dir, f.middleware...)
	must(f.t, err)
	f.Host = h
}

func (f *fixture) sqliteFile() string { return filepath.Join(f.dir, "journal.db") }

// exec changes the store behind the host's back.
func (f *fixture) exec(statement string) {
	f.t.Helper()
	if f.postgres != "" {
		teststore.Exec(f.t, f.postgres, statement)
		return
	}
	db, err := sql.Open("sqlite", f.sqliteFile()+"?_pragma=busy_timeout(10000)")
	must(f.t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	must(f.t, err)
}

// talk is an open conversation.
type talk struct {
	*host.Session
	*fixture
	name    string
	options host.TurnOptions
}

func (f *fixture) talk(name string, tools ...host.Tool) *talk {
	f.t.Helper()
	session, err := f.OpenSession(f.t.Context(), name)
	must(f.t, err)
	f.t.Cleanup(session.Close)
	return &talk{session, f, name, host.TurnOptions{Tools: tools}}
}

func (c *talk) send(model string, messages ...llm.Message) (host.Result, error) {
	return c.Send(c.t.Context(), &llm.Request{Model: model, Messages: messages}, c.options)
}

// say takes turns that must succeed, and returns the last one's result.
func (c *talk) say(prompts ...string) (result host.Result) {
	c.t.Helper()
	for _, prompt := range prompts {
		var err error
		result, err = c.send("", llm.User(prompt))
		must(c.t, err)
	}
	return result
}

// lines is the history, a line for each message.
func (c *talk) lines() (lines []string) {
	messages, _ := c.History()
	for _, m := range messages {
		lines = append(lines, line(m))
	}
	return lines
}

func line(m llm.Message) string {
	text := string(m.Role) + ": " + m.Text()
	for _, b := range m.Blocks {
		switch {
		case b.ToolCall != nil:
			text += fmt.Sprintf("[%s %s]", b.ToolCall.Name, b.ToolCall.Arguments)
		case b.ToolResult != nil && b.ToolResult.IsError:
			text += "[error " + b.ToolResult.Text() + "]"
		case b.ToolResult != nil:
			text += "[result " + b.ToolResult.Text() + "]"
		}
	}
	return text
}

// entries returns those of one type, and checks that the log has no gap.
func (f *fixture) entries(name string, kind conversation.EntryType) (entries []conversation.Entry) {
	f.t.Helper()
	seq := 0
	must(f.t, f.Conversations().Read(f.t.Context(), name, func(e conversation.Entry) error {
		if seq++; e.Seq != seq {
			return fmt.Errorf("entry %d has the number %d", seq, e.Seq)
		}
		if e.Type == kind {
			entries = append(entries, e)
		}
		return nil
	}))
	return entries
}

func (f *fixture) lastBody() string {
	requests := f.provider.Requests()
	return string(requests[len(requests)-1].Body)
}

// tool is named "look", and counts its runs.
func tool(runs *int, result string) host.Tool {
	return toolFunc(func() (string, error) { *runs++; return result, nil })
}

func toolFunc(run func() (string, error)) host.Tool {
	return host.NewTool("look", "Looks.", `{"type":"object"}`, func(context.Context, struct{}) (string, error) { return run() })
}

func text(text string) mock.Reply { return mock.Reply{Text: text} }

func fault(fault mock.Fault) mock.Reply { return mock.Reply{Fault: fault} }

func calls(ids ...string) (reply mock.Reply) {
	for _, id := range ids {
		reply.ToolCalls = append(reply.ToolCalls, mock.ToolCall{ID: id, Name: "look", Arguments: `{"at":"sky"}`})
	}
	return reply
}

func wantCode(t testing.TB, err error, code llm.Code) {
	t.Helper()
	if failure, _ := errors.AsType[*llm.Failure](err); failure == nil || failure.Code() != code {
		t.Fatalf("got %v, want a failure with the code %s", err, code)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func contains(t testing.TB, text, part string, want bool) {
	t.Helper()
	if strings.Contains(text, part) != want {
		t.Errorf("holds %.80q: want %v, in %.2000s", part, want, text)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
