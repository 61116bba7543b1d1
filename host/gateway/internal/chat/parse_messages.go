package chat

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

func (p *parser) messages(list jsondoc.Value) {
	afterResult := false
	for v := range list.Required().Items() {
		role := v.Get("role").Required()
		switch role.Text() {
		case "system", "developer":
			p.Messages = append(p.Messages, p.prompt(llm.RoleSystem, v))
		case "user":
			p.Messages = append(p.Messages, p.prompt(llm.RoleUser, v))
		case "assistant":
			p.Messages = append(p.Messages, p.assistant(v))
		case "tool":
			if !afterResult {
				p.Messages = append(p.Messages, llm.Message{Role: llm.RoleUser})
			}
			last := &p.Messages[len(p.Messages)-1]
			last.Blocks = append(last.Blocks, p.toolResult(v))
		default:
			role.Fail("must be system, developer, user, assistant or tool")
		}
		afterResult = role.Text() == "tool"
	}
	if len(p.Messages) == 0 {
		list.Fail("must not be empty")
	}
}

func (p *parser) prompt(role llm.Role, v jsondoc.Value) llm.Message {
	blocks := p.content(role, v.Get("content").Required())
	return llm.Message{Role: role, Blocks: cachedAtEnd(blocks, v), Extra: extra(v, "role", "content", "cache_control")}
}

func (p *parser) assistant(v jsondoc.Value) llm.Message {
	if call := v.Get("function_call"); call.Exists() {
		call.Fail("is not supported: use tool_calls")
	}
	if v.Get("audio").Exists() {
		p.NeedsOwnWire("an assistant message's audio")
	}
	var items []dialect.Item
	for _, b := range append(p.content(llm.RoleAssistant, v.Get("content")), llm.Text(v.Get("refusal").Text())) {
		if b.Kind != llm.BlockText || b.Text != "" {
			items = append(items, dialect.Item{Block: b})
		}
	}
	for call := range v.Get("tool_calls").Items() {
		items = append(items, dialect.Item{Block: parseCall(call)})
	}
	reasoning := cmp.Or(v.Get("reasoning_content").Text(), v.Get("reasoning").Text())
	blocks := dialect.RestoreMerged(reasoning, states(v.Get("reasoning_details")), items)
	// Clients echo an answer's annotations, and the SDKs' parsed; no server takes them back.
	rest := extra(v, "role", "content", "refusal", "tool_calls", "reasoning_content", "reasoning", "reasoning_details", "cache_control", "annotations", "parsed")
	return llm.Message{Role: llm.RoleAssistant, Blocks: cachedAtEnd(blocks, v), Extra: rest}
}

func states(details jsondoc.Value) (found []string) {
	for entry := range details.Items() {
		if entry.Get("type").Text() == typeEncrypted {
			found = append(found, entry.Get("data").Text())
		}
	}
	return found
}

func (p *parser) toolResult(v jsondoc.Value) llm.Block {
	result := &llm.ToolResult{CallID: v.Get("tool_call_id").Required().Text(), Blocks: p.content(llm.RoleUser, v.Get("content"))}
	hint := cacheHint(v)
	for i := range result.Blocks {
		b := &result.Blocks[i]
		if b.Kind == llm.BlockOpaque {
			v.Get("content").Fail("may hold only text, images and files with their data")
		}
		hint, b.Cache = cmp.Or(hint, b.Cache), "" // Providers cache a result as a whole.
	}
	// A route that wants the tool's name takes it from the call.
	return llm.Block{Kind: llm.BlockToolResult, ToolResult: result, Cache: hint, Extra: extra(v, "role", "content", "tool_call_id", "name", "cache_control")}
}

func (p *parser) content(role llm.Role, v jsondoc.Value) (blocks []llm.Block) {
	if v.Kind() == jsondoc.String {
		return []llm.Block{llm.Text(v.Text())}
	}
	if v.Exists() && v.Kind() != jsondoc.Array {
		v.Fail("must be a string or an array, not %v", v.Kind())
	}
	for part := range v.Items() {
		blocks = append(blocks, p.part(role, part))
	}
	return blocks
}

func (p *parser) part(role llm.Role, v jsondoc.Value) (b llm.Block) {
	kind := name(v.Get("type"))
	switch {
	case kind == "text" || kind == "refusal":
		b = llm.Text(v.Get(kind).Required().Text())
	case kind == "image_url":
		b = llm.Block{Kind: llm.BlockImage, Media: image(v.Get(kind).Required())}
	case kind == "file" && !v.Get(kind).Get("file_id").Exists():
		b = llm.Block{Kind: llm.BlockDocument, Media: document(v.Get(kind).Required())}
	default:
		if role != llm.RoleAssistant {
			p.NeedsOwnWire(opaqueName(kind))
		}
		return llm.Block{Kind: llm.BlockOpaque, Extra: dialect.Opaque(llm.WireChat, v)}
	}
	b.Cache, b.Extra = cacheHint(v), extra(v, "type", kind, "cache_control")
	if kind == "image_url" {
		b.Extra = withInner(b.Extra, kind, v.Get(kind), "url")
	}
	return b
}

func opaqueName(kind string) string {
	if kind == "file" {
		return "file_id"
	}
	return fmt.Sprintf("the content type %.64q", kind)
}

// image takes a bare URL too, as Mistral's clients send it.
func image(v jsondoc.Value) *llm.Media {
	if v.Kind() != jsondoc.String {
		v = v.Get("url")
	}
	name(v)
	return dialect.MediaAt(v)
}

// document takes a URL, or bare base64 of a PDF, which is the only kind of file that OpenAI reads here.
func document(file jsondoc.Value) (media *llm.Media) {
	data := file.Get("file_data")
	if text := name(data); strings.Contains(text, ":") {
		media = dialect.MediaAt(data)
	} else {
		media = &llm.Media{Type: "application/pdf", Data: dialect.Base64(data, text)}
	}
	media.Name = file.Get("filename").Text()
	return media
}

// cacheHint reads an object's cache_control, which routers have borrowed from Anthropic.
func cacheHint(object jsondoc.Value) llm.CacheHint {
	switch control := object.Get("cache_control"); {
	case !control.Exists():
		return ""
	case control.Get("ttl").Text() == "1h":
		return llm.CacheLong
	default:
		return llm.CacheShort
	}
}

// cachedAtEnd puts a hint on a whole message on its last block.
func cachedAtEnd(blocks []llm.Block, message jsondoc.Value) []llm.Block {
	if hint := cacheHint(message); hint != "" && len(blocks) > 0 {
		blocks[len(blocks)-1].Cache = hint
	}
	return blocks
}
