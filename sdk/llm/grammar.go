package llm

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Grammar checks that the chunks of one attempt come in a valid order:
//
//   - An index opens once. Several blocks may be open together.
//   - A delta needs an open block of its kind, and an end needs an open block.
//   - There is at most one usage.
//   - There is exactly one finish, and it comes last.
//   - Blocks stay open only if the attempt failed.
//
// The zero value is ready to use.
type Grammar struct {
	blocks     map[int]*blockState
	calls      []*blockState
	open       int
	hasContent bool
	hasUsage   bool
	finished   bool
}

type blockState struct {
	kind      BlockKind
	open      bool
	call      *ToolCall
	arguments []byte
}

// Check takes the next chunk and reports the rule that it breaks, if any.
func (g *Grammar) Check(c Chunk) error {
	if g.finished {
		return fmt.Errorf("%s after the finish", c.Kind)
	}
	switch c.Kind {
	case ChunkBlockStart:
		return g.start(c.Index, c.Block)
	case ChunkTextDelta, ChunkReasoningDelta, ChunkToolCallDelta:
		return g.delta(c)
	case ChunkBlockEnd:
		return g.end(c.Index, c.Block)
	case ChunkUsage:
		if g.hasUsage || c.Usage == nil {
			return errors.New("a second or empty usage")
		}
		g.hasUsage = true
	case ChunkFinish:
		return g.finish(c.Finish)
	case ChunkResponseInfo:
		if c.Info == nil {
			return errors.New("an empty response-info")
		}
	}
	return nil
}

func (g *Grammar) start(index int, b *Block) error {
	switch {
	case index < 0:
		return fmt.Errorf("block-start with the negative index %d", index)
	case g.blocks[index] != nil:
		return fmt.Errorf("block %d opens twice", index)
	case b == nil || b.Kind.Delta() == "" && b.Kind != BlockOpaque:
		return fmt.Errorf("block %d is not text, reasoning, a tool call or opaque", index)
	case b.Kind == BlockToolCall && (b.ToolCall == nil || b.ToolCall.ID == "" || b.ToolCall.Name == ""):
		return fmt.Errorf("the tool call in block %d lacks an id or a name", index)
	}
	state := &blockState{kind: b.Kind, open: true, call: b.ToolCall}
	if g.blocks == nil {
		g.blocks = make(map[int]*blockState)
	}
	g.blocks[index] = state
	g.open++
	if b.Kind == BlockToolCall {
		g.calls = append(g.calls, state)
	}
	return nil
}

func (g *Grammar) delta(c Chunk) error {
	b := g.blocks[c.Index]
	if b == nil || !b.open {
		return fmt.Errorf("%s for block %d, which is not open", c.Kind, c.Index)
	}
	if b.kind.Delta() != c.Kind {
		return fmt.Errorf("%s for block %d, which is %s", c.Kind, c.Index, b.kind)
	}
	if b.kind == BlockToolCall {
		b.arguments = append(b.arguments, c.Text...)
	}
	g.hasContent = g.hasContent || c.IsOutput()
	return nil
}

func (g *Grammar) end(index int, end *Block) error {
	b := g.blocks[index]
	if b == nil || !b.open {
		return fmt.Errorf("block-end for block %d, which is not open", index)
	}
	if end != nil && end.Extra.validate() != nil {
		return fmt.Errorf("the extra of block %d is not JSON", index)
	}
	if b.kind == BlockOpaque && end != nil && end.Extra != nil {
		g.hasContent = true
	}
	b.open = false
	g.open--
	return nil
}

func (g *Grammar) finish(f *Finish) error {
	if f == nil {
		return errors.New("an empty finish")
	}
	switch f.Reason {
	case FinishStop, FinishToolCalls, FinishMaxTokens:
		if f.Failure != nil {
			return fmt.Errorf("finish %s carries the failure %w", f.Reason, f.Failure)
		}
		if g.open > 0 {
			return fmt.Errorf("finish %s while a block is open", f.Reason)
		}
	case FinishError, FinishAborted:
		if f.Failure == nil {
			return fmt.Errorf("finish %s without a failure", f.Reason)
		}
	default:
		return fmt.Errorf("unknown finish reason %q", f.Reason)
	}
	for _, r := range f.Replays {
		if g.blocks[r.Index] == nil {
			return fmt.Errorf("replay state for block %d, which never opened", r.Index)
		}
	}
	if f.Extra.validate() != nil {
		return errors.New("the extra of the finish is not JSON")
	}
	g.finished = true
	return nil
}

// Settle holds a finish against the chunks before it, since providers misreport.
// A normal end without content, or with function arguments that are not whole
// JSON, becomes a failure. Otherwise the presence of calls picks the reason.
func (g *Grammar) Settle(f *Finish) *Finish {
	if f.Reason != FinishStop && f.Reason != FinishToolCalls {
		return f
	}
	for _, b := range g.calls {
		if !b.call.FreeForm && len(b.arguments) > 0 && !json.Valid(b.arguments) {
			return Failed(Failf(CodeMalformedResponse, "the arguments for the tool %q are not whole JSON", b.call.Name))
		}
	}
	settled := *f
	switch {
	case len(g.calls) > 0:
		settled.Reason = FinishToolCalls
	case g.hasContent:
		settled.Reason = FinishStop
	default:
		return Failed(Failf(CodeEmptyResponse, "the model stopped without any content"))
	}
	return &settled
}
