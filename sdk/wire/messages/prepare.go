package messages

import (
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/internal/history"
)

const maxBreakpoints = 4

// prepare returns a copy of the request with only what the API takes, and apart from it
// the blocks of the leading system messages.
func prepare(original *llm.Request, options Options) (request *llm.Request, system []llm.Block) {
	request = original.Clone()
	for i := range request.Messages {
		request.Messages[i].Blocks = sendable(request.Messages[i].Blocks, options)
	}
	messages := history.Mend(request.Messages, llm.WireMessages, history.IDRule{MaxLength: 64, Plain: true})
	for len(messages) > 0 && messages[0].Role == llm.RoleSystem {
		system, messages = append(system, messages[0].Blocks...), messages[1:]
	}
	for i := range messages {
		mendResults(&messages[i])
	}
	request.Messages = messages
	placeBreakpoints(request, system, options)
	return request, system
}

// sendable removes blank text, whose cache hint moves back a block, and reasoning that cannot go back.
func sendable(blocks []llm.Block, options Options) []llm.Block {
	kept := blocks[:0]
	for _, b := range blocks {
		switch b.Kind {
		case llm.BlockText:
			if strings.TrimSpace(b.Text) == "" {
				if b.Cache != "" && len(kept) > 0 {
					kept[len(kept)-1].Cache = b.Cache
				}
				continue
			}
		case llm.BlockReasoning:
			if state, own := b.Replay.For(llm.WireMessages); !own || state == "" && !options.UnsignedThinking {
				continue
			}
		case llm.BlockToolResult:
			b.ToolResult.Blocks = sendable(b.ToolResult.Blocks, options)
		default:
		}
		kept = append(kept, b)
	}
	return kept
}

func isMedia(b llm.Block) bool { return b.Kind == llm.BlockImage || b.Kind == llm.BlockDocument }

// mendResults fills empty results, and moves media out of error results, which hold text only.
func mendResults(m *llm.Message) {
	for _, b := range m.Blocks {
		if b.Kind != llm.BlockToolResult {
			continue
		}
		result := b.ToolResult
		if result.IsError {
			for _, part := range result.Blocks {
				if isMedia(part) {
					m.Blocks = append(m.Blocks, part)
				}
			}
			result.Blocks = slices.DeleteFunc(result.Blocks, isMedia)
		}
		if len(result.Blocks) == 0 {
			result.Blocks = []llm.Block{llm.Text(history.NoOutput)}
		}
	}
}

// placeBreakpoints leaves the cache hints as the API takes them: at most four, the long ones first.
func placeBreakpoints(request *llm.Request, system []llm.Block, options Options) {
	hints := cacheHints(request, system)
	if len(hints) == 0 && !fromOwnClient(request) {
		addBreakpoints(request, system)
	}
	if options.NoToolCache {
		for i := range request.Tools {
			request.Tools[i].Cache = ""
		}
	}
	room, long := maxBreakpoints, false
	if parseMembers(extra(request.Extra)).has("cache_control") {
		room--
	}
	for _, hint := range slices.Backward(cacheHints(request, system)) {
		long = long || *hint == llm.CacheLong && !options.NoLongCache
		switch room--; {
		case room < 0:
			*hint = ""
		case long:
			*hint = llm.CacheLong
		default:
			*hint = llm.CacheShort
		}
	}
}

// fromOwnClient reports whether the caller speaks this wire, and so has asked for all that it wants.
func fromOwnClient(request *llm.Request) bool { return request.Extra.For(llm.WireMessages).Wire != "" }

func addBreakpoints(request *llm.Request, system []llm.Block) {
	if n := len(request.Tools); n > 0 {
		request.Tools[n-1].Cache = llm.CacheShort
	}
	if n := len(system); n > 0 {
		system[n-1].Cache = llm.CacheShort
	}
	for _, m := range slices.Backward(request.Messages) {
		if m.Role == llm.RoleUser {
			m.Blocks[len(m.Blocks)-1].Cache = llm.CacheShort
			return
		}
	}
}

// cacheHints returns the hints that are set, in the order of the prompt.
func cacheHints(request *llm.Request, system []llm.Block) (hints []*llm.CacheHint) {
	for i := range request.Tools {
		if tool := &request.Tools[i]; tool.Cache != "" {
			hints = append(hints, &tool.Cache)
		}
	}
	hints = appendHints(hints, system)
	for _, m := range request.Messages {
		hints = appendHints(hints, m.Blocks)
	}
	return hints
}

func appendHints(hints []*llm.CacheHint, blocks []llm.Block) []*llm.CacheHint {
	for i := range blocks {
		b := &blocks[i]
		if b.Kind == llm.BlockToolResult {
			hints = appendHints(hints, b.ToolResult.Blocks)
		}
		if b.Cache != "" && b.Kind != llm.BlockReasoning {
			hints = append(hints, &b.Cache)
		}
	}
	return hints
}
