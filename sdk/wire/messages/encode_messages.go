package messages

import (
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/history"
)

func (e *encoder) system(blocks []llm.Block) {
	if slices.ContainsFunc(blocks, isMedia) {
		e.Refuse(llm.CodeUnsupportedContent, "the system prompt cannot hold an image or a document")
	}
	if len(blocks) > 0 {
		e.Key("system")
		e.blocks(blocks)
	}
}

func (e *encoder) messages() {
	if len(e.request.Messages) == 0 {
		e.Refuse(llm.CodeInvalidRequest, "messages: %s needs a user message that is not blank", e.request.Model)
	}
	e.Key("messages").Array(func() {
		for _, m := range e.request.Messages {
			if m.Role == llm.RoleAssistant && slices.ContainsFunc(m.Blocks, isMedia) {
				e.Refuse(llm.CodeUnsupportedContent, "an assistant message cannot hold an image or a document")
			}
			// Few models take a later system message, so only a client of this wire gets to send one.
			if m.Role == llm.RoleSystem && !fromOwnClient(e.request) {
				m.Role = llm.RoleUser
			}
			e.Object(extra(m.Extra), func() {
				e.Key("role").String(string(m.Role))
				e.Key("content")
				e.blocks(m.Blocks)
			})
		}
	})
}

func (e *encoder) blocks(blocks []llm.Block) {
	e.Array(func() {
		for i := range blocks {
			e.Object(extra(blocks[i].Extra), func() { e.block(&blocks[i]) })
		}
	})
}

func (e *encoder) block(b *llm.Block) {
	switch b.Kind {
	case llm.BlockText:
		e.Key("type").String("text")
		e.Key("text").String(b.Text)
	case llm.BlockReasoning:
		e.reasoning(b)
		return // Thinking takes no cache hint.
	case llm.BlockImage, llm.BlockDocument:
		e.media(b.Kind, b.Media)
	case llm.BlockToolCall:
		e.toolCall(b.ToolCall)
	case llm.BlockToolResult:
		e.toolResult(b.ToolResult)
	case llm.BlockOpaque: // It is its extra and nothing else.
	}
	e.cache(b.Cache, b.Extra)
}

func (e *encoder) reasoning(b *llm.Block) {
	if data, redacted := strings.CutPrefix(b.Replay.Data, redactedPrefix); redacted {
		e.Key("type").String("redacted_thinking")
		e.Key("data").String(data)
		return
	}
	e.Key("type").String("thinking")
	e.Key("thinking").String(b.Text)
	e.Key("signature").String(b.Replay.Data)
}

func (e *encoder) media(kind llm.BlockKind, media *llm.Media) {
	document := kind == llm.BlockDocument
	if document && !e.options.Documents || !document && !e.options.Images {
		e.Refuse(llm.CodeUnsupportedContent, "%s: %s is not known to take one", kind, e.request.Model)
	}
	e.Key("type").String(string(kind))
	e.Key("source").Object(nil, func() {
		switch {
		case media.URL != "":
			e.Key("type").String("url")
			e.Key("url").String(media.URL)
		case document && strings.HasPrefix(media.Type, "text/"):
			e.Key("type").String("text")
			e.Key("media_type").String("text/plain")
			e.Key("data").String(string(media.Data))
		default:
			e.Key("type").String("base64")
			e.Key("media_type").String(media.Type)
			e.Key("data").Base64("", media.Data)
		}
	})
	if document && media.Name != "" {
		e.Key("title").String(media.Name)
	}
}

func (e *encoder) toolCall(call *llm.ToolCall) {
	e.Key("type").String("tool_use")
	e.Key("id").String(call.ID)
	e.Key("name").String(call.Name)
	if call.FreeForm { // Another model's call.
		e.Key("input").Object(nil, func() { e.Key("input").String(call.Arguments) })
	} else {
		e.Key("input").Raw(history.Object(call))
	}
}

func (e *encoder) toolResult(result *llm.ToolResult) {
	e.Key("type").String("tool_result")
	e.Key("tool_use_id").String(result.CallID)
	e.Key("content")
	if b := result.Blocks[0]; len(result.Blocks) == 1 && b.Kind == llm.BlockText && b.Cache == "" && extra(b.Extra) == nil {
		e.String(b.Text)
	} else {
		e.blocks(result.Blocks)
	}
	if result.IsError {
		e.Key("is_error").Bool(true)
	}
}
