package sessions_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/conversation"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const called = `assistant: [look {"at":"sky"}]`

func TestACutInAToolCallRunsTheToolOnce(t *testing.T) {
	for _, route := range []string{"chat", "responses", "messages", "gemini"} {
		t.Run(route, func(t *testing.T) {
			// The second cut comes after a call that is whole.
			f := start(t, mock.Sequence(calls("a").Spoil(mock.HalfToolCall), calls("a").Spoil(mock.Cut), calls("a"), text("It is blue.")))
			runs := 0
			c := f.talk("c", tool(&runs, "blue"))
			_, err := c.send(route+"/mock", llm.User("Colour?"))
			must(t, err)
			equal(t, "runs", runs, 1)
			equal(t, "history", c.lines(), []string{"user: Colour?", called, "user: [result blue]", "assistant: It is blue."})
			for _, kind := range []conversation.EntryType{conversation.AttemptFailed, conversation.RetryPlanned, conversation.RetryStarted} {
				equal(t, string(kind), len(f.entries("c", kind)), 2)
			}
			requests := f.provider.Requests()
			equal(t, "the retried request", string(requests[2].Body), string(requests[0].Body))
		})
	}
}

func TestStepsAreBounded(t *testing.T) {
	f := start(t, mock.Sequence(calls("a"), calls("a"), calls("a"), text("Done.")))
	runs := 0
	c := f.talk("c", tool(&runs, "blue"))
	c.options.MaxSteps = 3
	_, err := c.send("", llm.User("Look."))
	wantError(t, err, host.ErrTooManySteps)
	equal(t, "requests", len(f.provider.Requests()), 3)
	equal(t, "the next turn", c.say("Go on.").Message.Text(), "Done.")
	equal(t, "runs", runs, 3)
	contains(t, f.lastBody(), "interrupted", false)
}

func TestAToolsTroubleGoesToTheModel(t *testing.T) {
	for name, c := range map[string]struct {
		call mock.ToolCall
		run  func() (string, error)
		want string
	}{
		"error":     {mock.ToolCall{Name: "look", Arguments: "{}"}, func() (string, error) { return "", errors.New("too dark") }, "too dark"},
		"panic":     {mock.ToolCall{Name: "look", Arguments: "{}"}, func() (string, error) { panic("boom") }, "The tool panicked: boom"},
		"arguments": {mock.ToolCall{Name: "look", Arguments: "[]"}, nil, "the arguments do not fit"},
		"unknown":   {mock.ToolCall{Name: "leap", Arguments: "{}"}, nil, "There is no tool named leap"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, mock.Sequence(mock.Reply{ToolCalls: []mock.ToolCall{c.call}}, text("Sorry.")))
			talk := f.talk("c", toolFunc(c.run))
			talk.say("Look.")
			contains(t, talk.lines()[2], "[error "+c.want, true)
			contains(t, f.lastBody(), c.want, true)
		})
	}
}

func TestCallsThatShareAnIDEachGetTheirResult(t *testing.T) {
	f := start(t, mock.Sequence(calls("a", "a"), calls("a"), text("Done.")))
	runs := 0
	c := f.talk("c", toolFunc(func() (string, error) { runs++; return fmt.Sprint("run-", runs), nil }))
	_, err := c.send("messages/mock", llm.User("Look."))
	must(t, err)
	c.say("Thanks.")
	equal(t, "runs", runs, 3)
	for part, want := range map[string]bool{"run-1": true, "run-2": true, "run-3": true, "interrupted": false, "No result": false, "Result of the": false} {
		contains(t, f.lastBody(), part, want)
	}
}

func TestCancellingSkipsTheToolsThatAreLeft(t *testing.T) {
	f := start(t, mock.Sequence(calls("a", "b")))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := f.talk("c", toolFunc(func() (string, error) { cancel(); return "blue", nil }))
	_, err := c.Send(ctx, &llm.Request{Messages: []llm.Message{llm.User("Look.")}}, c.options)
	wantCode(t, err, llm.CodeAborted)
	equal(t, "results", c.lines()[2:], []string{"user: [result blue]", "user: [error The turn was cancelled before the tool ran.]"})
}

func TestTheCallerAnswersItsOwnTools(t *testing.T) {
	f := start(t, mock.Sequence(calls("a"), text("It is blue.")))
	c := f.talk("c")
	result, err := c.Send(t.Context(), &llm.Request{Messages: []llm.Message{llm.User("Look.")}, Tools: []llm.Tool{{Name: "look"}}}, c.options)
	must(t, err)
	answer := &llm.ToolResult{CallID: result.Message.ToolCalls()[0].ID, Blocks: []llm.Block{llm.Text("blue")}}
	_, err = c.send("", llm.Message{Role: llm.RoleUser, Blocks: []llm.Block{{Kind: llm.BlockToolResult, ToolResult: answer}}})
	must(t, err)
	equal(t, "history", c.lines(), []string{"user: Look.", called, "user: [result blue]", "assistant: It is blue."})
}

func TestARequiredToolBindsTheFirstStepOnly(t *testing.T) {
	f := start(t, mock.Sequence(calls("a"), text("Done.")))
	c := f.talk("c", tool(new(int), "blue"))
	_, err := c.Send(t.Context(), &llm.Request{Messages: []llm.Message{llm.User("Look.")}, ToolChoice: llm.ToolChoice{Mode: llm.ToolsRequired}}, c.options)
	must(t, err)
	contains(t, string(f.provider.Requests()[0].Body), `"required"`, true)
	contains(t, f.lastBody(), `"required"`, false)
}
