package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/sdk/llm"
)

// turnReasoning is how a turn's reasoning goes back. Each part may be empty.
type turnReasoning struct{ field, details, opaque string }

// reasoningOf reads a turn's replay state: the array of its details, or else the name of
// the field that its reasoning came in, which a space and a signature may follow.
func (e *encoder) reasoningOf(blocks []llm.Block) (r turnReasoning) {
	var state string
	var hasText bool
	for i := range blocks {
		if b := &blocks[i]; b.Kind == llm.BlockReasoning {
			data, _ := b.Replay.For(llm.WireChat)
			state, hasText = cmp.Or(state, data), hasText || b.Text != ""
		}
	}
	field, opaque, _ := strings.Cut(state, " ")
	if names := reasoningFields(); field == "" || field == thinkingPart || slices.Contains(names[:], field) {
		r.field, r.opaque = field, opaque
	} else if strings.HasPrefix(state, "[") && json.Valid([]byte(state)) {
		r.details = state
	}
	if r.field = cmp.Or(e.options.ReasoningField, r.field); !hasText && !e.options.AlwaysReasoning {
		r.field = ""
	}
	return r
}

func (e *encoder) reasoning(r turnReasoning, blocks []llm.Block) {
	if r.details != "" {
		e.Key("reasoning_details").Raw([]byte(r.details))
	}
	if r.opaque != "" {
		e.Key("reasoning_opaque").String(r.opaque)
	}
	if r.field != "" && r.field != thinkingPart {
		e.Key(r.field)
		e.joined(blocks, llm.BlockReasoning)
	}
}

// thinkingPart writes reasoning in Mistral's form.
func (e *encoder) thinkingPart(blocks []llm.Block) {
	e.Object(nil, func() {
		e.Key("type").String(thinkingPart)
		e.Key(thinkingPart).Array(func() {
			e.Object(nil, func() {
				e.Key("type").String("text")
				e.Key("text")
				e.joined(blocks, llm.BlockReasoning)
			})
		})
	})
}
