// Package history mends a conversation so that a provider takes it, whichever wire it began on.
// The host has already removed the reasoning and signatures that belong to another issuer.
package history

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

// NoOutput stands in for an empty tool result, which some providers refuse.
const NoOutput = "(no output)"

// Mend returns the messages as wire can take them, and leaves the originals as they are:
//
//   - Each assistant turn with calls is followed by a user message that starts with one
//     result for each, in order. A missing result becomes an error result.
//   - A result without a call becomes user text.
//   - Call ids follow the rule and are unique.
//   - Opaque blocks of other wires, and assistant turns that say nothing, are left out.
//
// What it makes of a message depends on no later turn but that turn's results, which keeps prompt caches valid.
func Mend(messages []llm.Message, wire llm.Wire, rule IDRule) []llm.Message {
	m := mender{wire: wire, ids: idSet{rule: rule}, mended: make([]llm.Message, 0, len(messages)+1), answers: -1}
	for _, message := range messages {
		if message.Role == llm.RoleAssistant {
			m.assistant(message)
		} else {
			m.other(message)
		}
	}
	return m.mended
}

type mender struct {
	wire   llm.Wire
	ids    idSet
	mended []llm.Message
	// open has, by original id, the places that wait for a result, oldest first.
	open map[string][]place
	// answers is the index of the last message if it was made for results and holds nothing else, or -1.
	answers int
}

type place struct{ message, block int }

func (m *mender) isForeign(b llm.Block) bool {
	return b.Kind == llm.BlockOpaque && b.Extra.For(m.wire).JSON == nil
}

func says(b llm.Block) bool {
	return b.Kind != llm.BlockReasoning && (b.Kind != llm.BlockText || b.Text != "")
}

func (m *mender) assistant(message llm.Message) {
	message.Blocks = slices.DeleteFunc(slices.Clone(message.Blocks), m.isForeign)
	if !slices.ContainsFunc(message.Blocks, says) {
		return
	}
	m.mended, m.answers = append(m.mended, message), -1
	results := llm.Message{Role: llm.RoleUser}
	for i := range message.Blocks {
		if b := &message.Blocks[i]; b.Kind == llm.BlockToolCall {
			call := *b.ToolCall
			m.await(call.ID, place{len(m.mended), len(results.Blocks)})
			call.ID = m.ids.assign(call.ID)
			b.ToolCall = &call
			missing := &llm.ToolResult{CallID: call.ID, Blocks: []llm.Block{llm.Text("No result provided")}, IsError: true}
			results.Blocks = append(results.Blocks, llm.Block{Kind: llm.BlockToolResult, ToolResult: missing})
		}
	}
	if len(results.Blocks) > 0 {
		m.mended, m.answers = append(m.mended, results), len(m.mended)
	}
}

// await lets a later turn take over an id, as providers that number their calls from 0 need.
func (m *mender) await(id string, at place) {
	if m.open == nil {
		m.open = make(map[string][]place)
	}
	if waiting := m.open[id]; len(waiting) > 0 && waiting[0].message == at.message {
		m.open[id] = append(waiting, at)
	} else {
		m.open[id] = []place{at}
	}
}

func (m *mender) other(message llm.Message) {
	var rest []llm.Block
	for _, b := range message.Blocks {
		switch {
		case m.isForeign(b):
		case b.Kind != llm.BlockToolResult:
			rest = append(rest, b)
		case !m.answer(b):
			rest = append(rest, llm.Text(fmt.Sprintf("Result of the tool call %s:\n", b.ToolResult.CallID)))
			rest = append(rest, slices.DeleteFunc(slices.Clone(b.ToolResult.Blocks), m.isForeign)...)
		}
	}
	switch {
	case len(rest) == 0:
		return
	case message.Role == llm.RoleUser && m.answers >= 0:
		last := &m.mended[m.answers]
		last.Blocks, last.Extra = append(last.Blocks, rest...), message.Extra
	default:
		message.Blocks = rest
		m.mended = append(m.mended, message)
	}
	m.answers = -1
}

// answer puts a result in its call's place, and reports whether it has one.
func (m *mender) answer(b llm.Block) bool {
	waiting := m.open[b.ToolResult.CallID]
	if len(waiting) == 0 {
		return false
	}
	m.open[b.ToolResult.CallID] = waiting[1:]
	slot := &m.mended[waiting[0].message].Blocks[waiting[0].block]
	result := *b.ToolResult
	result.CallID = slot.ToolResult.CallID
	if slices.ContainsFunc(result.Blocks, m.isForeign) {
		result.Blocks = slices.DeleteFunc(slices.Clone(result.Blocks), m.isForeign)
	}
	b.ToolResult = &result
	*slot = b
	return true
}

// Object returns a call's arguments for a wire that takes only a JSON object. Others become {}.
func Object(call *llm.ToolCall) []byte {
	if arguments := []byte(call.Arguments); strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") && json.Valid(arguments) {
		return arguments
	}
	return []byte("{}")
}
