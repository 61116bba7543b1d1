package main_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // Lets a test spoil the store.

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// lastSent gives the model of the provider's latest request, and then each message as "role: text".
func (u *user) lastSent() []string {
	requests := u.provider.Requests()
	last := requests[len(requests)-1]
	sent := []string{last.Model}
	for _, m := range decode[struct {
		Messages []struct{ Role, Content string }
	}](u.tb, string(last.Body)).Messages {
		sent = append(sent, m.Role+": "+m.Content)
	}
	return sent
}

func (u *user) databaseFile() string { return filepath.Join(u.home, "state", "journal.db") }

func TestRunContinuesASessionWithItsModelAndOnlyWholeAnswers(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.Cut, Text: "half"}, mock.Reply{Text: "whole"})
	equal(t, "whole", u.run("run", "--session", "s", "-m", "p/x", "--system", "be brief", "one").stdout)
	_, result := events(t, u.run("run", "--session", "s", "--json", "two"))
	equal(t, "whole", result.Text)
	equal(t, []string{"x", "system: be brief", "user: one", "assistant: whole", "user: two"}, u.lastSent())
	u.run("run", "--session", "", "hi").expect(t, 2, "a conversation's name")
}

func TestSessionsListShowExportAndDelete(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.Cut, Text: "half"}, mock.Reply{Text: hostile})
	u.run("sessions").expect(t, 0, "no conversations yet", "llmhost chat")
	equal(t, "{\"sessions\":[]}\n", u.run("sessions", "--json").stdout)
	u.run("run", "--session", "first", "-m", "p/x", "hi").expect(t, 0)
	u.run("run", "--session", "second", "hi").expect(t, 0)
	u.run("sessions").expect(t, 0, "first 1 p/x", "second 1")
	equal(t, true, strings.HasPrefix(u.run("__complete", "sessions", "delete", "second", "").stdout, "first\n:"))

	shown, exported := u.run("sessions", "show", "first"), u.run("sessions", "export", "first")
	shown.expect(t, 0, "user hi", "p/x failed TRANSPORT", "p/x a␛]0")
	types, _ := events(t, exported)
	equal(t, strings.Fields("message llm/attempt llm/retry llm/retry-started message"), types)
	equal(t, false, strings.ContainsAny(shown.stdout+exported.stdout, "\x1b\u009b\u202e"))

	u.run("sessions", "delete", "nope", "first").expect(t, 2, `"nope" does not exist`, `Deleted the conversation "first"`)
	u.run("sessions", "show", "first").expect(t, 2, "does not exist")
	left := decode[struct{ Sessions []struct{ Name string } }](t, u.run("sessions", "list", "--json").stdout)
	equal(t, []struct{ Name string }{{"second"}}, left.Sessions)
}

func TestSecondWriterIsRefusedButReadersAreNot(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Fault: mock.Stall}, mock.Reply{Text: "whole"})
	first := u.command("run", "--session", "s", "one")
	wait := u.start(first)
	must(t, u.provider.Wait(t.Context(), 1))
	for _, args := range []string{"run --session s two", "chat --session s", "sessions delete s"} {
		u.run(strings.Fields(args)...).expect(t, 2, "one writer at a time")
	}
	u.run("sessions", "show", "s").expect(t, 0, "user one")
	must(t, first.Process.Kill())
	wait()
	u.run("run", "--session", "s", "two").expect(t, 0, "whole")
}

func TestAnswerThatCannotBeStoredIsNeitherPrintedNorAModelFailure(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Text: "whole"})
	u.run("run", "--session", "s", "one").expect(t, 0)
	db, err := sql.Open("sqlite", u.databaseFile())
	must(t, err)
	_, err = db.ExecContext(t.Context(), `CREATE TRIGGER spoil BEFORE INSERT ON entries
		WHEN new.record LIKE '%"assistant"%' BEGIN SELECT raise(ABORT, 'no room'); END`)
	must(t, err)
	must(t, db.Close())

	got := u.run("run", "--session", "s", "two")
	got.expect(t, 2, "could not be stored", "no room")
	equal(t, "", got.stdout)
	got = u.run("run", "--session", "s", "--json", "three")
	got.expect(t, 2, "no room")
	equal(t, false, strings.Contains(got.stdout, `"result"`))
}

func TestCompactionIsShown(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{"--json=false": "Shortened the conversation's history", "--json": `"type":"compaction"`} {
		u := newUser(t, mock.Reply{Text: strings.Repeat("long ", 200)}, mock.Reply{Fault: mock.Overflow}, mock.Reply{Text: "short"})
		u.run("run", "--session", "s", "one").expect(t, 0)
		u.run("run", "--session", "s", flag, "two").expect(t, 0, want, "CONTEXT_WINDOW_EXCEEDED")
	}
}

func TestCommandsThatMakeNoCallCreateNoDatabase(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.install("llm-deepseek", "llm-retry", "codebuddy")
	for _, command := range []string{"plugins", "models", "accounts", "version", "demo"} {
		u.run(command).expect(t, 0)
		if _, err := os.Stat(u.databaseFile()); !os.IsNotExist(err) {
			t.Fatalf("after %s, looking for the database gave %v", command, err)
		}
	}
}
