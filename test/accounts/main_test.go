// Package accounts_test tries logins, refreshes and rotation through the built programs
// and the host library, against a stand-in for the CodeBuddy gateway.
package accounts_test

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/internal/testbuild"
)

// secretMark is in every token and key, so that one search finds any leak.
const secretMark = "s3cr3t"

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	if role := os.Getenv(roleEnv); role != "" {
		if err := playRole(role); err != nil {
			log.Fatal(err)
		}
		return
	}
	var err error
	if programs, err = testbuild.Build("host/cmd/llmhost", "plugins/codebuddy", "plugins/llm-deepseek", "plugins/llm-retry"); err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		programs.Remove()
		os.Exit(status)
	}))
}

// user has a home of their own, and the routes codebuddy and deepseek at a stand-in.
type user struct {
	t       *testing.T
	gateway *gateway
	env     map[string]string
	store   string
}

func newUser(t *testing.T) *user {
	home := t.TempDir()
	u := &user{t: t, gateway: newGateway(t), store: filepath.Join(home, "state", "credentials.json")}
	u.env = map[string]string{
		"HOME": home, "TERM": "xterm", "LLMHOST_STATE_DIR": filepath.Dir(u.store), "LLMHOST_CONFIG": filepath.Join(home, "llmhost.yaml"),
		"LLMHOST_PLUGINS_DIR": programs.Folder(t, "codebuddy", "llm-deepseek", "llm-retry"),
	}
	u.pointAt(u.gateway)
	return u
}

func (u *user) pointAt(g *gateway) {
	must(u.t, os.WriteFile(u.env["LLMHOST_CONFIG"], fmt.Appendf(nil, `defaultModel: codebuddy/m
providers:
  codebuddy: {baseURL: %[1]q, apiKeyEnv: BUDDY_KEY, retryPolicy: {backoff: {initialDelayMs: 1}}}
  deepseek: {baseURL: %[1]q, apiKeyEnv: SEEK_KEY}
`, g.URL), 0o600))
}

func (u *user) open() *host.Host {
	h, err := host.Open(host.Options{Getenv: func(name string) string { return u.env[name] }})
	must(u.t, err)
	u.t.Cleanup(func() { must(u.t, h.Close()) })
	return h
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	for name, value := range u.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

func (u *user) run(args ...string) outcome { return u.pipe("", args...) }

// pipe runs llmhost, and fails the test if it prints a secret.
func (u *user) pipe(stdin string, args ...string) outcome {
	u.t.Helper()
	var stdout, stderr strings.Builder
	cmd := u.command(programs.Path("llmhost"), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	must(u.t, cmd.Start())
	_ = cmd.Wait() // The status tells.
	if printed := stdout.String() + stderr.String(); strings.Contains(printed, secretMark) {
		u.t.Errorf("%v printed a secret:\n%s", args, printed)
	}
	return outcome{u.t, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// expect checks the status, and that each phrase was printed, however it was spaced.
func (o outcome) expect(status int, phrases ...string) outcome {
	o.t.Helper()
	if o.status != status {
		o.t.Fatalf("exit status %d, want %d\n%s%s", o.status, status, o.stdout, o.stderr)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(o.stdout+" "+o.stderr), " "), phrase) {
			o.t.Errorf("%q is missing from:\n%s%s", phrase, o.stdout, o.stderr)
		}
	}
	return o
}

func (u *user) login(g *gateway, a account) {
	u.t.Helper()
	g.admit(a)
	u.run("login", "codebuddy").expect(0, "Saved the account")
}

func (u *user) readStore() string {
	data, err := os.ReadFile(u.store)
	must(u.t, err)
	return string(data)
}

func (u *user) writeStore(content string) {
	must(u.t, os.MkdirAll(filepath.Dir(u.store), 0o700))
	must(u.t, os.WriteFile(u.store, []byte(content), 0o600))
}

// peer is a second process that uses the host library: this test program, in a role.
type peer struct {
	*exec.Cmd
	stdin io.WriteCloser
	lines *bufio.Scanner
}

func (u *user) startPeer(role string) peer {
	self, err := os.Executable()
	must(u.t, err)
	cmd := u.command(self)
	cmd.Env, cmd.Stderr = append(cmd.Env, roleEnv+"="+role), os.Stderr
	stdin, err := cmd.StdinPipe()
	must(u.t, err)
	stdout, err := cmd.StdoutPipe()
	must(u.t, err)
	must(u.t, cmd.Start())
	return peer{cmd, stdin, bufio.NewScanner(stdout)}
}

func (p peer) line() string {
	p.lines.Scan()
	return p.lines.Text()
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
