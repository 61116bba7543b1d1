package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/history"
)

func (e *encoder) messages(messages []llm.Message) {
	for i := range messages {
		m := &messages[i]
		// Results come first, since they must directly follow their calls.
		if results := e.toolResults(m.Blocks); results > 0 && results == len(m.Blocks) {
			continue
		}
		e.flushAttachments()
		e.leaveResults(m.Role)
		e.Object(extra(m.Extra), func() {
			if m.Role == llm.RoleSystem && e.options.DeveloperRole {
				e.Key("role").String("developer")
			} else {
				e.Key("role").String(string(m.Role))
			}
			if m.Role == llm.RoleAssistant {
				e.assistant(m)
			} else {
				e.content(m.Role, m.Blocks, false)
			}
		})
	}
	e.flushAttachments()
}

// leaveResults comes before each message that is no tool result.
func (e *encoder) leaveResults(next llm.Role) {
	if e.afterResult && e.options.AssistantAfterResults && next != llm.RoleAssistant {
		e.Object(nil, func() {
			e.Key("role").String(string(llm.RoleAssistant))
			e.Key("content").String("I have the results.")
		})
	}
	e.afterResult = false
}

// assistant edits the message's blocks, which are the mended history's own.
func (e *encoder) assistant(m *llm.Message) {
	for i := range m.Blocks {
		// Only an answer has annotations; no server takes them back.
		if b := &m.Blocks[i]; b.Kind == llm.BlockText && bytes.HasPrefix(extra(b.Extra), []byte(annotationsStart)) {
			b.Extra = nil
		}
	}
	r := e.reasoningOf(m.Blocks)
	e.content(m.Role, m.Blocks, r.field == thinkingPart)
	e.reasoning(r, m.Blocks)
	e.toolCalls(m.Blocks)
	if e.options.ToolResultName {
		e.called = m.ToolCalls()
	}
}

func isMedia(b llm.Block) bool { return b.Kind == llm.BlockImage || b.Kind == llm.BlockDocument }

// needsParts reports whether a block is more than a plain string can say.
func needsParts(b llm.Block) bool {
	return isMedia(b) || b.Kind == llm.BlockText && b.Text != "" && b.Cache != "" ||
		(b.Kind == llm.BlockText || b.Kind == llm.BlockOpaque) && len(extra(b.Extra)) > 0
}

// content is a string where it can be, and never null: all servers take that.
func (e *encoder) content(role llm.Role, blocks []llm.Block, withThinking bool) {
	e.Key("content")
	if !withThinking && !slices.ContainsFunc(blocks, needsParts) {
		e.joined(blocks, llm.BlockText)
		return
	}
	e.Array(func() {
		if withThinking {
			e.thinkingPart(blocks)
		}
		for _, b := range blocks {
			if isMedia(b) && role != llm.RoleUser {
				e.Refuse(llm.CodeUnsupportedContent, "%s: a message of the role %s cannot hold one", b.Kind, role)
			}
			if needsParts(b) || b.Kind == llm.BlockText && b.Text != "" {
				e.Object(extra(b.Extra), func() { e.part(b) })
			}
		}
	})
}

// joined writes the text of all blocks of one kind as one string.
func (e *encoder) joined(blocks []llm.Block, kind llm.BlockKind) {
	e.String("")
	for i := range blocks {
		if blocks[i].Kind == kind {
			e.Append(blocks[i].Text)
		}
	}
}

func (e *encoder) part(b llm.Block) {
	switch b.Kind {
	case llm.BlockText:
		e.Key("type").String("text")
		e.Key("text").String(b.Text)
	case llm.BlockImage:
		if !e.options.Images {
			e.Refuse(llm.CodeUnsupportedContent, "image: %s is not known to take images", e.model)
		}
		e.Key("type").String("image_url")
		e.Key("image_url").Object(extraIn(b.Extra, "image_url"), func() { e.Key("url").URL(b.Media) })
	case llm.BlockDocument:
		if !e.options.Documents {
			e.Refuse(llm.CodeUnsupportedContent, "document: %s does not take documents", e.model)
		} else if b.Media.URL != "" {
			e.Refuse(llm.CodeUnsupportedContent, "document: %s needs its data, not a URL", e.model)
		}
		e.Key("type").String("file")
		e.Key("file").Object(nil, func() {
			e.Key("filename").String(cmp.Or(b.Media.Name, "document"))
			e.Key("file_data").URL(b.Media)
		})
	default: // An opaque block is its extra and nothing else.
	}
	e.cacheControl(b.Cache)
}

func (e *encoder) toolResults(blocks []llm.Block) (count int) {
	for i := range blocks {
		if blocks[i].Kind == llm.BlockToolResult {
			e.Object(extra(blocks[i].Extra), func() { e.toolResult(blocks[i].ToolResult, count, blocks[i].Cache) })
			count, e.afterResult = count+1, true
		}
	}
	return count
}

func (e *encoder) toolResult(result *llm.ToolResult, index int, hint llm.CacheHint) {
	e.Key("role").String("tool")
	e.Key("tool_call_id").String(result.CallID)
	if index < len(e.called) {
		e.Key("name").String(e.called[index].Name)
	}
	placeholder := history.NoOutput
	for _, b := range result.Blocks {
		if isMedia(b) {
			b.Cache = ""
			e.attachments, placeholder = append(e.attachments, b), "(see the attachment below)"
		}
	}
	e.content(llm.RoleUser, []llm.Block{{Kind: llm.BlockText, Text: cmp.Or(result.Text(), placeholder), Cache: hint}}, false)
}

func (e *encoder) flushAttachments() {
	if len(e.attachments) == 0 {
		return
	}
	e.leaveResults(llm.RoleUser)
	e.Object(nil, func() {
		e.Key("role").String(string(llm.RoleUser))
		e.content(llm.RoleUser, slices.Insert(e.attachments, 0, llm.Text("Attached image(s) from tool result:")), false)
	})
	e.attachments = nil
}

func (e *encoder) toolCalls(blocks []llm.Block) {
	if !slices.ContainsFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.BlockToolCall }) {
		return
	}
	e.Key("tool_calls").Array(func() {
		for i := range blocks {
			if b := &blocks[i]; b.Kind == llm.BlockToolCall {
				e.Object(extra(b.Extra), func() { e.toolCall(b) })
			}
		}
	})
}

func (e *encoder) toolCall(b *llm.Block) {
	e.Key("id").String(b.ToolCall.ID)
	e.Key("type").String("function")
	e.Key("function").Object(nil, func() {
		e.Key("name").String(b.ToolCall.Name)
		arguments := cmp.Or(b.ToolCall.Arguments, "{}")
		if b.ToolCall.FreeForm { // Another model's call; servers parse arguments as JSON.
			input, _ := json.Marshal(b.ToolCall.Arguments) // Strings always marshal.
			arguments = `{"input":` + string(input) + "}"
		} else if e.options.ObjectArguments {
			arguments = string(history.Object(b.ToolCall))
		}
		e.Key("arguments").String(arguments)
	})
	if state, ok := b.Replay.For(llm.WireChat); ok && json.Valid([]byte(state)) {
		e.Key("extra_content").Raw([]byte(state))
	}
}
