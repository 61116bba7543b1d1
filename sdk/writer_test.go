package sdk_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

// listener plays the host: it holds the chunks to the grammar and notes each batch.
type listener struct {
	llm.Assembler
	t       *testing.T
	batches []string
}

func (l *listener) send(batch []llm.Chunk) error {
	var kinds []string
	for _, c := range batch {
		if err := l.Add(c); err != nil {
			l.t.Error(err)
		}
		kinds = append(kinds, string(c.Kind))
	}
	l.batches = append(l.batches, strings.Join(kinds, " "))
	return nil
}

func stop(out *sdk.Writer) error {
	out.Finish(llm.Finish{Reason: llm.FinishStop})
	return nil
}

func TestWriterKeepsTheGrammarForItsAuthor(t *testing.T) {
	host := &listener{t: t}
	signature := &llm.Replay{Wire: llm.WireMessages, Data: "signed"}
	sdk.Run(host.send, func(out *sdk.Writer) error {
		out.Text("")
		out.Reasoning("hm")
		out.ReasoningBlock().Replay = signature
		out.Text("one")
		first := out.TextBlock()
		first.End()
		first.End()
		call := out.OpenToolCall(llm.ToolCall{ID: "c", Name: "f", Arguments: `{"a"`})
		out.Text("two")
		out.Reasoning("m")
		call.Write(":1}")
		out.Usage(llm.Usage{OutputTokens: 1})
		out.Usage(llm.Usage{OutputTokens: 2})
		return stop(out)
	})
	got, err := host.Answer()
	want := &llm.Answer{
		Usage: &llm.Usage{OutputTokens: 2}, Finish: llm.Finish{Reason: llm.FinishToolCalls},
		Message: llm.Message{Role: llm.RoleAssistant, Blocks: []llm.Block{
			{Kind: llm.BlockReasoning, Text: "hmm", Replay: signature},
			llm.Text("one"),
			{Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: "c", Name: "f", Arguments: `{"a":1}`}},
			llm.Text("two"),
		}},
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(err, d)
	}
}

func TestCallsWithoutAnIDGetDifferentOnes(t *testing.T) {
	host := &listener{t: t}
	sdk.Run(host.send, func(out *sdk.Writer) error {
		out.OpenToolCall(llm.ToolCall{Name: "f"})
		out.OpenToolCall(llm.ToolCall{Name: "f"})
		return stop(out)
	})
	answer, err := host.Answer()
	if err != nil {
		t.Fatal(err)
	}
	if calls := answer.Message.ToolCalls(); calls[0].ID == calls[1].ID {
		t.Errorf("got %+v", calls)
	}
}

func TestAnErrorBecomesTheOneFinishEvenAfterFinish(t *testing.T) {
	limited := llm.Failf(llm.CodeRateLimit, "slow down").WithStatus(429)
	for err, want := range map[error]*llm.Failure{
		limited:                            limited,
		fmt.Errorf("reading: %w", limited): limited.WithMessage("reading: slow down"),
		io.ErrClosedPipe:                   llm.Failf(llm.CodeUnknown, "%v", io.ErrClosedPipe).WithOrigin(llm.OriginPlugin),
	} {
		host := &listener{t: t}
		finish := sdk.Run(host.send, func(out *sdk.Writer) error {
			out.Text("half")
			_ = stop(out)
			return err
		})
		if *finish.Failure != *want || !cmp.Equal(host.batches, []string{"block-start", "text-delta", "finish"}) {
			t.Errorf("%v: got %+v after %q", err, *finish.Failure, host.batches)
		}
	}
}

func TestReturningWithoutFinishIsNoAnswer(t *testing.T) {
	host := &listener{t: t}
	sdk.Run(host.send, func(out *sdk.Writer) error {
		out.Text("half")
		return nil
	})
	_, err := host.Answer()
	if f, ok := errors.AsType[*llm.Failure](err); !ok || f.Code() != llm.CodePluginProtocol {
		t.Errorf("got %v", err)
	}
}

func TestWritingToAnEndedBlockPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("the text was lost silently")
		}
	}()
	sdk.Run((&listener{t: t}).send, func(out *sdk.Writer) error {
		block := out.TextBlock()
		block.End()
		block.Write("late")
		return stop(out)
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestBatchedSendsWhatIsReadyBeforeEachRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := &listener{t: t}
		sdk.Run(host.send, func(out *sdk.Writer) error {
			body := out.Batched(readerFunc(func([]byte) (int, error) {
				host.batches = append(host.batches, "(read)")
				return 1, nil
			}))
			read := func() { _, _ = body.Read(make([]byte, 1)) }
			out.Text("a")
			out.Text("b")
			read()
			read() // More of one large event: too soon for a sign of life.
			time.Sleep(time.Second)
			read()
			out.Text("c")
			return stop(out)
		})
		want := []string{"block-start text-delta text-delta", "(read)", "(read)", "", "(read)", "text-delta block-end finish"}
		if d := cmp.Diff(want, host.batches); d != "" {
			t.Error(d)
		}
	})
}

func TestBatchesStayFarBelowTheMessageLimit(t *testing.T) {
	host := &listener{t: t}
	sdk.Run(host.send, func(out *sdk.Writer) error {
		out.Batched(strings.NewReader(""))
		for range 4 {
			out.Text(strings.Repeat("a", 1<<19))
		}
		return stop(out)
	})
	if d := cmp.Diff([]string{"block-start text-delta text-delta", "text-delta text-delta", "block-end finish"}, host.batches); d != "" {
		t.Error(d)
	}
}

func TestReadingStopsOnceTheHostHasGone(t *testing.T) {
	sends := 0
	sdk.Run(func([]llm.Chunk) error { sends++; return io.ErrClosedPipe }, func(out *sdk.Writer) error {
		out.Text("a")
		_, err := io.ReadAll(out.Batched(strings.NewReader("more")))
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
		return err
	})
	if sends != 1 {
		t.Errorf("sent %d times", sends)
	}
}
