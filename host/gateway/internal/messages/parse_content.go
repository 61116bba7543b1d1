package messages

import (
	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

func (p parser) conversation(system, messages jsondoc.Value) {
	if blocks := p.blocks(system, llm.RoleSystem); len(blocks) > 0 && (system.Kind() == jsondoc.Array || blocks[0].Text != "") {
		p.Messages = append(p.Messages, llm.Message{Role: llm.RoleSystem, Blocks: blocks})
	}
	before := len(p.Messages)
	// turn is the assistant's so far. Some clients send each of its blocks as a message.
	var turn []dialect.Item
	for v := range messages.Items() {
		m := llm.Message{Role: role(v.Required().Get("role")), Extra: dialect.Extra(wire, v, "role", "content")}
		content := v.Get("content").Required()
		if m.Role != llm.RoleAssistant {
			p.endTurn(turn)
			turn, m.Blocks = nil, p.blocks(content, m.Role)
			p.Messages = append(p.Messages, m)
			continue
		}
		if len(turn) == 0 {
			p.Messages = append(p.Messages, m)
		}
		turn = p.appendItems(turn, content)
	}
	if p.endTurn(turn); len(p.Messages) == before {
		messages.Fail("must have at least one message")
	}
}

func (p parser) endTurn(turn []dialect.Item) {
	if len(turn) > 0 {
		p.Messages[len(p.Messages)-1].Blocks = dialect.Restore(turn)
	}
}

func role(v jsondoc.Value) llm.Role {
	r := llm.Role(v.Required().Text())
	if r != llm.RoleUser && r != llm.RoleAssistant && r != llm.RoleSystem {
		v.Fail("must be user, assistant or system")
	}
	return r
}

// isPlain reports whether content is a string, and notes a mistake if it is not an array either.
func isPlain(content jsondoc.Value) bool {
	kind := content.Kind()
	if kind != jsondoc.String && kind != jsondoc.Array && kind != jsondoc.Null {
		content.Fail("must be a string or an array, not %v", kind)
	}
	return kind == jsondoc.String
}

// appendItems reads an assistant's content, with the state in its reasoning.
func (p parser) appendItems(items []dialect.Item, content jsondoc.Value) []dialect.Item {
	if isPlain(content) {
		return append(items, dialect.Item{Block: llm.Text(content.Text())})
	}
	for v := range content.Items() {
		item := dialect.Item{Block: llm.Block{Kind: llm.BlockReasoning}}
		switch v.Get("type").Text() {
		case "thinking":
			item.Text, item.State = v.Get("thinking").Text(), v.Get("signature").Text()
			item.Extra = dialect.Extra(wire, v, "type", "thinking", "signature", "cache_control")
		case "redacted_thinking":
			item.State, item.Extra = v.Get("data").Text(), dialect.Extra(wire, v, "type", "data", "cache_control")
		default:
			item.Block = p.block(v, llm.RoleAssistant)
		}
		items = append(items, item)
	}
	return items
}

func (p parser) blocks(content jsondoc.Value, role llm.Role) (blocks []llm.Block) {
	if isPlain(content) {
		return []llm.Block{llm.Text(content.Text())}
	}
	for v := range content.Items() {
		blocks = append(blocks, p.block(v, role))
	}
	return blocks
}

func (p parser) block(v jsondoc.Value, role llm.Role) (b llm.Block) {
	switch kind := name(v.Required().Get("type")); {
	case kind == "text":
		b = llm.Text(v.Get("text").Required().Text())
		b.Cache, b.Extra = cacheAndExtra(v, "type", "text")
	case kind == "image":
		b = p.media(v, llm.BlockImage)
	case kind == "document":
		b = p.media(v, llm.BlockDocument)
	case kind == "tool_use" && role == llm.RoleAssistant:
		call := &llm.ToolCall{ID: name(v.Get("id")), Name: name(v.Get("name")), Arguments: string(v.Get("input").Required().Raw())}
		b = llm.Block{Kind: llm.BlockToolCall, ToolCall: call}
		b.Cache, b.Extra = cacheAndExtra(v, "type", "id", "name", "input")
	case kind == "tool_result" && role == llm.RoleUser:
		// A result holds what a system prompt may, so results do not nest.
		result := &llm.ToolResult{CallID: name(v.Get("tool_use_id")), Blocks: p.blocks(v.Get("content"), llm.RoleSystem), IsError: v.Get("is_error").Bool()}
		b = llm.Block{Kind: llm.BlockToolResult, ToolResult: result}
		b.Cache, b.Extra = cacheAndExtra(v, "type", "tool_use_id", "content", "is_error")
	case kind == "tool_result":
		v.Fail("a tool_result belongs directly in a user message")
	case kind == "tool_use", kind == "thinking", kind == "redacted_thinking":
		v.Fail("a %s block belongs in an assistant message", kind)
	default:
		// Another model can go on without what a hosted tool did, but not without what the user said.
		if role != llm.RoleAssistant {
			p.needsOwnWireFor("content", kind)
		}
		b = opaque(v)
	}
	return b
}

func opaque(v jsondoc.Value) llm.Block {
	return llm.Block{Kind: llm.BlockOpaque, Extra: dialect.Opaque(wire, v)}
}

func (p parser) media(v jsondoc.Value, kind llm.BlockKind) llm.Block {
	b := llm.Block{Kind: kind}
	source := v.Get("source").Required()
	switch data, from := source.Get("data"), name(source.Get("type")); {
	case from == "base64":
		b.Media = &llm.Media{Type: name(source.Get("media_type")), Data: dialect.Base64(data, name(data))}
	case from == "url":
		name(source.Get("url"))
		b.Media = dialect.MediaAt(source.Get("url"))
	case from == "text" && kind == llm.BlockDocument:
		b.Media = &llm.Media{Type: "text/plain", Data: []byte(name(data))}
	default:
		p.needsOwnWireFor("a source", from)
		return opaque(v)
	}
	if v.Get("citations").Get("enabled").Bool() {
		p.NeedsOwnWire("a document's citations")
	}
	if v.Get("context").Text() != "" {
		p.NeedsOwnWire("a document's context")
	}
	b.Media.Name = v.Get("title").Text()
	b.Cache, b.Extra = cacheAndExtra(v, "type", "source", "title")
	return b
}
