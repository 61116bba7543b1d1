package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/history"
	"github.com/llmhost/llmhost/sdk/wire/internal/jsonw"
)

func (e *encoder) input(messages []llm.Message) {
	e.freeForm = make(map[string]bool)
	for _, m := range history.Mend(e.answerOpaqueCalls(messages), llm.WireResponses, history.IDRule{MaxLength: maxIDLength, Plain: true}) {
		if m.Role == llm.RoleAssistant {
			e.assistant(m)
		} else {
			e.prompt(m)
		}
	}
}

// answerOpaqueCalls makes the result of an opaque call, such as a local_shell_call, opaque
// too. Otherwise it would be taken for a result without a call.
func (e *encoder) answerOpaqueCalls(messages []llm.Message) []llm.Message {
	messages = slices.Clone(messages)
	opaque := make(map[string]bool)
	for i, m := range messages {
		shared := true
		for j, b := range m.Blocks {
			switch {
			case b.Kind == llm.BlockOpaque:
				if id := membersOf(extra(b.Extra)).text("call_id"); id != "" {
					opaque[id] = true
				}
			case b.Kind == llm.BlockToolCall:
				delete(opaque, b.ToolCall.ID)
			case b.Kind == llm.BlockToolResult && opaque[b.ToolResult.CallID]:
				if shared {
					messages[i].Blocks, shared = slices.Clone(m.Blocks), false
				}
				messages[i].Blocks[j] = e.opaqueResult(b)
			}
		}
	}
	return messages
}

func (e *encoder) opaqueResult(b llm.Block) llm.Block {
	apart := encoder{Writer: jsonw.New(&llm.Request{}), options: e.options, model: e.model}
	apart.Object(extra(b.Extra), func() { apart.toolResult(b.ToolResult) })
	item, err := apart.Bytes()
	if err != nil {
		return b // It is refused again when it is written as user content.
	}
	return llm.Block{Kind: llm.BlockOpaque, Extra: asExtra(item)}
}

// isPart reports whether a block is content of a message, and not an item of its own.
func isPart(b llm.Block) bool {
	if b.Kind == llm.BlockOpaque {
		name := membersOf(extra(b.Extra)).text("type")
		return strings.HasPrefix(name, "input_") || strings.HasPrefix(name, "output_") || name == "refusal"
	}
	return b.Kind == llm.BlockText || b.Kind == llm.BlockImage || b.Kind == llm.BlockDocument
}

// leadingParts counts the blocks at the start that are content.
func leadingParts(blocks []llm.Block) int {
	if n := slices.IndexFunc(blocks, func(b llm.Block) bool { return !isPart(b) }); n >= 0 {
		return n
	}
	return len(blocks)
}

func isBlank(b llm.Block) bool { return b.Kind == llm.BlockText && b.Text == "" }

func isPlain(b llm.Block) bool { return b.Kind == llm.BlockText && len(extra(b.Extra)) == 0 }

// prompt writes a system or user message: each run of content as one item, between the other items.
func (e *encoder) prompt(m llm.Message) {
	role := string(m.Role)
	if m.Role == llm.RoleSystem && e.options.DeveloperRole {
		role = "developer"
	}
	for rest := m.Blocks; len(rest) > 0; {
		n := leadingParts(rest)
		if n == 0 {
			e.item(&rest[0], "")
			rest = rest[1:]
			continue
		}
		e.Object(extra(m.Extra), func() {
			e.Key("role").String(cmp.Or(membersOf(extra(m.Extra)).text("role"), role))
			e.Key("content")
			if n == 1 && isPlain(rest[0]) && m.Role == llm.RoleSystem {
				e.String(rest[0].Text)
			} else {
				e.parts(rest[:n], m.Role)
			}
		})
		rest = rest[n:]
	}
}

// assistant writes a turn's items in order. Reasoning is refused without the item that
// followed it, and that item's id without the reasoning, so each is left out if it is alone.
func (e *encoder) assistant(m llm.Message) {
	blocks := slices.DeleteFunc(m.Blocks, isBlank) // Mend made this slice.
	for len(blocks) > 0 && blocks[len(blocks)-1].Kind == llm.BlockReasoning {
		blocks = blocks[:len(blocks)-1]
	}
	reasoned, fields := false, extra(m.Extra)
	for len(blocks) > 0 {
		b, s, n := &blocks[0], stateOf(&blocks[0]), 1
		if !reasoned && b.Kind != llm.BlockReasoning || len(s.ID) > maxIDLength {
			s.ID = ""
		}
		switch {
		case b.Kind == llm.BlockReasoning:
			if reasoned = s.holdsReasoning(); reasoned {
				e.Object(extra(b.Extra), func() { e.reasoning(s) })
			}
		case isPart(*b):
			for n < len(blocks) && blocks[n].Replay == nil && isPart(blocks[n]) {
				n++
			}
			e.Object(fields, func() { e.answer(blocks[:n], s) })
			fields = nil // They may hold an id, which only one item can have.
		default:
			e.item(b, s.ID)
		}
		blocks = blocks[n:]
	}
}

