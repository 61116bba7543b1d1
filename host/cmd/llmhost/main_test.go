package main_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	var err error
	if programs, err = testbuild.Build("host/cmd/llmhost", "plugins/llm-deepseek", "plugins/llm-retry", "plugins/codebuddy"); err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		programs.Remove()
		os.Exit(status)
	}))
}

const (
	key     = "sk-test-0123456789abcdef"
	hostile = "a\x1b]0;title\a\x1b[2J\u009b2J\u202eb"
)

// user has a home of their own, and a mock provider as the route p.
type user struct {
	tb       testing.TB
	home     string
	env      []string
	stdin    string
	provider *mock.Server
}

func newUser(tb testing.TB, replies ...mock.Reply) *user {
	u := &user{tb: tb, home: tb.TempDir(), provider: mock.Start(mock.Sequence(replies...))}
	tb.Cleanup(u.provider.Close)
	u.env = []string{"HOME=" + u.home, "LLMHOST_STATE_DIR=" + filepath.Join(u.home, "state"), "TEST_KEY=" + key, "TERM=xterm"}
	u.install("llm-deepseek", "llm-retry")
	u.configure(fmt.Sprintf(`defaultModel: p/m
providers:
  p: {plugin: llm-deepseek, baseURL: %q, apiKeyEnv: TEST_KEY, retryPolicy: {backoff: {initialDelayMs: 1}}}
`, u.provider.URL))
	return u
}

func (u *user) install(plugins ...string) {
	u.env = append(u.env, "LLMHOST_PLUGINS_DIR="+programs.Folder(u.tb, plugins...))
}

func (u *user) configure(yaml string) {
	u.env = append(u.env, "LLMHOST_CONFIG="+u.write("llmhost.yaml", yaml))
}

// configureWith gives the user the route p and more settings.
func (u *user) configureWith(yaml string) {
	u.configure(fmt.Sprintf("providers:\n  p: {plugin: llm-deepseek, baseURL: %q, apiKeyEnv: TEST_KEY}\n%s\n", u.provider.URL, yaml))
}

func (u *user) write(name, content string) string {
	path := filepath.Join(u.home, name)
	must(u.tb, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.tb.Context(), programs.Path("llmhost"), args...)
	cmd.Env, cmd.Stdin = u.env, strings.NewReader(u.stdin)
	return cmd
}

type outcome struct {
	status         int
	stdout, stderr string
}

// start runs cmd, and captures those of its streams that are not set.
func (u *user) start(cmd *exec.Cmd) (wait func() outcome) {
	var stdout, stderr strings.Builder
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	must(u.tb, cmd.Start())
	return func() outcome {
		_ = cmd.Wait() // The status tells.
		return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func (u *user) run(args ...string) outcome { return u.start(u.command(args...))() }

// expect checks the status, and that each phrase was printed, however it was spaced.
func (o outcome) expect(tb testing.TB, status int, phrases ...string) {
	tb.Helper()
	if o.status != status {
		tb.Errorf("exit status %d, want %d\n%s%s", o.status, status, o.stdout, o.stderr)
	}
	printed := strings.Join(strings.Fields(o.stdout+" "+o.stderr), " ")
	for _, phrase := range phrases {
		if !strings.Contains(printed, phrase) {
			tb.Errorf("%q is missing from:\n%s%s", phrase, o.stdout, o.stderr)
		}
	}
	if strings.Contains(printed, key) {
		tb.Error("the key was printed")
	}
}

func decode[T any](tb testing.TB, text string) (value T) {
	tb.Helper()
	must(tb, json.Unmarshal([]byte(text), &value))
	return value
}

func equal[T any](tb testing.TB, want, got T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("-want +got:\n%s", diff)
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
