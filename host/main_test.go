package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	var err error
	if programs, err = testbuild.Build("internal/misfit", "plugins/llm-retry", "plugins/llm-deepseek"); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		programs.Remove()
		os.Exit(code)
	}))
}

const (
	secret = "sk-test-0123456789"
	quick  = "retryPolicy: {backoff: {initialDelayMs: 1, maxDelayMs: 2000}}"
)

// fixture is a host in folders of its own, which sees no variable of the real environment.
type fixture struct {
	*host.Host
	t       *testing.T
	dir     string
	options host.Options
	env     map[string]string
	logged  lockedBuffer
}

// setUp links the named programs into a new plugins folder. Call open when all is in place.
func setUp(t *testing.T, config string, plugins ...string) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: programs.Folder(t, plugins...), env: map[string]string{"KEY": secret}}
	f.options = host.Options{
		ConfigFile: filepath.Join(t.TempDir(), "llmhost.yaml"), PluginDirs: []string{f.dir}, StateDir: t.TempDir(), Lazy: true,
		Getenv: func(name string) string { return f.env[name] },
		Logger: hclog.New(&hclog.LoggerOptions{Output: &f.logged, Level: hclog.Debug}),
	}
	f.configure(config)
	return f
}

func (f *fixture) configure(config string) {
	f.t.Helper()
	must(f.t, os.WriteFile(f.options.ConfigFile, []byte(config), 0o600))
}

// misfit writes the misbehaving plugin, with options as its package describes them.
func (f *fixture) misfit(name, options string) *fixture {
	f.t.Helper()
	return f.place(name, misfitBinary(f.t, options), 0o700)
}

// place brings a file in by a rename, so a watching host sees no state in between.
func (f *fixture) place(name string, content []byte, mode os.FileMode) *fixture {
	f.t.Helper()
	staged := filepath.Join(f.t.TempDir(), name)
	must(f.t, os.WriteFile(staged, content, 0o600))
	must(f.t, os.Chmod(staged, mode))
	must(f.t, os.Rename(staged, filepath.Join(f.dir, testbuild.Executable(name))))
	return f
}

func misfitBinary(t *testing.T, options string) []byte {
	t.Helper()
	binary, err := os.ReadFile(programs.Path("misfit"))
	must(t, err)
	return append(binary, "\n#misfit "+options...)
}

func (f *fixture) open() *fixture {
	f.t.Helper()
	h, err := host.Open(f.options)
	must(f.t, err)
	f.Host = h
	f.t.Cleanup(func() { must(f.t, h.Close()) })
	return f
}

// withProvider serves the route p through llm-deepseek from a scripted provider.
func withProvider(t *testing.T, settings string, replies ...mock.Reply) (*fixture, *mock.Server) {
	t.Helper()
	provider := mock.Start(mock.Sequence(replies...))
	t.Cleanup(provider.Close)
	config := fmt.Sprintf("providers: {p: {plugin: llm-deepseek, baseURL: %q, apiKeyEnv: KEY, %s}}", provider.URL, settings)
	return setUp(t, config, "llm-deepseek", "llm-retry"), provider
}

func ask(model, prompt string) *llm.Request {
	return &llm.Request{Model: model, Messages: []llm.Message{llm.User(prompt)}}
}

func (f *fixture) call(model string) (host.Result, error) {
	return f.Call(f.t.Context(), ask(model, "hello"), host.CallOptions{})
}

// answer is the text of a call that must succeed.
func (f *fixture) answer(model string) string {
	f.t.Helper()
	result, err := f.call(model)
	must(f.t, err)
	return result.Message.Text()
}

// finish makes one attempt, and checks that it ends in exactly one finish.
func (f *fixture) finish(request *llm.Request) *llm.Finish {
	f.t.Helper()
	var finish *llm.Finish
	for chunk, err := range f.Stream(f.t.Context(), request) {
		must(f.t, err)
		if finish != nil {
			f.t.Fatalf("%s came after the finish", chunk.Kind)
		}
		finish = chunk.Finish
	}
	if finish == nil {
		f.t.Fatal("the stream had no finish")
	}
	return finish
}

func (f *fixture) plugin(name string) host.PluginInfo {
	for _, p := range f.Plugins(context.Background()) {
		if p.Name == name {
			return p
		}
	}
	return host.PluginInfo{}
}

func wantFailure(t *testing.T, err error, code llm.Code, words ...string) *llm.Failure {
	t.Helper()
	failure, _ := errors.AsType[*llm.Failure](err)
	if failure == nil || failure.Code() != code {
		t.Fatalf("got %v, want a failure with the code %s", err, code)
	}
	wantText(t, failure.Message(), words...)
	return failure
}

func wantText(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q lacks %q", text, word)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls for a change in another process. The deadline only bounds a failing test.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
