package llm_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/llm"
)

func assemble(t *testing.T, chunks ...llm.Chunk) (*llm.Answer, error) {
	t.Helper()
	var a llm.Assembler
	for _, c := range chunks {
		if err := a.Add(c); err != nil {
			t.Fatal(err)
		}
	}
	return a.Answer()
}

func whole(index int, b llm.Block) []llm.Chunk {
	if call := b.ToolCall; call != nil {
		head := llm.ToolCall{ID: call.ID, Name: call.Name, FreeForm: call.FreeForm}
		return []llm.Chunk{startCall(index, head), delta(index, b.Kind, call.Arguments), end(index)}
	}
	return []llm.Chunk{start(index, b.Kind), delta(index, b.Kind, b.Text), end(index)}
}

func call(arguments string, freeForm bool) llm.Block {
	return llm.Block{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "c", Name: "f", Arguments: arguments, FreeForm: freeForm}}
}

func TestContentSettlesTheFinish(t *testing.T) {
	type blocks = []llm.Block
	hi := llm.Text("hi")
	for name, c := range map[string]struct {
		given, want  blocks
		said, reason llm.FinishReason
		code         llm.Code
	}{
		"a call under stop":     {given: blocks{call(`{ "a":1 }`, false)}, said: "stop", want: blocks{call(`{ "a":1 }`, false)}, reason: "tool-calls"},
		"no call after all":     {given: blocks{hi}, said: "tool-calls", want: blocks{hi}, reason: "stop"},
		"no arguments":          {given: blocks{call("", false)}, said: "tool-calls", want: blocks{call("{}", false)}, reason: "tool-calls"},
		"free-form arguments":   {given: blocks{call("{", true)}, said: "tool-calls", want: blocks{call("{", true)}, reason: "tool-calls"},
		"half the arguments":    {given: blocks{hi, call(`{"a"`, false)}, said: "tool-calls", code: llm.CodeMalformedResponse},
		"the limit drops calls": {given: blocks{hi, call("{}", false), call("{", false)}, said: "max-tokens", want: blocks{hi}, reason: "max-tokens"},
		"an empty block":        {given: blocks{llm.Text(""), hi}, said: "stop", want: blocks{hi}, reason: "stop"},
		"only an empty block":   {given: blocks{llm.Text("")}, said: "stop", code: llm.CodeEmptyResponse},
		"nothing":               {said: "stop", code: llm.CodeEmptyResponse},
	} {
		t.Run(name, func(t *testing.T) {
			var chunks []llm.Chunk
			for i, b := range c.given {
				chunks = append(chunks, whole(i, b)...)
			}
			answer, err := assemble(t, append(chunks, finish(llm.Finish{Reason: c.said}))...)
			if c.code != "" {
				if f, ok := errors.AsType[*llm.Failure](err); !ok || f.Code() != c.code || answer != nil {
					t.Fatalf("got %v, %v; want %s", answer, err, c.code)
				}
				return
			}
			want := &llm.Answer{Message: llm.Message{Role: llm.RoleAssistant, Blocks: c.want}, Finish: llm.Finish{Reason: c.reason}}
			if d := cmp.Diff(want, answer); d != "" {
				t.Error(err, d)
			}
		})
	}
}

func TestAFailedAttemptNeverBecomesAMessage(t *testing.T) {
	for _, code := range []llm.Code{llm.CodeTransport, llm.CodeAborted} {
		failure := llm.Failf(code, "cut")
		answer, err := assemble(t, start(0, llm.BlockText), delta(0, llm.BlockText, "half"), finish(*llm.Failed(failure)))
		if answer != nil || !errors.Is(err, failure) {
			t.Errorf("got %v, %v", answer, err)
		}
	}
}

func TestStateAndUsageReachTheAnswer(t *testing.T) {
	early, late := llm.Replay{Data: "early"}, llm.Replay{Data: "late"}
	search, usage := &llm.Extra{Wire: llm.WireMessages, JSON: []byte("{}")}, &llm.Usage{InputTokens: 3}
	stop := llm.Finish{Reason: llm.FinishStop, ProviderReason: "pause_turn", Replays: []llm.BlockReplay{{Index: 7, Replay: late}}}
	answer, err := assemble(t,
		start(9, llm.BlockReasoning), llm.Chunk{Kind: llm.ChunkBlockEnd, Index: 9, Block: &llm.Block{Replay: &early}},
		llm.Chunk{Kind: "newer"},
		start(7, llm.BlockOpaque), llm.Chunk{Kind: llm.ChunkBlockEnd, Index: 7, Block: &llm.Block{Extra: search}},
		llm.Chunk{Kind: llm.ChunkUsage, Usage: usage}, finish(stop))
	want := &llm.Answer{Usage: usage, Finish: stop, Message: llm.Message{Role: llm.RoleAssistant, Blocks: []llm.Block{
		{Kind: llm.BlockReasoning, Replay: &early}, {Kind: llm.BlockOpaque, Extra: search, Replay: &late},
	}}}
	if d := cmp.Diff(want, answer); d != "" {
		t.Error(err, d)
	}
}

// scatter splits the blocks' deltas at random and interleaves them.
func scatter(random *rand.Rand, blocks []llm.Block) []llm.Chunk {
	var chunks, pending []llm.Chunk
	for i, b := range blocks {
		parts := whole(i, b)
		chunks, pending = append(chunks, parts[0]), append(pending, parts[1])
	}
	for len(pending) > 0 {
		i := random.IntN(len(pending))
		piece := pending[i]
		n := random.IntN(len(piece.Text) + 1)
		piece.Text, pending[i].Text = piece.Text[:n], piece.Text[n:]
		if chunks = append(chunks, piece); pending[i].Text == "" {
			chunks, pending = append(chunks, end(piece.Index)), slices.Delete(pending, i, i+1)
		}
	}
	return append(chunks, finish(llm.Finish{Reason: llm.FinishToolCalls}))
}

func TestAnyInterleavingGivesTheSameAnswerAndNoPrefixGivesOne(t *testing.T) {
	blocks := []llm.Block{{Kind: llm.BlockReasoning, Text: "let me see"}, llm.Text("Grüße, 世界"), call(`{"a":[1,2]}`, false), call("ls -l", true)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		chunks := scatter(random, blocks)
		if answer, err := assemble(t, chunks...); err != nil || !cmp.Equal(blocks, answer.Message.Blocks) {
			t.Fatalf("got %+v, %v", answer, err)
		}
		for cut := range chunks {
			if answer, err := assemble(t, chunks[:cut]...); answer != nil || !errors.Is(err, llm.ErrNoFinish) {
				t.Fatalf("cut at %d: got %+v, %v", cut, answer, err)
			}
		}
	}
}
