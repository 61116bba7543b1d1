package sessions_test

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestAConversationChangesWire(t *testing.T) {
	f := start(t, func(r mock.Request) mock.Reply {
		reply := text("It is blue.")
		if r.Number%2 == 1 {
			reply = calls("call:1")
		}
		reply.Reasoning = "Hm."
		return reply
	})
	routes, runs := []string{"messages", "responses", "gemini", "chat"}, 0
	for _, route := range append(routes, routes...) {
		c := f.talk("c", tool(&runs, "cerulean"))
		_, err := c.send(route+"/mock", llm.User("Look."))
		must(t, err)
		c.Close()
		equal(t, route+": results sent", strings.Count(f.lastBody(), "cerulean"), runs)
		for _, issuer := range routes[:3] {
			if issuer != route {
				contains(t, f.lastBody(), mock.Signature+issuer, false)
			}
		}
		// On the second round, the turn's first request has the state of the first round.
		if requests := f.provider.Requests(); runs > len(routes) && route != "chat" {
			contains(t, string(requests[len(requests)-2].Body), mock.Signature+route, true)
		}
	}
	equal(t, "runs", runs, 8)
}

func TestAnyContentSurvivesTheStore(t *testing.T) {
	f := start(t, mock.Sequence(calls("a"), text("<ok> \x00")))
	c := f.talk("c", tool(new(int), "nul\x00 bad\xff"))
	image := llm.Block{Kind: llm.BlockImage, Media: &llm.Media{Type: "image/png", Data: []byte("\x89PNG\x00\xff")}}
	opaque := llm.Block{Kind: llm.BlockOpaque, Extra: &llm.Extra{Wire: "other", JSON: json.RawMessage("{\"a\":\"\xff\"}")}}
	_, err := c.send("messages/mock", llm.System("Be brief."), llm.Message{Role: llm.RoleUser, Blocks: []llm.Block{llm.Text("a\x00b\xffc"), image, opaque}})
	must(t, err)
	before, _ := c.History()
	c.Close()
	f.reopen()

	c = f.talk("c")
	after, model := c.History()
	equal(t, "history", after, before)
	equal(t, "model", model, "messages/mock")
	equal(t, "image", after[1].Blocks[1], image)
	equal(t, "raw JSON", string(after[1].Blocks[2].Extra.JSON), "{\"a\":\"\uFFFD\"}")
	equal(t, "text", c.lines()[:4], []string{"system: Be brief.", "user: a\x00b\uFFFDc", called, "user: [result nul\x00 bad\uFFFD]"})
	c.say("Again.")
	contains(t, f.lastBody(), "iVBORwD/", true)
}

func TestTheInputOfAFailedTurn(t *testing.T) {
	for name, c := range map[string]struct {
		fault mock.Fault
		next  string
		want  []string
	}{
		"joins the next":          {mock.Unauthorized, "Two.", []string{"user: One.", "user: Two.", "assistant: Yes."}},
		"is not doubled":          {mock.Unauthorized, "One.", []string{"user: One.", "assistant: Yes."}},
		"is withdrawn if refused": {mock.BadRequest, "Two.", []string{"user: Two.", "assistant: Yes."}},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, mock.Sequence(fault(c.fault), text("Yes.")))
			talk := f.talk("c")
			if _, err := talk.send("", llm.User("One.")); err == nil {
				t.Fatal("the first turn did not fail")
			}
			talk.say(c.next)
			equal(t, "user messages sent", strings.Count(f.lastBody(), `"user"`), 1)
			talk.Close()
			equal(t, "history", f.talk("c").lines(), c.want)
			equal(t, "messages in the log", len(f.entries("c", conversation.MessageAdded)), 3)
		})
	}
}

func TestAnAnsweredPromptMayBeRepeated(t *testing.T) {
	c := start(t, mock.Sequence(text("Yes."))).talk("c")
	c.say("More.", "More.")
	equal(t, "history", c.lines(), []string{"user: More.", "assistant: Yes.", "user: More.", "assistant: Yes."})
}

func TestAnAnswerCutByItsTokenLimitRunsNoTool(t *testing.T) {
	f := start(t, mock.Sequence(calls("a"), text("Done.")), func(next host.StreamFunc) host.StreamFunc {
		return func(ctx context.Context, request *llm.Request) iter.Seq2[llm.Chunk, error] {
			return func(yield func(llm.Chunk, error) bool) {
				for chunk, err := range next(ctx, request) {
					if chunk.Finish != nil && chunk.Finish.Reason == llm.FinishToolCalls {
						chunk.Finish = &llm.Finish{Reason: llm.FinishMaxTokens} // The mock has no limit of its own.
					}
					if !yield(chunk, err) {
						return
					}
				}
			}
		}
	})
	runs := 0
	c := f.talk("c", tool(&runs, "blue"))
	equal(t, "finish", c.say("Look.").Finish.Reason, llm.FinishMaxTokens)
	c.say("Go on.")
	equal(t, "runs", runs, 0)
	equal(t, "user messages sent", strings.Count(f.lastBody(), `"user"`), 1)
	contains(t, f.lastBody(), `"assistant"`, false)
}

func TestABadTurnIsRefusedBeforeItIsStored(t *testing.T) {
	f := start(t, mock.Sequence(text("Yes.")))
	c, look, hello := f.talk("c"), tool(new(int), ""), []llm.Message{llm.User("Hello.")}
	for name, bad := range map[string]struct {
		messages []llm.Message
		options  host.TurnOptions
	}{
		"no message":         {},
		"blank":              {messages: []llm.Message{llm.User(" \n"), {Role: llm.RoleUser}}},
		"system alone":       {messages: []llm.Message{llm.System("Be brief.")}},
		"negative steps":     {hello, host.TurnOptions{MaxSteps: -1}},
		"a name twice":       {hello, host.TurnOptions{Tools: []host.Tool{look, look}}},
		"a tool with no Run": {hello, host.TurnOptions{Tools: []host.Tool{{Tool: look.Tool}}}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.Send(t.Context(), &llm.Request{Messages: bad.messages}, bad.options)
			wantError(t, err, host.ErrInvalidRequest)
		})
	}
	summaries, err := f.Conversations().List(t.Context())
	must(t, err)
	equal(t, "conversations", len(summaries), 0)
}
