package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

func (e *encoder) messages(messages []llm.Message) {
	for i := range messages {
		m := &messages[i]
		// Results come first, since they must directly follow their calls.
		if results := e.toolResults(m.Blocks); results > 0 && results == len(m.Blocks) {
			continue
		}
		e.flushAttachments()
		e.Object(extra(m.Extra), func() {
			e.Key("role").String(string(m.Role))
			e.content(m.Role, m.Blocks)
			if m.Role == llm.RoleAssistant {
				e.reasoning(m.Blocks)
				e.toolCalls(m.Blocks)
			}
		})
	}
	e.flushAttachments()
}

func isMedia(b llm.Block) bool { return b.Kind == llm.BlockImage || b.Kind == llm.BlockDocument }

// needsParts reports whether a block is more than a plain string can say.
func needsParts(b llm.Block) bool {
	return isMedia(b) || (b.Kind == llm.BlockText || b.Kind == llm.BlockOpaque) && len(extra(b.Extra)) > 0
}

// content is a string where it can be, and never null: all servers take that.
func (e *encoder) content(role llm.Role, blocks []llm.Block) {
	e.Key("content")
	if !slices.ContainsFunc(blocks, needsParts) {
		e.joined(blocks, llm.BlockText)
		return
	}
	e.Array(func() {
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
		e.Key("image_url").Object(nil, func() { e.Key("url").URL(b.Media) })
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
}

func (e *encoder) toolResults(blocks []llm.Block) (count int) {
	for i := range blocks {
		if blocks[i].Kind == llm.BlockToolResult {
			count++
			e.Object(extra(blocks[i].Extra), func() { e.toolResult(blocks[i].ToolResult) })
		}
	}
	return count
}

func (e *encoder) toolResult(result *llm.ToolResult) {
	e.Key("role").String("tool")
	e.Key("tool_call_id").String(result.CallID)
	e.Key("content")
	placeholder := "(no output)"
	for _, b := range result.Blocks {
		if isMedia(b) {
			e.attachments, placeholder = append(e.attachments, b), "(see the attachment below)"
		}
	}
	if slices.ContainsFunc(result.Blocks, func(b llm.Block) bool { return b.Kind == llm.BlockText && b.Text != "" }) {
		e.joined(result.Blocks, llm.BlockText)
	} else {
		e.String(placeholder)
	}
}

func (e *encoder) flushAttachments() {
	if len(e.attachments) == 0 {
		return
	}
	e.Object(nil, func() {
		e.Key("role").String(string(llm.RoleUser))
		e.content(llm.RoleUser, slices.Insert(e.attachments, 0, llm.Text("Attached image(s) from tool result:")))
	})
	e.attachments = nil
}

// reasoning sends a turn's reasoning back. Its replay state is the name of the field
// that it came in, or the array of its details.
func (e *encoder) reasoning(blocks []llm.Block) {
	var state string
	var hasText bool
	for i := range blocks {
		if b := &blocks[i]; b.Kind == llm.BlockReasoning {
			data, _ := b.Replay.For(llm.WireChat)
			state, hasText = cmp.Or(state, data), hasText || b.Text != ""
		}
	}
	field := e.options.ReasoningField
	if strings.HasPrefix(state, "[") && json.Valid([]byte(state)) {
		e.Key("reasoning_details").Raw([]byte(state))
	} else if names := reasoningFields(); field == "" && slices.Contains(names[:], state) {
		field = state
	}
	if field != "" && (hasText || e.options.AlwaysReasoning) {
		e.Key(field)
		e.joined(blocks, llm.BlockReasoning)
	}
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
		}
		e.Key("arguments").String(arguments)
	})
	if state, ok := b.Replay.For(llm.WireChat); ok && json.Valid([]byte(state)) {
		e.Key("extra_content").Raw([]byte(state))
	}
}
