//go:build unix

package main_test

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestPipedChatOutlivesAFailureAndResumes(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Text: "A"}, mock.Reply{Fault: mock.Quota}, mock.Reply{Text: "B"})
	u.stdin = "\ufeffone\r\n\r\n/model p/x\r\n/etc/hosts\n /exit\n/exit\nunsent\n"
	got := u.run("chat", "--system", "be brief")
	got.expect(t, 1, "QUOTA", "To resume: llmhost chat --session chat-")
	equal(t, "A\nB\n", got.stdout)

	words := strings.Fields(got.stderr)
	u.stdin = "last"
	u.run("chat", "--session", words[len(words)-1]).expect(t, 0)
	sent := strings.Join(u.lastSent(), "|")
	for _, want := range []string{"x|system: be brief|user: one|assistant: A|user: /etc/hosts", " /exit|assistant: B|user: last"} {
		if !strings.Contains(sent, want) {
			t.Errorf("%q is missing from %q", want, sent)
		}
	}
}

func TestPipedChatStopsAtAMistake(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("chat", "-m", "nope").expect(t, 2, `no plugin serves the model "nope"`)
	for input, want := range map[string]string{"/model nope": "no plugin serves", "/nope": "no command /nope", "a\xff": "not UTF-8"} {
		u.stdin = input + "\nhi\n"
		u.run("chat").expect(t, 2, want)
	}
	equal(t, 0, len(u.provider.Requests()))
}

// sitting is a chat on a pseudo-terminal.
type sitting struct {
	t      *testing.T
	cmd    *exec.Cmd
	wait   func() outcome
	screen *os.File
	output chan string
	unread string
}

func (u *user) sit(t *testing.T, args ...string) *sitting {
	screen, tty, err := pty.Open()
	must(t, err)
	must(t, pty.Setsize(screen, &pty.Winsize{Cols: 100, Rows: 40}))
	s := &sitting{t: t, cmd: u.command(append([]string{"chat"}, args...)...), screen: screen, output: make(chan string, 1<<16)}
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = tty, tty, tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true} // So that Ctrl-C is a real signal.
	s.wait = u.start(s.cmd)
	go func() {
		buffer := make([]byte, 4096)
		for n, err := screen.Read(buffer); err == nil; n, err = screen.Read(buffer) {
			s.output <- string(buffer[:n])
		}
	}()
	t.Cleanup(func() { _, _ = tty.Close(), screen.Close() })
	return s
}

// press types keys, and waits for each phrase in turn.
func (s *sitting) press(keys string, phrases ...string) {
	s.t.Helper()
	_, err := io.WriteString(s.screen, keys)
	must(s.t, err)
	for _, phrase := range phrases {
		for !strings.Contains(s.unread, phrase) {
			select {
			case more := <-s.output:
				s.unread += more
			case <-time.After(time.Minute):
				s.t.Fatalf("%q never came after %q", phrase, s.unread)
			}
		}
		_, s.unread, _ = strings.Cut(s.unread, phrase)
	}
}

func TestChatOnATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Text: hostile}, mock.Reply{Fault: mock.Stall, Text: "half"}, mock.Reply{Text: "whole"})
	s := u.sit(t, "--session", "s")
	s.press("", "with p/m", "> ")
	s.press("junk\x03see \x1b[200~a\r\n\tb\r/exit\x1b[201~\r", "[paste 1: 3 lines]", "a␛]0", "> ")
	s.press("/model nope\r", "no plugin serves", "> ")
	s.press("to\x1b[Dw\r", "half")
	s.press("\x03", "Stopped", "> ")
	<-u.provider.Requests()[1].Closed
	equal(t, []string{"m", "user: see a\n\tb\n/exit", "assistant: " + hostile, "user: two"}, u.lastSent())
	s.press("/model p/x\r", "Now talking to p/x", "> ")
	s.press("\x1b[A\x1b[A\r", "whole", "> ")
	equal(t, "x", u.lastSent()[0])
	equal(t, false, strings.Contains(strings.Join(u.lastSent(), ""), "half"))
	s.press("\x04", "\x1b[?2004l", "To resume")
	s.wait().expect(t, 0)

	s = u.sit(t, "--session", "s")
	s.press("", "with p/x", "a␛]0", "> two", "whole", "> ")
	s.press("\x1b[A", "two")
	s.press("\x03/exit\r")
	s.wait().expect(t, 0)
}

func TestSIGTERMEndsAChatAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	for keys, echo := range map[string]string{"typing": "typing", "hi\r": "half"} {
		s := newUser(t, mock.Reply{Fault: mock.Stall, Text: "half"}).sit(t)
		fresh, tty, err := pty.Open()
		must(t, err)
		want, err := term.GetState(int(fresh.Fd()))
		must(t, err)
		_, _ = tty.Close(), fresh.Close()

		s.press("", "> ")
		s.press(keys, echo)
		must(t, s.cmd.Process.Signal(syscall.SIGTERM))
		s.press("", "\x1b[?2004l")
		s.wait().expect(t, 130)
		got, err := term.GetState(int(s.screen.Fd()))
		must(t, err)
		equal(t, true, *want == *got)
	}
}
