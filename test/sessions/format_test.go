package sessions_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/host/journal"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

var keep = flag.String("keep", "", "write a database of today's format to this new file")

// sample fills a store with what every kept database holds.
func sample(t *testing.T) *fixture {
	ok := mock.Reply{Reasoning: "Hm.", Text: "It is blue."}
	f := start(t, summarising(text("Apples."),
		calls("a").Spoil(mock.HalfToolCall), calls("a"), ok, // tools
		ok, fault(mock.Overflow), ok, fault(mock.BadRequest), // compacted
		fault(mock.RateLimit), ok, fault(mock.Unauthorized), // outside any conversation
	))
	tools := f.talk("tools", tool(new(int), "blue"))
	image := llm.Block{Kind: llm.BlockImage, Media: &llm.Media{Type: "image/png", Data: []byte("\x89PNG")}}
	_, err := tools.send("messages/mock", llm.System("Be brief."), llm.Message{Role: llm.RoleUser, Blocks: []llm.Block{llm.Text("Colour?"), image}})
	must(t, err)
	compacted := f.talk("compacted")
	compacted.say(long("apple"), "Which?")
	_, err = compacted.send("", llm.User("Refused."))
	wantCode(t, err, llm.CodeInvalidRequest)
	request := &llm.Request{Messages: []llm.Message{llm.User("Hello.")}}
	_, err = f.Call(t.Context(), request, host.CallOptions{ID: "recovered", Source: "run"})
	must(t, err)
	_, err = f.Call(t.Context(), request, host.CallOptions{ID: "failed", Source: "run"})
	wantCode(t, err, llm.CodeAuth)
	tools.Close()
	compacted.Close()
	f.reopen()
	return f
}

// With -keep, this makes the file for a new format. Never make an old format's file again.
func TestTodaysFormatOpensWhole(t *testing.T) {
	f := sample(t)
	if f.checkSample(); *keep != "" {
		f.exec(`UPDATE calls SET record = json_set(record, '$.replica', 'gateway-1:100')`)
		f.exec(fmt.Sprintf(`VACUUM INTO '%s'`, *keep))
	}
}

func TestTheFirstFormatOpensWhole(t *testing.T) {
	f := start(t, mock.Sequence(text("Still blue.")))
	if f.postgres != "" {
		t.Skip("the kept database is a SQLite file")
	}
	kept, err := os.ReadFile("testdata/format1.db")
	must(t, err)
	must(t, os.WriteFile(f.sqliteFile(), kept, 0o600)) // The host has not opened its store yet.
	f.checkSample()

	equal(t, "the next answer", f.talk("tools").say("And now?").Message.Text(), "Still blue.")
	contains(t, f.lastBody(), mock.Signature+"messages", true)
	contains(t, f.lastBody(), "iVBORw==", true)
}

func (f *fixture) checkSample() {
	t, ctx := f.t, f.t.Context()
	summaries, err := f.Conversations().List(ctx)
	must(t, err)
	var listed []string
	for _, s := range summaries {
		listed = append(listed, fmt.Sprintf("%s %d %s", s.Name, s.Turns, s.Model))
	}
	equal(t, "conversations", listed, []string{"compacted 3 ", "tools 1 messages/mock"})
	for name, want := range map[string][]string{
		"tools":     {"system: Be brief.", "user: Colour?", called, "user: [result blue]", "assistant: It is blue."},
		"compacted": {"user: Summary of the conversation so far:\n\nApples.", "user: Which?", "assistant: It is blue."},
	} {
		c := f.talk(name)
		equal(t, name, c.lines(), want)
		c.Close()
	}
	equal(t, "the original", f.entries("compacted", conversation.MessageAdded)[0].Message.Text(), long("apple"))
	cut := f.entries("tools", conversation.AttemptFailed)[0]
	equal(t, "the failed attempt", fmt.Sprint(cut.Failure.Code(), " ", cut.Partial[0].ToolCall.Name), "TRANSPORT look")

	records, err := f.Journal().Calls(ctx, journal.Filter{})
	must(t, err)
	outcomes := map[string]int{}
	for _, call := range records {
		timeline, err := f.Journal().Timeline(ctx, call.ID)
		must(t, err)
		summary := fmt.Sprintf("%s%s: %s", call.Source, call.Session, call.Outcome)
		for _, e := range timeline.Events {
			switch e.Type {
			case journal.AttemptEnded:
				if failure := e.Attempt.Failure; failure != nil {
					summary += fmt.Sprint(" ", failure.Code())
				}
			case journal.RetryPlanned:
				summary += " " + e.Retry.Kind
			case journal.RetryStarted:
				summary += " started"
			}
		}
		outcomes[summary]++
		equal(t, "has a request id and a plugin", call.Last.RequestID != "" && call.Last.Plugin == "llm-pi-ai", true)
	}
	equal(t, "calls", outcomes, map[string]int{
		"tools: recovered TRANSPORT retry started": 1, "tools: answered": 1,
		"compacted: answered": 1, "compaction: answered": 1, "compacted: failed INVALID_REQUEST": 1,
		"compacted: recovered CONTEXT_WINDOW_EXCEEDED compact started": 1,
		"run: recovered RATE_LIMIT retry started":                      1, "run: failed AUTH": 1,
	})
}
