package protocol

import (
	"slices"
	"unicode/utf8"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Batch stands for a StreamResponse under [Codec]. Nearly all chunks are deltas, so those
// are written and read here, without an allocation each. The generated code does the rest.
type Batch struct{ Chunks []llm.Chunk }

// Field numbers of plugin.proto, which can never change.
const (
	responseChunks field = 1
	deltaIndex     field = 1
	deltaText      field = 2
	firstDelta     field = 2
)

// deltaKinds are the fields of a Chunk, from firstDelta on.
var deltaKinds = []llm.ChunkKind{llm.ChunkTextDelta, llm.ChunkReasoningDelta, llm.ChunkToolCallDelta}

func (b *Batch) marshal() (mem.BufferSlice, error) {
	size := 0
	for i := range b.Chunks {
		size += len(b.Chunks[i].Text) + 16
	}
	data := make([]byte, 0, size)
	for i := range b.Chunks {
		c := &b.Chunks[i]
		kind := slices.Index(deltaKinds, c.Kind)
		if kind < 0 {
			chunk, err := proto.Marshal(ChunkToProto(*c))
			if err != nil {
				return nil, err
			}
			data = append(appendHeader(data, responseChunks, len(chunk)), chunk...)
			continue
		}
		text, index := Text(c.Text), uint64(Int32(c.Index)) //nolint:gosec // Protobuf extends the sign so.
		delta := 1 + protowire.SizeVarint(index) + fieldSize(len(text))
		data = appendHeader(data, responseChunks, fieldSize(delta))
		data = appendHeader(data, firstDelta+field(Int32(kind)), delta)
		data = protowire.AppendVarint(protowire.AppendTag(data, deltaIndex, protowire.VarintType), index)
		data = append(appendHeader(data, deltaText, len(text)), text...)
	}
	return mem.BufferSlice{mem.SliceBuffer(data)}, nil
}

// unmarshal keeps data, which must not change afterwards. It leaves out chunks of unknown kinds.
func (b *Batch) unmarshal(data []byte) error {
	clear(b.Chunks)
	b.Chunks = b.Chunks[:0]
	_, err := sift(data, responseChunks, b.add)
	return err
}

func (b *Batch) add(data []byte) error {
	chunk, ok := plainDelta(data)
	if !ok {
		var message pb.Chunk
		if err := proto.Unmarshal(data, &message); err != nil {
			return err
		}
		chunk = ChunkFromProto(&message)
	}
	if chunk.Kind != "" {
		b.Chunks = append(b.Chunks, chunk)
	}
	return nil
}

// plainDelta reads a Chunk that holds a valid delta in the usual order, and nothing else.
func plainDelta(chunk []byte) (c llm.Chunk, ok bool) {
	number, _, _ := protowire.ConsumeTag(chunk)
	delta, rest, ok := cutField(chunk, number)
	kind := int(number - firstDelta)
	if !ok || len(rest) > 0 || kind < 0 || kind >= len(deltaKinds) {
		return c, false
	}
	index, delta := cutSmallNumber(delta, deltaIndex)
	text, rest, ok := cutField(delta, deltaText)
	return llm.Chunk{Kind: deltaKinds[kind], Index: index, Text: shared(text)}, ok && len(rest) == 0 && utf8.Valid(text)
}
