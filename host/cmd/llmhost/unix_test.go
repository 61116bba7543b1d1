//go:build unix

package main_test

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestSignalGivesAnAbortedResult(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		u := newUser(t, mock.Reply{Fault: mock.Stall, Text: "half"})
		cmd := u.command("run", "--json", "hi")
		wait := u.start(cmd)
		must(t, u.provider.Wait(t.Context(), 1))
		must(t, cmd.Process.Signal(signal))
		got := wait()
		got.expect(t, 130)
		_, result := events(t, got)
		equal(t, "result aborted ABORTED", result.Type+" "+result.Finish+" "+result.Failure.Code+result.Text)
		<-u.provider.Requests()[0].Closed
	}
}

// onTerminal returns all that a run sends to a screen of 20 by 5.
func (u *user) onTerminal() string {
	screen, tty, err := pty.Open()
	must(u.tb, err)
	defer screen.Close()
	must(u.tb, pty.Setsize(screen, &pty.Winsize{Cols: 20, Rows: 5}))
	cmd := u.command("run", "hi")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	wait := u.start(cmd)
	must(u.tb, tty.Close())
	sent, _ := io.ReadAll(screen) // Linux ends a pseudo-terminal with an error.
	wait()
	return strings.ReplaceAll(string(sent), "\r\n", "\n")
}

func TestTerminalShowsAttemptsLive(t *testing.T) {
	t.Parallel()
	cut := func(text string) mock.Reply { return mock.Reply{Fault: mock.Cut, Text: text} }
	for name, c := range map[string]struct {
		first        mock.Reply
		env          string
		want, refuse string
	}{
		"erases wrapped rows": {cut(strings.Repeat("答", 11) + "\nx"), "", "x\x1b[2A\r\x1b[J", "discarded"},
		"marks what scrolled": {cut("1\n2\n3\n4\n5\n6"), "", "above is discarded", "\x1b[J"},
		"dims reasoning":      {mock.Reply{Reasoning: "hmm", Text: "so"}, "", "\x1b[2mhmm\x1b[0m\n\nso\n", "Thinking"},
		"counts down":         {mock.Reply{Fault: mock.RateLimit, RetryAfter: 300 * time.Millisecond}, "", "Retry 1 of 5 after 0.3s", "discarded"},
		"NO_COLOR":            {mock.Reply{Fault: mock.Cut, Reasoning: "hmm"}, "NO_COLOR=1", "Thinking: hmm\r\x1b[J", "\x1b[0m"},
		"dumb terminal":       {cut("half"), "TERM=dumb", "half\n[the unfinished", "\x1b"},
		"disarms controls": {
			mock.Reply{Fault: mock.ErrorIn200, Reasoning: hostile, Text: hostile, Message: hostile}, "TERM=dumb", "a␛]0;title␇␛[2J�2J�b", "\x1b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, c.first, mock.Reply{Text: "whole"})
			if c.env != "" {
				u.env = append(u.env, c.env)
			}
			if got := u.onTerminal(); !strings.Contains(got, c.want) || strings.Contains(got, c.refuse) {
				t.Errorf("got %q, want %q and no %q", got, c.want, c.refuse)
			}
		})
	}
}
