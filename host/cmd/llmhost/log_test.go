//go:build unix

package main_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestLogTellsWhatHappenedToACall(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.Unavailable, Message: hostile + key}, mock.Reply{Text: "private answer"}, mock.Reply{Fault: mock.Unauthorized})
	u.run("log").expect(t, 0, "The journal is empty")
	u.run("run", "private prompt").expect(t, 0)
	u.run("run", "private prompt").expect(t, 1)

	u.run("log").expect(t, 0, "recovered", "p/m, 2 attempts", "failed", "AUTH")
	u.run("log", "--summary").expect(t, 0, "p 2 50.0% 1 1", "AUTH 1, SERVER 1")
	u.run("log", "--until", "1h").expect(t, 0, "No call matches")
	call := decode[journal.Call](t, u.run("log", "--json", "--code", "server", "--route", "p", "--since", "1d").stdout)
	timeline := u.run("log", call.ID)
	timeline.expect(t, 0, "From run on", "Attempt 1: p/m, llm-deepseek", "account TEST_KEY", "HTTP 503, request mock-1", "for retry 1 of 5", "Attempt 2", "request mock-2")
	if strings.ContainsAny(timeline.stdout, "\x1b\a\u009b\u202e") {
		t.Errorf("the provider's controls reached the terminal: %q", timeline.stdout)
	}

	events := decode[journal.Timeline](t, u.run("log", "--json", "mock-1").stdout).Events
	equal(t, "llm/attempt llm/retry llm/retry-started llm/attempt", fmt.Sprint(events[0].Type, " ", events[1].Type, " ", events[2].Type, " ", events[3].Type))
	equal(t, events[1].Retry.ID, events[2].Retry.ID)
	if !strings.HasPrefix(events[1].Retry.PolicyKey, `["normal",5,`) {
		t.Errorf("the policy key is %q", events[1].Retry.PolicyKey)
	}

	path := filepath.Join(u.home, "state", "journal.db")
	stored, err := os.ReadFile(path)
	must(t, err)
	if strings.Contains(string(stored), "private") || strings.Contains(string(stored), key) {
		t.Error("the journal holds a prompt, an answer or the key")
	}
	info, err := os.Stat(path)
	must(t, err)
	equal(t, os.FileMode(0o600), info.Mode())
}

func TestLogNamesMistakes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("log", "nothing").expect(t, 1, "no call id and no request id")
	u.run("log", "--since", "lately").expect(t, 2, "--since", "7d")
	u.run("log", "--outcome", "fine").expect(t, 2, "recovered")
	u.run("log", "--follow", "id").expect(t, 2, "one call")
}

func TestARetryIsOnRecordBeforeItsWait(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.RateLimit, RetryAfter: 10 * time.Minute})
	u.configure(fmt.Sprintf("providers:\n  p: {plugin: llm-deepseek, baseURL: %q, retryPolicy: {backoff: {maxDelayMs: 900000}}}\n", u.provider.URL))
	follow, run := u.command("log", "--follow", "--json"), u.command("run", "-m", "p/m", "hi")
	lines, err := follow.StdoutPipe()
	must(t, err)
	followed, ran := u.start(follow), u.start(run)

	line, err := bufio.NewReader(lines).ReadString('\n')
	must(t, err)
	must(t, run.Process.Kill())
	must(t, follow.Process.Signal(os.Interrupt))
	ran()
	followed().expect(t, 130)
	u.run("log", decode[journal.Call](t, line).ID).expect(t, 0, "retrying", "RATE_LIMIT", "Wait 10m0s for retry 1 of 5")
}

func TestServeFlushesTheJournalAtExit(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Text: "whole"})
	s := u.serve()
	equal(t, http.StatusOK, s.status("p/m", ""))
	s.signal(syscall.SIGTERM)
	s.end().expect(t, 0)
	equal(t, "/v1/chat/completions", decode[journal.Call](t, u.run("log", "--json").stdout).Source)
}

func TestABrokenJournalFailsNoCall(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.Unavailable}, mock.Reply{Text: "whole"})
	must(t, os.Mkdir(filepath.Join(u.home, "state"), 0o700))
	damage := strings.Repeat("not a database", 100)
	path := u.write("state/journal.db", damage)
	s := u.serve()
	equal(t, http.StatusOK, s.status("p/m", ""))
	s.await("the journal cannot be written")
	s.signal(syscall.SIGTERM)
	s.end().expect(t, 0)

	u.run("run", "hi").expect(t, 0, "whole")
	u.run("log").expect(t, 2, "journal.db", "not a database")
	u.run("doctor").expect(t, 2, "journal.db", "not a database")
	left, err := os.ReadFile(path)
	must(t, err)
	equal(t, damage, string(left))
}
