package gateway

import (
	"maps"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

// sequencer turns an attempt's blocks, of which several may be open at once, into the items
// of a response, one after another. Only text and reasoning go out before the attempt has
// succeeded; what comes before the first of them is held, so that a retry stays unseen.
type sequencer struct {
	dialect dialect.Dialect
	// client is nil if the response is not a stream.
	client *client
	// wrapped names the free-form tools, which a route may have been given as functions.
	wrapped []string

	sources map[int]*source
	// held are the blocks without text that have ended, and wait for something to follow.
	held []*source
	// current is the block whose item is open, with the text of that item.
	current *source
	text    strings.Builder
	items   []dialect.Item
}

// source is one block of the attempt.
type source struct {
	block   llm.Block
	hasText bool
	// anchor names its first item once that is closed, and sent is the state that went with it.
	anchor string
	sent   *llm.Replay
}

// began reports whether the client has been given content.
func (s *sequencer) began() bool { return s.current != nil || len(s.items) > 0 }

// reset forgets an attempt of which nothing was given.
func (s *sequencer) reset() { s.sources, s.held = nil, nil }

func (s *sequencer) add(chunk llm.Chunk) {
	switch chunk.Kind {
	case llm.ChunkBlockStart:
		if s.sources == nil {
			s.sources = make(map[int]*source)
		}
		s.sources[chunk.Index] = &source{block: llm.Block{Kind: chunk.Block.Kind}}
	case llm.ChunkTextDelta, llm.ChunkReasoningDelta:
		s.delta(s.sources[chunk.Index], chunk.Text)
	case llm.ChunkBlockEnd:
		from := s.sources[chunk.Index]
		if chunk.Block != nil {
			from.block.Replay, from.block.Extra = chunk.Block.Replay, chunk.Block.Extra
		}
		if !from.hasText {
			s.held = append(s.held, from)
		}
	default:
	}
}

func (s *sequencer) delta(from *source, text string) {
	if text == "" {
		return
	}
	if from != s.current {
		s.closeCurrent(nil)
		s.releaseHeld()
		s.current, from.hasText = from, true
		s.send(func(e dialect.Encoder, dst []byte) []byte { return e.Open(dst, from.block.Kind) })
	}
	s.text.WriteString(text)
	s.send(func(e dialect.Encoder, dst []byte) []byte { return e.Delta(dst, text) })
}

func (s *sequencer) send(encode func(e dialect.Encoder, dst []byte) []byte) {
	if s.client != nil {
		s.client.write(encode)
	}
}

// closeCurrent comes as late as it can, so that the item has the block's state and can carry others'.
func (s *sequencer) closeCurrent(others []dialect.Note) {
	if s.current == nil {
		return
	}
	item := s.item(s.current, s.text.String(), others)
	s.send(func(e dialect.Encoder, dst []byte) []byte { return e.Close(dst, item) })
	s.items, s.current, s.text = append(s.items, item), nil, strings.Builder{}
}

func (s *sequencer) releaseHeld() {
	for _, from := range s.held {
		if b := from.block; b.Kind == llm.BlockReasoning && b.Replay != nil || b.Kind == llm.BlockOpaque && b.Extra.For(s.dialect.Wire).JSON != nil {
			s.whole(s.item(from, "", nil))
		}
	}
	s.held = nil
}

func (s *sequencer) whole(item dialect.Item) {
	s.send(func(e dialect.Encoder, dst []byte) []byte { return e.Block(dst, item) })
	s.items = append(s.items, item)
}

func (s *sequencer) item(from *source, text string, notes []dialect.Note) dialect.Item {
	item := dialect.Item{Block: llm.Block{Kind: from.block.Kind, Text: text, Extra: s.ownExtra(from.block)}}
	if from.anchor == "" {
		from.anchor = dialect.Anchor(item.Block)
	}
	if item.Kind != llm.BlockReasoning {
		return item
	}
	if from.sent = from.block.Replay; from.sent != nil {
		own := dialect.Note{Replay: *from.sent}
		if s.dialect.MergesReasoning && own.Replay.Wire != llm.WireChat {
			own.Text = text
		}
		notes = append(notes, own)
	}
	item.State = dialect.EncodeState(notes)
	return item
}

func (s *sequencer) ownExtra(b llm.Block) *llm.Extra {
	if b.Extra.For(s.dialect.Wire).JSON == nil {
		return nil
	}
	return b.Extra
}

// finish sends what a successful attempt has left, and returns all items.
func (s *sequencer) finish(answer llm.Answer) []dialect.Item {
	if s.sources == nil {
		s.replay(answer.Message.Blocks)
	} else {
		for _, late := range answer.Finish.Replays {
			s.sources[late.Index].block.Replay = &late.Replay
		}
	}
	notes := s.unsentState(answer.Message.Blocks)
	if s.current != nil && s.current.block.Kind == llm.BlockReasoning {
		s.closeCurrent(notes)
		notes = nil
	}
	s.closeCurrent(nil)
	s.releaseHeld()
	if len(notes) > 0 {
		s.whole(dialect.Item{Block: llm.Block{Kind: llm.BlockReasoning}, State: dialect.EncodeState(notes)})
	}
	for _, b := range answer.Message.Blocks {
		if b.Kind == llm.BlockToolCall {
			s.whole(dialect.Item{Block: llm.Block{Kind: b.Kind, ToolCall: unwrap(b.ToolCall, s.wrapped), Extra: s.ownExtra(b)}})
		}
	}
	return s.items
}

// replay goes through an answer that was not followed live.
func (s *sequencer) replay(blocks []llm.Block) {
	s.sources = make(map[int]*source)
	for i, b := range blocks {
		s.sources[i] = &source{block: b}
		if s.delta(s.sources[i], b.Text); b.Text == "" {
			s.held = append(s.held, s.sources[i])
		}
	}
}

// unsentState collects the state that has no slot of its own: that of calls and the text
// around them, and of reasoning whose item was closed before it came.
func (s *sequencer) unsentState(blocks []llm.Block) (notes []dialect.Note) {
	for _, index := range slices.Sorted(maps.Keys(s.sources)) {
		from := s.sources[index]
		if r := from.block.Replay; from.block.Kind == llm.BlockReasoning && from != s.current && from.anchor != "" && r != nil && (from.sent == nil || *from.sent != *r) {
			notes = append(notes, dialect.Note{For: from.anchor, Replay: *r})
		}
	}
	if !slices.ContainsFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.BlockToolCall }) {
		return notes // Providers check the rest only in a turn that goes on.
	}
	reasoned := slices.ContainsFunc(blocks, func(b llm.Block) bool { return b.Kind == llm.BlockReasoning })
	for _, b := range blocks {
		// The Responses wire's item ids only serve to pair an item with its reasoning.
		if b.Replay != nil && b.Kind != llm.BlockReasoning && (reasoned || b.Replay.Wire != llm.WireResponses) {
			notes = append(notes, dialect.Note{For: dialect.Anchor(b), Replay: *b.Replay})
		}
	}
	return notes
}
