//go:build unix

package accounts_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"
)

func TestStoreIsForItsOwnerAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, name := range []string{"first", "second"} {
		u.login(u.gateway, account{name: name})
		info, err := os.Stat(u.store)
		must(t, err)
		equal(t, 0o600, info.Mode().Perm())
		must(t, os.Chmod(u.store, 0o644)) // The next write must not keep this.
	}
}

// onTerminal runs a login, calls act once the screen shows cue, and checks that the terminal is left as it was.
func (u *user) onTerminal(route, cue string, act func(keyboard io.Writer, cmd *exec.Cmd)) outcome {
	screen, tty, err := pty.Open()
	must(u.t, err)
	defer screen.Close()
	before, err := term.GetState(int(screen.Fd()))
	must(u.t, err)
	cmd := u.command(programs.Path("llmhost"), "login", route)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = tty, tty, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(u.t, cmd.Start())
	must(u.t, tty.Close())

	var shown strings.Builder
	for sent := bufio.NewReader(screen); ; {
		b, err := sent.ReadByte()
		if err != nil {
			break // Linux ends a pseudo-terminal with an error.
		}
		if shown.WriteByte(b); act != nil && strings.HasSuffix(shown.String(), cue) {
			act(screen, cmd)
			act = nil
		}
	}
	_ = cmd.Wait() // The status tells.
	if after, err := term.GetState(int(screen.Fd())); err == nil && *after != *before {
		u.t.Error("the terminal was not restored")
	}
	equal(u.t, false, strings.Contains(shown.String(), secretMark))
	return outcome{t: u.t, status: cmd.ProcessState.ExitCode(), stdout: shown.String()}
}

func typing(keys string) func(io.Writer, *exec.Cmd) {
	return func(keyboard io.Writer, _ *exec.Cmd) { _, _ = io.WriteString(keyboard, keys) }
}

func TestTypedKeyIsNotEchoed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.onTerminal("deepseek", "(not shown): ", typing("key-"+secretMark+"-typox\x7f\r")).expect(0, "Saved")
	equal(t, true, strings.Contains(u.readStore(), `"key-`+secretMark+`-typo"`))
}

func TestInterruptedLoginRestoresTheTerminalAndStoresNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.onTerminal("deepseek", "(not shown): ", typing(secretMark+"\x03")).expect(130)
	u.onTerminal("deepseek", "(not shown): ", func(_ io.Writer, cmd *exec.Cmd) { _ = cmd.Process.Signal(syscall.SIGTERM) }).expect(130)
	u.onTerminal("codebuddy", "/ Waiting", typing("\x03")).expect(130, "/approve?state=s1")
	u.run("accounts").expect(0, "There are no accounts")
}
