package llm

import (
	"errors"
	"strings"
)

// Answer is what a successful attempt gave.
type Answer struct {
	// Message can be appended to the conversation as it is.
	Message Message
	// Usage is nil if the provider reported none.
	Usage  *Usage
	Finish Finish
}

// ErrNoFinish says that a stream ended without its finish chunk.
var ErrNoFinish = errors.New("the stream ended without a finish")

// Assembler builds the answer from the chunks of one attempt. The zero value is ready to use.
type Assembler struct {
	grammar Grammar
	parts   []*part
	byIndex map[int]*part
	usage   *Usage
	finish  *Finish
}

type part struct {
	block Block
	text  strings.Builder
}

// Add takes the next chunk. It refuses one that breaks the [Grammar].
func (a *Assembler) Add(c Chunk) error {
	if err := a.grammar.Check(c); err != nil {
		return err
	}
	switch c.Kind {
	case ChunkBlockStart:
		p := &part{block: Block{Kind: c.Block.Kind, ToolCall: c.Block.ToolCall}}
		if a.byIndex == nil {
			a.byIndex = make(map[int]*part)
		}
		a.parts, a.byIndex[c.Index] = append(a.parts, p), p
	case ChunkTextDelta, ChunkReasoningDelta, ChunkToolCallDelta:
		a.byIndex[c.Index].text.WriteString(c.Text)
	case ChunkBlockEnd:
		if p := a.byIndex[c.Index]; c.Block != nil {
			p.block.Replay, p.block.Extra = c.Block.Replay, c.Block.Extra
		}
	case ChunkUsage:
		a.usage = c.Usage
	case ChunkFinish:
		a.finish = a.grammar.Settle(c.Finish)
		for _, r := range c.Finish.Replays {
			a.byIndex[r.Index].block.Replay = &r.Replay
		}
	case ChunkResponseInfo:
	}
	return nil
}

// Answer returns the whole answer. A failed attempt never becomes a message: the
// error is then its [*Failure], or [ErrNoFinish].
func (a *Assembler) Answer() (*Answer, error) {
	if a.finish == nil {
		return nil, ErrNoFinish
	}
	if a.finish.Failure != nil {
		return nil, a.finish.Failure
	}
	answer := &Answer{Message: Message{Role: RoleAssistant}, Usage: a.usage, Finish: *a.finish}
	for _, p := range a.parts {
		if block, keep := p.whole(a.finish.Reason); keep {
			answer.Message.Blocks = append(answer.Message.Blocks, block)
		}
	}
	return answer, nil
}

// Partial returns the blocks as far as they have come, for a record of what went wrong. It is no answer.
func (a *Assembler) Partial() (blocks []Block) {
	for _, p := range a.parts {
		block := Block{Kind: p.block.Kind, Text: p.text.String()}
		if call := p.block.ToolCall; call != nil {
			block.ToolCall, block.Text = &ToolCall{ID: call.ID, Name: call.Name, Arguments: block.Text, FreeForm: call.FreeForm}, ""
		}
		blocks = append(blocks, block)
	}
	return blocks
}

func (p *part) whole(reason FinishReason) (block Block, keep bool) {
	block = p.block
	if block.Kind != BlockToolCall {
		block.Text = p.text.String()
		return block, block.Text != "" || block.Replay != nil || block.Extra != nil
	}
	call := *block.ToolCall
	call.Arguments = p.text.String()
	if call.Arguments == "" && !call.FreeForm {
		call.Arguments = "{}"
	}
	block.ToolCall = &call
	// The limit may have cut the call, or the plan that it was a part of.
	return block, reason != FinishMaxTokens
}
