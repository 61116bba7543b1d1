package chat

import (
	"slices"

	"github.com/llmhost/llmhost/sdk/llm"
)

// maxCacheMarks is the most that Anthropic's models take in a request.
const maxCacheMarks = 4

// keepCacheHints leaves only the hints that will be sent, and edits both slices to do so.
// The last ones stay, since they cover the most.
func keepCacheHints(tools []llm.Tool, messages []llm.Message, options *Options) {
	var hints []*llm.CacheHint
	for i := range tools {
		hints = append(hints, &tools[i].Cache)
	}
	for _, m := range messages {
		for i := range m.Blocks {
			if m.Blocks[i].Cache != "" {
				hints = append(hints, &m.Blocks[i].Cache)
			}
		}
	}
	hints = slices.DeleteFunc(hints, func(hint *llm.CacheHint) bool { return *hint == "" })
	if options.CacheControl {
		hints = hints[:max(len(hints)-maxCacheMarks, 0)]
	}
	for _, hint := range hints {
		*hint = ""
	}
}

func (e *encoder) cacheControl(hint llm.CacheHint) {
	if hint == "" {
		return
	}
	e.Key("cache_control").Object(nil, func() {
		e.Key("type").String("ephemeral")
		if hint == llm.CacheLong && e.options.LongCache {
			e.Key("ttl").String("1h")
		}
	})
}
