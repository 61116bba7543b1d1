package protocol_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

func randomChunks(dice *rand.Rand) (chunks []llm.Chunk) {
	for range dice.IntN(6) {
		c := llm.Chunk{Index: []int{0, 1, 127, 128, -1}[dice.IntN(5)], Text: strings.Repeat("é\xffa"[dice.IntN(5):], dice.IntN(60))}
		if c.Kind = []llm.ChunkKind{llm.ChunkTextDelta, llm.ChunkReasoningDelta, llm.ChunkToolCallDelta, llm.ChunkBlockEnd}[dice.IntN(4)]; dice.IntN(9) == 0 {
			c = llm.Chunk{Kind: llm.ChunkUsage, Usage: &llm.Usage{InputTokens: 3}}
		}
		chunks = append(chunks, c)
	}
	return chunks
}

func TestABatchIsWrittenAsTheGeneratedCodeWould(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		chunks := randomChunks(dice)
		data, err := protocol.Codec().Marshal(&protocol.Batch{Chunks: chunks})
		var got pb.StreamResponse
		if err != nil || proto.Unmarshal(data.Materialize(), &got) != nil || !proto.Equal(&got, &pb.StreamResponse{Chunks: protocol.Each(chunks, protocol.ChunkToProto)}) {
			t.Fatalf("%+v became %v: %v", chunks, &got, err)
		}
	}
}

func FuzzABatchIsReadAsTheGeneratedCodeWould(f *testing.F) {
	dice := rand.New(rand.NewPCG(2, 2))
	for i := range 300 {
		data, err := proto.Marshal(&pb.StreamResponse{Chunks: protocol.Each(randomChunks(dice), protocol.ChunkToProto)})
		if err != nil {
			f.Fatal(err)
		}
		if i%2 == 0 && len(data) > 0 {
			data[dice.IntN(min(len(data), 12))] = byte(dice.IntN(256))
		}
		f.Add(data)
	}
	f.Add(protowire.AppendVarint(protowire.AppendTag(nil, protowire.MaxValidNumber+1, protowire.VarintType), 0))
	f.Fuzz(func(t *testing.T, data []byte) {
		var batch protocol.Batch
		var response pb.StreamResponse
		err, wantErr := protocol.Codec().Unmarshal(mem.BufferSlice{mem.SliceBuffer(data)}, &batch), proto.Unmarshal(data, &response)
		if same(t, wantErr == nil, err == nil); err != nil {
			return
		}
		var want []llm.Chunk
		for _, message := range response.GetChunks() {
			if chunk := protocol.ChunkFromProto(message); chunk.Kind != "" {
				want = append(want, chunk)
			}
		}
		same(t, want, batch.Chunks)
	})
}
