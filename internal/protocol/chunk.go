package protocol

import (
	"cmp"
	"fmt"

	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// ChunkToProto converts a chunk that keeps the grammar.
func ChunkToProto(c llm.Chunk) *pb.Chunk {
	index := Int32(c.Index)
	p := &pb.Chunk{}
	switch c.Kind {
	case llm.ChunkBlockStart:
		start := &pb.BlockStart{Index: index, Kind: blockKinds.number(c.Block.Kind)}
		if call := c.Block.ToolCall; call != nil {
			start.ToolCallId, start.ToolName, start.FreeForm = Text(call.ID), Text(call.Name), call.FreeForm
		}
		p.Kind = &pb.Chunk_BlockStart{BlockStart: start}
	case llm.ChunkTextDelta:
		p.Kind = &pb.Chunk_TextDelta{TextDelta: &pb.Delta{Index: index, Text: Text(c.Text)}}
	case llm.ChunkReasoningDelta:
		p.Kind = &pb.Chunk_ReasoningDelta{ReasoningDelta: &pb.Delta{Index: index, Text: Text(c.Text)}}
	case llm.ChunkToolCallDelta:
		p.Kind = &pb.Chunk_ToolCallDelta{ToolCallDelta: &pb.Delta{Index: index, Text: Text(c.Text)}}
	case llm.ChunkBlockEnd:
		end := &pb.BlockEnd{Index: index}
		if c.Block != nil {
			end.Replay, end.Extra = replayToProto(c.Block.Replay), extraToProto(c.Block.Extra)
		}
		p.Kind = &pb.Chunk_BlockEnd{BlockEnd: end}
	case llm.ChunkUsage:
		u := c.Usage
		p.Kind = &pb.Chunk_Usage{Usage: &pb.Usage{
			InputTokens: int64(u.InputTokens), CacheReadTokens: int64(u.CacheReadTokens), CacheWriteTokens: int64(u.CacheWriteTokens),
			OutputTokens: int64(u.OutputTokens), ReasoningTokens: int64(u.ReasoningTokens),
		}}
	case llm.ChunkFinish:
		p.Kind = &pb.Chunk_Finish{Finish: finishToProto(c.Finish)}
	case llm.ChunkResponseInfo:
		p.Kind = &pb.Chunk_ResponseInfo{ResponseInfo: &pb.ResponseInfo{RequestId: Text(c.Info.RequestID), Extra: extraToProto(c.Info.Extra)}}
	}
	return p
}

// ChunkFromProto converts a chunk. One of an unknown kind gets an empty Kind.
func ChunkFromProto(p *pb.Chunk) llm.Chunk {
	switch kind := p.GetKind().(type) {
	case *pb.Chunk_TextDelta:
		return deltaFromProto(llm.ChunkTextDelta, kind.TextDelta)
	case *pb.Chunk_ReasoningDelta:
		return deltaFromProto(llm.ChunkReasoningDelta, kind.ReasoningDelta)
	case *pb.Chunk_ToolCallDelta:
		return deltaFromProto(llm.ChunkToolCallDelta, kind.ToolCallDelta)
	case *pb.Chunk_BlockStart:
		start := kind.BlockStart
		block := &llm.Block{Kind: blockKinds.name(start.GetKind())}
		switch {
		case block.Kind == llm.BlockToolCall:
			block.ToolCall = &llm.ToolCall{ID: start.GetToolCallId(), Name: start.GetToolName(), FreeForm: start.GetFreeForm()}
		case block.Kind == "" && start.GetKind() != pb.BlockKind_BLOCK_KIND_UNSPECIFIED:
			block.Kind = llm.BlockOpaque // A newer kind: its own chunks are skipped, which leaves it empty.
		}
		return llm.Chunk{Kind: llm.ChunkBlockStart, Index: int(start.GetIndex()), Block: block}
	case *pb.Chunk_BlockEnd:
		end := kind.BlockEnd
		c := llm.Chunk{Kind: llm.ChunkBlockEnd, Index: int(end.GetIndex())}
		if end.GetReplay() != nil || end.GetExtra() != nil {
			c.Block = &llm.Block{Replay: replayFromProto(end.GetReplay()), Extra: extraFromProto(end.GetExtra())}
		}
		return c
	case *pb.Chunk_Usage:
		u := kind.Usage
		return llm.Chunk{Kind: llm.ChunkUsage, Usage: &llm.Usage{
			InputTokens: count(u.GetInputTokens()), CacheReadTokens: count(u.GetCacheReadTokens()), CacheWriteTokens: count(u.GetCacheWriteTokens()),
			OutputTokens: count(u.GetOutputTokens()), ReasoningTokens: count(u.GetReasoningTokens()),
		}}
	case *pb.Chunk_Finish:
		return llm.Chunk{Kind: llm.ChunkFinish, Finish: finishFromProto(kind.Finish)}
	case *pb.Chunk_ResponseInfo:
		info := kind.ResponseInfo
		return llm.Chunk{Kind: llm.ChunkResponseInfo, Info: &llm.ResponseInfo{RequestID: info.GetRequestId(), Extra: extraFromProto(info.GetExtra())}}
	}
	return llm.Chunk{}
}

func count(n int64) int { return int(max(n, 0)) }

func deltaFromProto(kind llm.ChunkKind, p *pb.Delta) llm.Chunk {
	return llm.Chunk{Kind: kind, Index: int(p.GetIndex()), Text: p.GetText()}
}

func finishToProto(f *llm.Finish) *pb.Finish {
	return &pb.Finish{
		Reason: reasons.number(f.Reason), Failure: FailureToProto(f.Failure),
		ProviderReason: Text(f.ProviderReason), StopSequence: Text(f.StopSequence), Extra: extraToProto(f.Extra),
		Replays: Each(f.Replays, func(r llm.BlockReplay) *pb.BlockReplay {
			return &pb.BlockReplay{Index: Int32(r.Index), Replay: replayToProto(&r.Replay)}
		}),
	}
}

func finishFromProto(p *pb.Finish) *llm.Finish {
	f := &llm.Finish{
		Reason:         cmp.Or(reasons.name(p.GetReason()), llm.FinishReason(fmt.Sprint(p.GetReason()))),
		Failure:        FailureFromProto(p.GetFailure()),
		ProviderReason: p.GetProviderReason(), StopSequence: p.GetStopSequence(), Extra: extraFromProto(p.GetExtra()),
	}
	for _, r := range p.GetReplays() {
		if replay := replayFromProto(r.GetReplay()); replay != nil {
			f.Replays = append(f.Replays, llm.BlockReplay{Index: int(r.GetIndex()), Replay: *replay})
		}
	}
	return f
}

// FailureToProto converts a failure, or nil.
func FailureToProto(f *llm.Failure) *pb.Failure {
	if f == nil {
		return nil
	}
	return &pb.Failure{
		Code: toString(f.Code()), Message: Text(f.Message()), Status: Int32(f.Status()),
		ProviderRetryAfterMs: f.RetryAfter().Milliseconds(), RequestId: Text(f.RequestID()), Origin: origins.number(f.Origin()),
	}
}

// FailureFromProto converts a failure, or nil.
func FailureFromProto(p *pb.Failure) *llm.Failure {
	if p == nil {
		return nil
	}
	return llm.Failf(cmp.Or(llm.Code(p.GetCode()), llm.CodeUnknown), "%s", p.GetMessage()).
		WithStatus(int(p.GetStatus())).
		WithRetryAfter(Duration(p.GetProviderRetryAfterMs())).
		WithRequestID(p.GetRequestId()).
		WithOrigin(cmp.Or(origins.name(p.GetOrigin()), llm.OriginProvider))
}
