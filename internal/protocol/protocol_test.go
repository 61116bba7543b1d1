package protocol_test

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// cross gives the message that the other process would receive.
func cross[M proto.Message](tb testing.TB, sent M) M {
	data, err := proto.Marshal(sent)
	received := sent.ProtoReflect().New().Interface()
	if err == nil {
		err = proto.Unmarshal(data, received)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return received.(M)
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if d := cmp.Diff(want, got, cmp.AllowUnexported(llm.Failure{})); d != "" {
		t.Error(d)
	}
}

func roundTrip[T any, M proto.Message](t *testing.T, to func(T) M, from func(M) T, values ...T) {
	t.Helper()
	for _, v := range values {
		same(t, v, from(cross(t, to(v))))
	}
}

func extra() *llm.Extra {
	return &llm.Extra{Wire: llm.WireChat, JSON: []byte(`{"a":1}`), Headers: []llm.Header{{Name: "n", Value: "v"}}}
}

func failure(origin llm.Origin) *llm.Failure {
	return llm.Failf("OWN_CODE", "100%% full").WithStatus(429).WithRetryAfter(time.Second).WithRequestID("r").WithOrigin(origin)
}

func TestRequestsCrossUnchanged(t *testing.T) {
	roundTrip(t, protocol.RequestToProto, protocol.RequestFromProto, &llm.Request{}, &llm.Request{
		Model: "m", Temperature: new(0.0), TopP: new(0.5), MaxTokens: 9, Stop: []string{"END"},
		ReasoningEffort: llm.EffortHigh, SessionID: "s", Extra: extra(),
		ToolChoice:     llm.ToolChoice{Mode: llm.ToolsRequired, Name: "f", Single: true},
		ResponseFormat: &llm.ResponseFormat{Schema: []byte("{}"), Name: "n", Description: "d", Strict: true},
		Tools: []llm.Tool{
			{Kind: llm.ToolFunction, Name: "f", Description: "d", Schema: []byte("{}"), Strict: true, Cache: llm.CacheLong},
			{Kind: llm.ToolFreeForm, Name: "g"},
			{Kind: llm.ToolOpaque, Extra: extra()},
		},
		Messages: []llm.Message{
			llm.System(""),
			{Role: llm.RoleAssistant, Extra: extra(), Blocks: []llm.Block{
				{Kind: llm.BlockReasoning, Text: "hm", Replay: &llm.Replay{Wire: llm.WireMessages, Data: "signed"}},
				{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "c", Name: "g", Arguments: "{", FreeForm: true}},
				{Kind: llm.BlockOpaque, Extra: extra()},
			}},
			{Role: llm.RoleUser, Blocks: []llm.Block{
				{Kind: llm.BlockImage, Media: &llm.Media{Type: "image/png", Data: []byte{0xff, 0}}, Cache: llm.CacheShort, Extra: extra()},
				{Kind: llm.BlockDocument, Media: &llm.Media{URL: "https://example.com/a.pdf", Name: "a"}},
				{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: "c", IsError: true, Blocks: []llm.Block{llm.Text("世界")}}},
			}},
		},
	})
}

func TestChunksCrossUnchanged(t *testing.T) {
	replay := llm.Replay{Wire: llm.WireGemini, Data: "signed"}
	chunks := []llm.Chunk{
		{Kind: llm.ChunkBlockStart, Index: 1, Block: &llm.Block{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "c", Name: "f", FreeForm: true}}},
		{Kind: llm.ChunkTextDelta},
		{Kind: llm.ChunkReasoningDelta, Index: 2, Text: "hm"},
		{Kind: llm.ChunkToolCallDelta, Index: 1, Text: "{"},
		{Kind: llm.ChunkBlockEnd},
		{Kind: llm.ChunkBlockEnd, Index: 2, Block: &llm.Block{Replay: &replay, Extra: extra()}},
		{Kind: llm.ChunkUsage, Usage: &llm.Usage{InputTokens: 1, CacheReadTokens: 2, CacheWriteTokens: 3, OutputTokens: 5, ReasoningTokens: 4}},
		{Kind: llm.ChunkResponseInfo, Info: &llm.ResponseInfo{RequestID: "r", Extra: extra()}},
	}
	for _, kind := range []llm.BlockKind{llm.BlockText, llm.BlockReasoning, llm.BlockOpaque} {
		chunks = append(chunks, llm.Chunk{Kind: llm.ChunkBlockStart, Block: &llm.Block{Kind: kind}})
	}
	for _, finish := range []llm.Finish{
		{Reason: llm.FinishStop, ProviderReason: "p", StopSequence: "END", Extra: extra(), Replays: []llm.BlockReplay{{Index: 2, Replay: replay}}},
		{Reason: llm.FinishToolCalls},
		{Reason: llm.FinishMaxTokens},
		{Reason: llm.FinishError, Failure: failure(llm.OriginPlugin)},
		{Reason: llm.FinishAborted, Failure: failure(llm.OriginHost)},
	} {
		chunks = append(chunks, llm.Chunk{Kind: llm.ChunkFinish, Finish: &finish})
	}
	roundTrip(t, protocol.ChunkToProto, protocol.ChunkFromProto, chunks...)
}