func (e *encoder) reasoning(s state) {
	list := func(key string, parts []part) {
		e.Key(key).Array(func() {
			for _, p := range parts {
				e.Object(nil, func() {
					e.Key("type").String(p.Type)
					e.Key("text").String(p.Text)
				})
			}
		})
	}
	e.Key("type").String("reasoning")
	e.optional("id", s.ID)
	list("summary", s.Summary)
	if len(s.Content) > 0 {
		list("content", s.Content)
	}
	e.optional("encrypted_content", s.Encrypted)
}

func (e *encoder) answer(blocks []llm.Block, s state) {
	e.Key("type").String("message")
	e.Key("role").String("assistant")
	e.optional("id", s.ID)
	e.Key("status").String("completed")
	e.optional("phase", s.Phase)
	e.Key("content")
	e.parts(blocks, llm.RoleAssistant)
}

// item writes a tool call, a tool result or an opaque item.
func (e *encoder) item(b *llm.Block, id string) {
	e.Object(extra(b.Extra), func() {
		switch b.Kind {
		case llm.BlockToolCall:
			e.toolCall(b.ToolCall, id)
		case llm.BlockToolResult:
			e.toolResult(b.ToolResult)
		default: // An opaque item is its extra and nothing else.
		}
	})
}

func (e *encoder) toolCall(call *llm.ToolCall, id string) {
	if call.FreeForm {
		e.freeForm[call.ID] = true
		e.Key("type").String(typeCustomCall)
		e.Key("input").String(call.Arguments)
	} else {
		e.Key("type").String(typeFunctionCall)
		e.Key("arguments").String(cmp.Or(call.Arguments, "{}"))
	}
	e.optional("id", id)
	e.Key("call_id").String(call.ID)
	e.Key("name").String(call.Name)
}

func (e *encoder) toolResult(result *llm.ToolResult) {
	if e.freeForm[result.CallID] {
		e.Key("type").String("custom_tool_call_output")
	} else {
		e.Key("type").String("function_call_output")
	}
	e.Key("call_id").String(result.CallID)
	e.Key("output")
	if slices.ContainsFunc(result.Blocks, func(b llm.Block) bool { return !isPlain(b) }) {
		e.parts(result.Blocks, llm.RoleUser)
	} else {
		e.String(cmp.Or(result.Text(), history.NoOutput))
	}
}

func (e *encoder) parts(blocks []llm.Block, role llm.Role) {
	e.Array(func() {
		for i := range blocks {
			b := &blocks[i]
			if b.Media != nil && role == llm.RoleAssistant {
				e.Refuse(llm.CodeUnsupportedContent, "%s: a message of the role %s cannot hold one", b.Kind, role)
			}
			if b.Kind != llm.BlockOpaque || len(extra(b.Extra)) > 0 {
				e.Object(extra(b.Extra), func() { e.part(b, role) })
			}
		}
	})
}

func (e *encoder) part(b *llm.Block, role llm.Role) {
	own := membersOf(extra(b.Extra))
	switch b.Kind {
	case llm.BlockText:
		if role != llm.RoleAssistant {
			e.Key("type").String("input_text")
		} else if e.Key("type").String("output_text"); own["annotations"] == nil {
			e.Key("annotations").Array(func() {})
		}
		e.Key("text").String(b.Text)
	case llm.BlockImage:
		if !e.options.Images {
			e.Refuse(llm.CodeUnsupportedContent, "image: %s is not known to take images", e.model)
		}
		e.Key("type").String("input_image")
		e.Key("detail").String(cmp.Or(own.text("detail"), "auto"))
		e.Key("image_url").URL(b.Media)
	case llm.BlockDocument:
		e.document(b.Media)
	default: // An opaque block is its extra and nothing else.
	}
}

func (e *encoder) document(media *llm.Media) {
	if !e.options.Documents {
		e.Refuse(llm.CodeUnsupportedContent, "document: %s does not take documents", e.model)
	}
	e.Key("type").String("input_file")
	if media.URL != "" {
		e.Key("file_url").String(media.URL)
		return
	}
	e.Key("filename").String(cmp.Or(media.Name, "document"))
	e.Key("file_data").URL(media)
}
