package protocol_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

const promptBytes, promptMessages = 1_000_000, 200

func sourceCodePrompt() *llm.Request {
	r := &llm.Request{}
	for i := range promptMessages {
		var code strings.Builder
		for n := 0; code.Len() < promptBytes/promptMessages; n++ {
			fmt.Fprintf(&code, "// step%d maps a key → its value.\nfunc step%d(key string) error {\n\tif n := len(key); n < %d && key != \"\" {\n", n, n, i)
			code.WriteString("\t\treturn fmt.Errorf(\"short key %q\\n\", key)\n\t}\n\treturn nil\n}\n\n")
		}
		r.Messages = append(r.Messages, llm.User(code.String()))
	}
	return r
}

// BenchmarkPrompt compares field types for a 1 MB prompt, from the host's Go
// strings to the plugin's: convert, marshal, unmarshal and convert back.
func BenchmarkPrompt(b *testing.B) {
	prompt := sourceCodePrompt()
	for _, way := range []struct {
		name  string
		carry func(*testing.B, *llm.Request) *llm.Request
	}{{"strings", asStrings}, {"bytes", asBytes}, {"json", asJSON}} {
		b.Run(way.name, func(b *testing.B) {
			b.SetBytes(promptBytes)
			b.ReportAllocs()
			var got *llm.Request
			for b.Loop() {
				got = way.carry(b, prompt)
			}
			if last := promptMessages - 1; got.Messages[last].Text() != prompt.Messages[last].Text() {
				b.Error("the prompt changed on its way")
			}
		})
	}
}

func asStrings(b *testing.B, r *llm.Request) *llm.Request {
	return protocol.RequestFromProto(cross(b, protocol.RequestToProto(r)))
}

// asBytes borrows a bytes field of each message, since the protocol has none for text.
func asBytes(b *testing.B, r *llm.Request) *llm.Request {
	sent := &pb.Request{Messages: protocol.Each(r.Messages, func(m llm.Message) *pb.Message {
		return &pb.Message{Blocks: []*pb.Block{{Extra: &pb.Extra{Json: []byte(m.Text())}}}}
	})}
	return &llm.Request{Messages: protocol.Each(cross(b, sent).GetMessages(), func(m *pb.Message) llm.Message {
		return llm.User(string(m.GetBlocks()[0].GetExtra().GetJson()))
	})}
}

func asJSON(b *testing.B, r *llm.Request) *llm.Request {
	var received llm.Request
	document, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(cross(b, &pb.Extra{Json: document}).GetJson(), &received)
	}
	if err != nil {
		b.Fatal(err)
	}
	return &received
}
