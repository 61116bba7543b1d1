package protocol_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

func randomBlocks(dice *rand.Rand, nested bool) (blocks []llm.Block) {
	for range dice.IntN(3) {
		b := llm.Text(strings.Repeat("é\xffa"[dice.IntN(5):], []int{0, 1, 200, 2000}[dice.IntN(4)]))
		switch kind := dice.IntN(8); {
		case kind == 0:
			b = llm.Block{Kind: llm.BlockImage, Media: &llm.Media{Data: []byte{1}}}
		case kind == 1:
			b.Cache = llm.CacheLong
		case kind == 2:
			b.Kind, b.Extra = llm.BlockReasoning, extra()
		case kind < 6 && !nested:
			result := &llm.ToolResult{CallID: "id"[dice.IntN(3):], Blocks: randomBlocks(dice, true), IsError: kind == 3}
			b = llm.Block{Kind: llm.BlockToolResult, ToolResult: result}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func TestACallCrossesAsTheGeneratedCodeWouldCarryIt(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		sent := protocol.Call{Route: "r", Request: &llm.Request{Model: "m", Tools: []llm.Tool{{Name: "f"}}}, Credential: llm.Credential{Secret: "s"}}
		for range dice.IntN(5) {
			message := llm.Message{Role: []llm.Role{llm.RoleSystem, llm.RoleUser, llm.RoleAssistant}[dice.IntN(3)], Blocks: randomBlocks(dice, false)}
			if dice.IntN(6) == 0 {
				message.Extra = extra()
			}
			sent.Request.Messages = append(sent.Request.Messages, message)
		}
		want := &pb.StreamRequest{Route: "r", Request: protocol.RequestToProto(sent.Request), Credential: protocol.CredentialToProto(sent.Credential)}

		ours, err := protocol.Codec().Marshal(&sent)
		same(t, nil, err)
		var read pb.StreamRequest
		if err := proto.Unmarshal(ours.Materialize(), &read); err != nil || !proto.Equal(want, &read) {
			t.Fatalf("%v was written as %v: %v", want, &read, err)
		}
		theirs, err := proto.Marshal(want)
		same(t, nil, err)
		for _, data := range []mem.BufferSlice{ours, {mem.SliceBuffer(theirs)}} {
			var got protocol.Call
			same(t, nil, protocol.Codec().Unmarshal(data, &got))
			same(t, protocol.Call{Route: "r", Request: protocol.RequestFromProto(want.GetRequest()), Credential: sent.Credential}, got)
		}
	}
}
