package sessions_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestABrokenStoreIsAnOrdinaryError(t *testing.T) {
	for name, c := range map[string]struct {
		reply          mock.Reply
		requests, runs int
	}{
		"before the turn":         {text("Never."), 0, 0},
		"before a failed attempt": {fault(mock.Unavailable), 1, 0},
		"before an answer":        {calls("a"), 1, 0},
		"before a result":         {calls("a"), 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, mock.Sequence(c.reply, text("Yes.")))
			breakStore, runs := func() { f.exec("ALTER TABLE entries RENAME TO hidden") }, 0
			talk := f.talk("c", toolFunc(func() (string, error) { runs++; breakStore(); return "blue", nil }))
			if c.requests == 0 {
				breakStore()
			} else if c.runs == 0 {
				talk.options.OnAttempt = func(int, host.Attempt) { breakStore() }
			}
			// Under this policy, an error that reached recovery would be retried.
			result, err := talk.send("always/mock", llm.User("Look."))
			if _, isFailure := errors.AsType[*llm.Failure](err); err == nil || isFailure || result.Finish.Failure != nil {
				t.Fatalf("got %v and the finish %v, want the store's error alone", err, result.Finish)
			}
			equal(t, "requests", len(f.provider.Requests()), c.requests)

			f.exec("ALTER TABLE hidden RENAME TO entries")
			talk.options.OnAttempt = nil
			talk.say("Again.")
			equal(t, "runs", runs, c.runs)
			contains(t, f.lastBody(), "interrupted", c.runs > 0)
			equal(t, "messages in the log", len(f.entries("c", conversation.MessageAdded)), len(talk.lines()))
		})
	}
}

func TestADamagedEntryIsReported(t *testing.T) {
	f := start(t, mock.Sequence(text("Yes.")))
	c := f.talk("c")
	c.say("Hello.")
	c.Close()
	f.exec("UPDATE entries SET record = '{' WHERE seq = 2")
	_, err := f.OpenSession(t.Context(), "c")
	contains(t, fmt.Sprint(err), `the conversation "c" is damaged`, true)
	must(t, f.Conversations().Delete(t.Context(), "c"))
}

// BenchmarkResume opens a conversation and takes its history. The two sizes take turns,
// so that a busy machine slows both alike.
func BenchmarkResume(b *testing.B) {
	f := start(b, mock.Sequence())
	f.fill("short", 1_000)
	f.fill("long", 10_000)
	resume := func(name string, size int) time.Duration {
		started := time.Now()
		session, err := f.OpenSession(b.Context(), name)
		must(b, err)
		messages, _ := session.History()
		session.Close()
		if len(messages) != size {
			b.Fatalf("got %d messages, want %d", len(messages), size)
		}
		return time.Since(started)
	}
	var short, long time.Duration
	for b.Loop() {
		for range 10 {
			short += resume("short", 1_000) / 10
		}
		long += resume("long", 10_000)
	}
	b.ReportMetric(short.Seconds()*1000/float64(b.N), "ms/1000")
	b.ReportMetric(long.Seconds()*1000/float64(b.N), "ms/10000")
	b.ReportMetric(float64(long)/float64(short), "ratio")
}

// fill stores turns of four messages: a prompt, a call, its result and an answer.
func (f *fixture) fill(name string, size int) {
	log, err := f.Conversations().Open(f.t.Context(), name)
	must(f.t, err)
	defer log.Close()
	words := strings.Repeat("word ", 100)
	call := llm.Block{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "a", Name: "look", Arguments: "{}"}}
	result := llm.Block{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: "a", Blocks: []llm.Block{llm.Text(words)}}}
	turn := []llm.Message{
		llm.User(words), {Role: llm.RoleAssistant, Blocks: []llm.Block{call}}, {Role: llm.RoleUser, Blocks: []llm.Block{result}}, llm.Assistant(words),
	}
	entries := make([]conversation.Entry, size)
	for i := range entries {
		entries[i] = conversation.Entry{Type: conversation.MessageAdded, Turn: 1 + i/len(turn), Message: &turn[i%len(turn)]}
	}
	must(f.t, log.Append(f.t.Context(), entries...))
}
