// Package wiretest checks the properties that the decoder of every wire must have.
package wiretest

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

// Wire makes a decoder for one response.
type Wire func(out *sdk.Writer) provider.Decoder

// Decode returns the answer in body as a host would assemble it, or the decoder's
// own error. It fails the test if the chunks break the grammar.
func (w Wire) Decode(t testing.TB, body io.Reader) (*llm.Answer, error) {
	t.Helper()
	var assembler llm.Assembler
	var err error
	sdk.Run(func(batch []llm.Chunk) error {
		for _, chunk := range batch {
			if err := assembler.Add(chunk); err != nil {
				t.Fatalf("the decoder broke the grammar: %v", err)
			}
		}
		return nil
	}, func(out *sdk.Writer) error {
		err = provider.Decode(out.Batched(body), w(out))
		return err
	})
	if err != nil {
		return nil, err
	}
	return assembler.Answer()
}

// CheckSplits checks that a valid stream gives the same answer however it is split
// into reads, and whichever line ending it has. Its tool calls must have ids.
func (w Wire) CheckSplits(t testing.TB, random *rand.Rand, stream string) {
	t.Helper()
	want := w.whole(t, stream)
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		for _, most := range []int{1, 7, 300} {
			body := &splitReader{strings.NewReader(strings.ReplaceAll(stream, "\n", ending)), random, most}
			got, err := w.Decode(t, iotest.DataErrReader(body))
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Fatalf("reads of up to %d bytes, lines ending in %q: %v\n%s\n%s", most, ending, err, diff, stream)
			}
		}
	}
}

// CheckCuts checks that a valid stream, closed or reset after any byte, gives the
// whole message or [provider.ErrIncomplete]. Only usage may be lost.
func (w Wire) CheckCuts(t testing.TB, stream string) {
	t.Helper()
	want := w.whole(t, stream)
	for at := range len(stream) + 1 {
		end := io.EOF
		if at%2 == 1 || at == len(stream) {
			end = errors.New("connection reset")
		}
		got, err := w.Decode(t, io.MultiReader(strings.NewReader(stream[:at]), iotest.ErrReader(end)))
		if errors.Is(err, provider.ErrIncomplete) && at < len(stream) {
			continue
		}
		if err != nil || got.Finish.Reason != want.Finish.Reason || !cmp.Equal(want.Message, got.Message) {
			t.Fatalf("got %+v, %v after %v at the end of\n%s", got, err, end, stream[:at])
		}
	}
}

// CheckEndless checks that a stream fails that repeats event for ever after start.
func (w Wire) CheckEndless(t testing.TB, start, event string) {
	t.Helper()
	parts := []io.Reader{strings.NewReader(start)}
	for range 3 * provider.MaxEventBytes / len(event) {
		parts = append(parts, strings.NewReader(event))
	}
	_, err := w.Decode(t, io.MultiReader(parts...))
	if f, ok := errors.AsType[*llm.Failure](err); !ok || !strings.Contains(f.Message(), "more than 64 MiB") {
		t.Errorf("got %.200v after %.80s over and over", err, event)
	}
}

func (w Wire) whole(t testing.TB, stream string) *llm.Answer {
	t.Helper()
	answer, err := w.Decode(t, strings.NewReader(stream))
	if err != nil {
		t.Fatalf("%v in\n%s", err, stream)
	}
	return answer
}

type splitReader struct {
	body   io.Reader
	random *rand.Rand
	most   int
}

func (r *splitReader) Read(p []byte) (int, error) {
	return r.body.Read(p[:min(len(p), 1+r.random.IntN(r.most))])
}
