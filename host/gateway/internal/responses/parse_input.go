package responses

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

func (p *parser) conversation(body jsondoc.Value) {
	if text := body.Get("instructions").Text(); text != "" {
		p.Messages = append(p.Messages, llm.System(text))
	}
	input := body.Get("input").Required()
	if input.Kind() == jsondoc.String {
		p.Messages = append(p.Messages, llm.User(input.Text()))
	} else {
		for v := range input.Items() {
			p.item(v)
		}
		p.endTurn()
	}
	if len(p.Messages) == 0 {
		input.Fail("must hold a message")
		return
	}
	if last := p.Messages[len(p.Messages)-1].Blocks; body.Get("prompt_cache_retention").Text() == "24h" && len(last) > 0 {
		last[len(last)-1].Cache = llm.CacheLong
	}
}

// itemExtra leaves out the id and status, which are the gateway's and mean nothing to a provider.
func itemExtra(v jsondoc.Value, known ...string) *llm.Extra {
	return dialect.Extra(wire, v, append(known, "type", "id", "status")...)
}

func (p *parser) item(v jsondoc.Value) {
	kind := v.Get("type").Text()
	if kind == "" && v.Get("id").Exists() && !v.Get("role").Exists() {
		kind = "item_reference"
	}
	switch kind {
	case "", "message":
		p.message(v)
	case "reasoning":
		block := llm.Block{Kind: llm.BlockReasoning, Extra: itemExtra(v, "summary", "content", "encrypted_content")}
		block.Text = cmp.Or(joinParts(v.Get("summary"), "\n\n"), joinParts(v.Get("content"), ""))
		p.turn = append(p.turn, dialect.Item{Block: block, State: v.Get("encrypted_content").Text()})
	case "function_call":
		p.call(v, "arguments", false)
	case "custom_tool_call":
		p.call(v, "input", true)
	case "function_call_output", "custom_tool_call_output":
		result := &llm.ToolResult{CallID: nonEmpty(v.Get("call_id")), Blocks: p.content(v.Get("output"))}
		p.result(llm.Block{Kind: llm.BlockToolResult, ToolResult: result, Extra: itemExtra(v, "call_id", "output")})
	case "item_reference":
		v.Fail("an item_reference is not supported, since the gateway stores nothing: set store to false and send the item itself")
	default:
		if !p.loadingItem(v, kind) {
			p.opaqueItem(v, kind)
		}
	}
}

func joinParts(parts jsondoc.Value, separator string) string {
	var texts []string
	for part := range parts.Items() {
		texts = append(texts, part.Get("text").Text())
	}
	return strings.Join(texts, separator)
}

func (p *parser) message(v jsondoc.Value) {
	message := llm.Message{Blocks: p.content(v.Get("content")), Extra: itemExtra(v, "role", "content")}
	switch role := v.Get("role"); role.Required().Text() {
	case "assistant":
		for _, block := range message.Blocks {
			p.turn = append(p.turn, dialect.Item{Block: block})
		}
		p.turnExtra = cmp.Or(p.turnExtra, message.Extra)
		return
	case "user":
		message.Role = llm.RoleUser
	case "system", "developer":
		message.Role = llm.RoleSystem
	default:
		role.Fail("must be user, assistant, system or developer")
	}
	p.endTurn()
	p.Messages = append(p.Messages, message)
}

func (p *parser) call(v jsondoc.Value, key string, freeForm bool) {
	call := &llm.ToolCall{ID: nonEmpty(v.Get("call_id")), Name: calledName(v), Arguments: v.Get(key).Required().Text(), FreeForm: freeForm}
	// The SDKs' parsing helpers add parsed_arguments, which providers refuse.
	extra := itemExtra(v, "call_id", "name", "namespace", "parsed_arguments", key)
	p.turn = append(p.turn, dialect.Item{Block: llm.Block{Kind: llm.BlockToolCall, ToolCall: call, Extra: extra}})
}

// opaqueItem lets other wires leave out what a hosted tool did, but nothing that the client supplies.
func (p *parser) opaqueItem(v jsondoc.Value, kind string) {
	block := llm.Block{Kind: llm.BlockOpaque, Extra: dialect.Opaque(wire, v)}
	if strings.HasSuffix(kind, "_call") || kind == "mcp_list_tools" || kind == "mcp_approval_request" {
		p.turn = append(p.turn, dialect.Item{Block: block})
		return
	}
	p.NeedsOwnWire(fmt.Sprintf("the item %.64s", kind))
	p.result(block)
}

// result adds a block to the user message that holds the results before it, or to a new one.
func (p *parser) result(block llm.Block) {
	p.endTurn()
	if n := len(p.Messages); n > 0 {
		if last := &p.Messages[n-1]; len(last.Blocks) > 0 && last.Blocks[0].Kind == llm.BlockToolResult {
			last.Blocks = append(last.Blocks, block)
			return
		}
	}
	p.Messages = append(p.Messages, llm.Message{Role: llm.RoleUser, Blocks: []llm.Block{block}})
}

func (p *parser) endTurn() {
	if blocks := dialect.Restore(p.turn); len(blocks) > 0 {
		p.Messages = append(p.Messages, llm.Message{Role: llm.RoleAssistant, Blocks: blocks, Extra: p.turnExtra})
	}
	p.turn, p.turnExtra = p.turn[:0], nil
}

func (p *parser) content(v jsondoc.Value) (blocks []llm.Block) {
	if v.Required().Kind() == jsondoc.String {
		return []llm.Block{llm.Text(v.Text())}
	}
	for part := range v.Items() {
		blocks = append(blocks, p.part(part))
	}
	return blocks
}

func (p *parser) part(v jsondoc.Value) llm.Block {
	kind := nonEmpty(v.Get("type"))
	switch {
	case kind == "input_text", kind == "output_text", kind == "text":
		return llm.Block{Kind: llm.BlockText, Text: v.Get("text").Required().Text(), Extra: dialect.Extra(wire, v, "type", "text", "logprobs", "parsed")}
	case kind == "refusal":
		return llm.Text(v.Get("refusal").Required().Text())
	case v.Get("file_id").Exists():
		p.NeedsOwnWire("file_id")
	case kind == "input_image":
		return llm.Block{Kind: llm.BlockImage, Media: mediaAt(v.Get("image_url")), Extra: dialect.Extra(wire, v, "type", "image_url")}
	case kind == "input_file":
		return llm.Block{Kind: llm.BlockDocument, Media: document(v), Extra: dialect.Extra(wire, v, "type", "filename", "file_data", "file_url")}
	default:
		p.NeedsOwnWire(fmt.Sprintf("the content %.64s", kind))
	}
	return llm.Block{Kind: llm.BlockOpaque, Extra: dialect.Opaque(wire, v)}
}

func mediaAt(v jsondoc.Value) *llm.Media {
	nonEmpty(v)
	return dialect.MediaAt(v)
}

func document(v jsondoc.Value) (media *llm.Media) {
	switch address, data := v.Get("file_url"), v.Get("file_data"); {
	case address.Exists():
		media = mediaAt(address)
	case strings.HasPrefix(data.Required().Text(), "data:"):
		media = mediaAt(data)
	default: // Bare base64 names no type, and PDF is the one that every wire takes.
		media = &llm.Media{Type: "application/pdf", Data: dialect.Base64(data, data.Text())}
	}
	media.Name = v.Get("filename").Text()
	return media
}
