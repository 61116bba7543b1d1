package llm_test

import (
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk/llm"
)

func start(index int, kind llm.BlockKind) llm.Chunk {
	return llm.Chunk{Kind: llm.ChunkBlockStart, Index: index, Block: &llm.Block{Kind: kind}}
}

func startCall(index int, call llm.ToolCall) llm.Chunk {
	return llm.Chunk{Kind: llm.ChunkBlockStart, Index: index, Block: &llm.Block{Kind: llm.BlockToolCall, ToolCall: &call}}
}

func delta(index int, kind llm.BlockKind, text string) llm.Chunk {
	return llm.Chunk{Kind: kind.Delta(), Index: index, Text: text}
}

func end(index int) llm.Chunk { return llm.Chunk{Kind: llm.ChunkBlockEnd, Index: index} }

func finish(f llm.Finish) llm.Chunk { return llm.Chunk{Kind: llm.ChunkFinish, Finish: &f} }

func TestGrammarRefusesTheChunkThatBreaksIt(t *testing.T) {
	open, text := start(0, llm.BlockText), delta(0, llm.BlockText, "a")
	stop := finish(llm.Finish{Reason: llm.FinishStop})
	usage := llm.Chunk{Kind: llm.ChunkUsage, Usage: &llm.Usage{}}
	broken := &llm.Extra{JSON: []byte("{")}
	for name, c := range map[string]struct {
		chunks []llm.Chunk
		want   string
	}{
		"negative index":        {[]llm.Chunk{start(-1, llm.BlockText)}, "negative"},
		"index reused":          {[]llm.Chunk{open, end(0), open}, "opens twice"},
		"start without a block": {[]llm.Chunk{{Kind: llm.ChunkBlockStart}}, "is not text"},
		"start of an image":     {[]llm.Chunk{start(0, llm.BlockImage)}, "is not text"},
		"call without a name":   {[]llm.Chunk{startCall(0, llm.ToolCall{ID: "c"})}, "lacks an id or a name"},
		"call without an id":    {[]llm.Chunk{startCall(0, llm.ToolCall{Name: "f"})}, "lacks an id or a name"},
		"delta before start":    {[]llm.Chunk{text}, "not open"},
		"delta after end":       {[]llm.Chunk{open, end(0), text}, "not open"},
		"delta of another kind": {[]llm.Chunk{start(0, llm.BlockReasoning), text}, "which is reasoning"},
		"end before start":      {[]llm.Chunk{end(0)}, "not open"},
		"second end":            {[]llm.Chunk{open, end(0), end(0)}, "not open"},
		"end with bad extra":    {[]llm.Chunk{open, {Kind: llm.ChunkBlockEnd, Block: &llm.Block{Extra: broken}}}, "not JSON"},
		"second usage":          {[]llm.Chunk{usage, usage}, "usage"},
		"empty usage":           {[]llm.Chunk{{Kind: llm.ChunkUsage}}, "usage"},
		"empty info":            {[]llm.Chunk{{Kind: llm.ChunkResponseInfo}}, "empty"},
		"empty finish":          {[]llm.Chunk{{Kind: llm.ChunkFinish}}, "empty"},
		"second finish":         {[]llm.Chunk{stop, stop}, "after the finish"},
		"usage after finish":    {[]llm.Chunk{stop, usage}, "after the finish"},
		"stop in an open block": {[]llm.Chunk{open, text, stop}, "block is open"},
		"stop with a failure":   {[]llm.Chunk{finish(llm.Finish{Reason: llm.FinishStop, Failure: llm.Failf("X", "")})}, "carries"},
		"error without one":     {[]llm.Chunk{finish(llm.Finish{Reason: llm.FinishError})}, "without a failure"},
		"unknown reason":        {[]llm.Chunk{finish(llm.Finish{Reason: "paused"})}, "unknown finish reason"},
		"replay for no block":   {[]llm.Chunk{finish(llm.Finish{Reason: llm.FinishStop, Replays: []llm.BlockReplay{{Index: 3}}})}, "never opened"},
		"finish with bad extra": {[]llm.Chunk{finish(llm.Finish{Reason: llm.FinishStop, Extra: broken})}, "not JSON"},
	} {
		var g llm.Grammar
		last := len(c.chunks) - 1
		for _, chunk := range c.chunks[:last] {
			if err := g.Check(chunk); err != nil {
				t.Errorf("%s: refused too early: %v", name, err)
			}
		}
		if err := g.Check(c.chunks[last]); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
