package history_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/history"
)

func calls(ids ...string) llm.Message {
	m := llm.Message{Role: llm.RoleAssistant}
	for _, id := range ids {
		m.Blocks = append(m.Blocks, llm.Block{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: id, Name: "f"}})
	}
	return m
}

func result(id, text string) llm.Message {
	return llm.Message{Role: llm.RoleUser, Blocks: []llm.Block{
		{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: id, Blocks: []llm.Block{llm.Text(text)}}},
	}}
}

func sketch(messages []llm.Message) string {
	var turns []string
	for _, m := range messages {
		turn := string(m.Role[0]) + ":"
		for _, b := range m.Blocks {
			switch {
			case b.ToolCall != nil:
				turn += " call " + b.ToolCall.ID
			case b.ToolResult != nil:
				turn += fmt.Sprintf(" %s=%s", b.ToolResult.CallID, b.ToolResult.Text())
			default:
				turn += " " + strings.TrimSpace(b.Text)
			}
		}
		turns = append(turns, turn)
	}
	return strings.Join(turns, " | ")
}

func TestCallsAndResultsArePaired(t *testing.T) {
	foreign := llm.Block{Kind: llm.BlockOpaque, Extra: &llm.Extra{Wire: llm.WireGemini, JSON: []byte("{}")}}
	for want, messages := range map[string][]llm.Message{
		"a: call 1 call 2 | u: 1=x 2=y next":        {calls("1", "2"), result("2", "y"), result("1", "x"), llm.User("next")},
		"a: call 1 | u: 1=No result provided":       {calls("1")},
		"a: call 1 | u: 1=x | s: note":              {calls("1"), llm.System("note"), result("1", "x")},
		"a: call 1 | u: 1=late wait | a: ok":        {calls("1"), llm.User("wait"), llm.Assistant("ok"), result("1", "late")},
		"u: Result of the tool call 9: lost | u: a": {result("9", "lost"), llm.User("a")},
		"u: a | u: b": {
			llm.User("a"), llm.Assistant(""), {Role: llm.RoleAssistant, Blocks: []llm.Block{foreign, {Kind: llm.BlockReasoning, Text: "hm"}}}, llm.User("b"),
		},
	} {
		original := (&llm.Request{Messages: messages}).Clone().Messages
		if got := sketch(history.Mend(messages, llm.WireChat, history.IDRule{})); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if diff := cmp.Diff(original, messages); diff != "" {
			t.Errorf("the original changed: %s", diff)
		}
	}
}

func TestIDsAreAllowedUniqueAndStable(t *testing.T) {
	var messages []llm.Message
	for i, id := range []string{"a|b", "a_b", "", "", "call_0", "call_0", strings.Repeat("x", 400), strings.Repeat("x", 401), "abcDEF123"} {
		messages = append(messages, calls(id), result(id, fmt.Sprint(i)))
	}
	for pattern, rule := range map[string]history.IDRule{`^[\w-]{1,40}$`: {MaxLength: 40, Plain: true}, `^[a-zA-Z0-9]{9}$`: {Nine: true}} {
		mended, seen := history.Mend(messages, llm.WireChat, rule), map[string]bool{}
		for i := 0; i < len(mended); i += 2 {
			id, answer := mended[i].ToolCalls()[0].ID, mended[i+1].Blocks[0].ToolResult
			if seen[id] || !regexp.MustCompile(pattern).MatchString(id) || answer.CallID != id || answer.Text() != fmt.Sprint(i/2) {
				t.Errorf("call %d has the id %q and the result %+v", i/2, id, answer)
			}
			seen[id] = true
		}
		if !seen["abcDEF123"] {
			t.Error("an allowed id was rewritten")
		}
		if diff := cmp.Diff(mended[:12], history.Mend(messages[:12], llm.WireChat, rule)); diff != "" {
			t.Errorf("later turns changed earlier ones: %s", diff)
		}
	}
}