func TestPoliciesKeepZeroApartFromAbsent(t *testing.T) {
	roundTrip(t, protocol.OverrideToProto, protocol.OverrideFromProto, llm.RetryOverride{}, llm.RetryOverride{
		Mode: llm.RetryAlways, MaxRetries: new(0), RetryableCodes: []llm.Code{}, JitterRatio: new(0.0), BeforeOutputOnly: new(false),
	})
	roundTrip(t, protocol.FailedAttemptToProto, protocol.FailedAttemptFromProto, llm.FailedAttempt{
		Route: "r", Model: "m", Failure: failure(llm.OriginProvider), PolicyKey: "k", OutputBegan: true,
		Policy:  llm.RetryPolicy{Mode: llm.RetryNormal, RetryableCodes: []llm.Code{"A"}, InitialDelay: time.Second, MaxDelay: time.Hour, BeforeOutputOnly: true},
		Earlier: []llm.RetryTally{{Route: "q", Model: "n", PolicyKey: "j", Code: "A", Count: 2}},
	})
}

func TestModelsAndCredentialsCrossUnchanged(t *testing.T) {
	roundTrip(t, protocol.ModelToProto, protocol.ModelFromProto, llm.Model{}, llm.Model{
		ID: "m", Name: "M", ContextWindow: 9, MaxOutputTokens: 8, Efforts: []llm.Effort{llm.EffortOff}, Images: true,
		Wire: llm.WireChat, Price: llm.Price{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4},
	})
	roundTrip(t, protocol.CredentialToProto, protocol.CredentialFromProto, llm.Credential{}, llm.Credential{Secret: "s"},
		llm.Credential{ID: "i", Secret: "s", Fields: map[string]string{"a": "b"}, Expires: time.UnixMilli(1e12)})
}

func TestTheIssuerOfReplayStateStaysInTheHost(t *testing.T) {
	block := llm.Block{Kind: llm.BlockText, Replay: &llm.Replay{Route: "r", Model: "m", Account: "a", Wire: "w", Data: "d"}}
	got := protocol.RequestFromProto(protocol.RequestToProto(&llm.Request{Messages: []llm.Message{{Blocks: []llm.Block{block}}}}))
	same(t, &llm.Replay{Wire: "w", Data: "d"}, got.Messages[0].Blocks[0].Replay)
}

func TestAnInvalidByteDoesNotLoseTheMessage(t *testing.T) {
	sent := protocol.RequestToProto(&llm.Request{Messages: []llm.Message{llm.User("caf\xe9!")}})
	same(t, "caf\uFFFD!", protocol.RequestFromProto(cross(t, sent)).Messages[0].Text())
}

func TestKindsOfANewerProtocolAreSkipped(t *testing.T) {
	newer := protowire.AppendString(protowire.AppendTag(nil, 99, protowire.BytesType), "audio")
	chunk, block := &pb.Chunk{}, &pb.Block{}
	chunk.ProtoReflect().SetUnknown(newer)
	block.ProtoReflect().SetUnknown(newer)

	request := &pb.Request{Messages: []*pb.Message{{Blocks: []*pb.Block{block, {Content: &pb.Block_Text{Text: "hi"}}}}}}
	same(t, []llm.Block{llm.Text("hi")}, protocol.RequestFromProto(cross(t, request)).Messages[0].Blocks)

	var assembler llm.Assembler
	for _, p := range []*pb.Chunk{
		{Kind: &pb.Chunk_BlockStart{BlockStart: &pb.BlockStart{Kind: 99}}},
		chunk,
		{Kind: &pb.Chunk_BlockEnd{BlockEnd: &pb.BlockEnd{}}},
		protocol.ChunkToProto(llm.Chunk{Kind: llm.ChunkFinish, Finish: &llm.Finish{Reason: llm.FinishMaxTokens}}),
	} {
		if err := assembler.Add(protocol.ChunkFromProto(cross(t, p))); err != nil {
			t.Fatal(err)
		}
	}
	if answer, err := assembler.Answer(); err != nil || len(answer.Message.Blocks) != 0 {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestAnUnknownFinishReasonOrModeIsRefused(t *testing.T) {
	for _, reason := range []pb.FinishReason{-1, 0, 99} {
		chunk := protocol.ChunkFromProto(&pb.Chunk{Kind: &pb.Chunk_Finish{Finish: &pb.Finish{Reason: reason}}})
		if new(llm.Grammar).Check(chunk) == nil {
			t.Errorf("reason %d was accepted", reason)
		}
	}
	if llm.DefaultRetryPolicy().With(protocol.OverrideFromProto(&pb.RetryPolicy{Mode: 99})).Validate() == nil {
		t.Error("the mode was accepted")
	}
}

func TestAPluginsWildNumbersDoNotWrapRound(t *testing.T) {
	got := protocol.FailureFromProto(&pb.Failure{ProviderRetryAfterMs: math.MaxInt64})
	if got.Code() != llm.CodeUnknown || got.RetryAfter() < 100*365*24*time.Hour {
		t.Errorf("got %+v", *got)
	}
	usage := protocol.ChunkFromProto(&pb.Chunk{Kind: &pb.Chunk_Usage{Usage: &pb.Usage{InputTokens: -5}}}).Usage
	same(t, &llm.Usage{}, usage)
}
