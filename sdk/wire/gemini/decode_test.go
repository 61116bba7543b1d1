package gemini_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/gemini"
	"github.com/llmhost/llmhost/sdk/wire/internal/wiretest"
)

func wire(options gemini.Options) wiretest.Wire {
	return func(out *sdk.Writer) provider.Decoder { return gemini.NewDecoder(out, options) }
}

func event(data string) string { return "data: " + data + "\n\n" }

func parts(list string) string { return ending(list, "") }

func ending(list, reason string) string {
	return event(`{"candidates":[{"content":{"parts":[` + list + `]},"finishReason":"` + reason + `"}]}`)
}

func decode(t *testing.T, options gemini.Options, stream string) *llm.Answer {
	t.Helper()
	answer, err := wire(options).Decode(t, strings.NewReader(stream))
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

const twoCalls = `{"functionCall":{"id":"a","name":"f","args": {"x": 1}},"thoughtSignature":"s"},{"functionCall":{"id":"b","name":"g"}}`

func TestAnswerIsWholeHoweverTheStreamIsSplitOrCut(t *testing.T) {
	for name, c := range map[string]struct {
		stream string
		reason llm.FinishReason
		want   []llm.Block
	}{
		"a signature after the text": {
			parts(`{"text":"hm","thought":true},{"text":"é"}`) + parts(`{"text":"b"}`) + ending(`{"text":"","thoughtSignature":"s"}`, "STOP"),
			llm.FinishStop, []llm.Block{thought("hm"), signed(llm.Text("éb"), "s")},
		},
		"two signatures": {
			parts(`{"text":"a","thoughtSignature":"s1"},{"text":"b"},{"text":"c","thoughtSignature":"s2"}`) + ending("", "MAX_TOKENS"),
			llm.FinishMaxTokens, []llm.Block{signed(llm.Text("ab"), "s1"), signed(llm.Text("c"), "s2")},
		},
		"parallel calls": {
			parts(twoCalls) + ending(`{"text":""}`, "STOP") + event(`{"usageMetadata":{"promptTokenCount":1}}`),
			llm.FinishToolCalls, []llm.Block{signed(call("a", "f", `{"x": 1}`), "s"), call("b", "g", "{}")},
		},
		"a hosted tool between texts": {
			ending(`{"text":"a","functionCall":null}, {"executableCode":{"code":"1"}},{"text":"b"}`, "STOP"),
			llm.FinishStop, []llm.Block{llm.Text("a"), {Kind: llm.BlockOpaque, Extra: own(`{"executableCode":{"code":"1"}}`)}, llm.Text("b")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := decode(t, gemini.Options{}, c.stream)
			if diff := cmp.Diff(c.want, got.Message.Blocks); diff != "" || got.Finish.Reason != c.reason {
				t.Errorf("finish %s, blocks (-want +got):\n%s", got.Finish.Reason, diff)
			}
			wire(gemini.Options{}).CheckSplits(t, rand.New(rand.NewPCG(1, 2)), c.stream)
			wire(gemini.Options{}).CheckCuts(t, c.stream)
		})
	}
}

func TestCallsGetDistinctIDs(t *testing.T) {
	ids := make(map[string]bool)
	stream := ending(twoCalls+","+twoCalls+strings.Repeat(`,{"functionCall":{"name":"f"}}`, 2), "STOP")
	for _, c := range decode(t, gemini.Options{}, stream).Message.ToolCalls() {
		ids[c.ID] = true
	}
	if len(ids) != 6 || ids[""] {
		t.Errorf("got the ids %v, want six", ids)
	}
}

func TestFirstCallOnlyKeepsTheSignedCall(t *testing.T) {
	got := decode(t, gemini.Options{FirstCallOnly: true}, ending(twoCalls, "STOP"))
	if diff := cmp.Diff([]llm.Block{signed(call("a", "f", `{"x": 1}`), "s")}, got.Message.Blocks); diff != "" {
		t.Error(diff)
	}
}

func TestUsageIsDisjointAndGroundingIsKept(t *testing.T) {
	got := decode(t, gemini.Options{}, ending(`{"text":"a"}`, "STOP")+
		event(`{"usageMetadata":{"promptTokenCount":10,"cachedContentTokenCount":4,"candidatesTokenCount":2,"thoughtsTokenCount":3}}`)+
		event(`{"candidates":[{"index":0,"groundingMetadata":{"q":1}}],"responseId":"r","usageMetadata":{"trafficType":"ON_DEMAND"}}`))
	if diff := cmp.Diff(&llm.Usage{InputTokens: 6, CacheReadTokens: 4, OutputTokens: 5, ReasoningTokens: 3}, got.Usage); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(own(`{"groundingMetadata":{"q":1}}`), got.Finish.Extra); diff != "" {
		t.Error(diff)
	}
}

func TestBadEndsAreTypedFailures(t *testing.T) {
	for stream, code := range map[string]llm.Code{
		event(`{"promptFeedback":{"blockReason":"OTHER"}}`):   llm.CodeContentBlocked,
		ending(`{"text":"a"}`, "SAFETY") + ending("", "STOP"): llm.CodeContentBlocked,
		ending("", "IMAGE_SAFETY"):                            llm.CodeContentBlocked,
		ending("", "MALFORMED_FUNCTION_CALL"):                 llm.CodeMalformedResponse,
		ending("", "MALFORMED_RESPONSE"):                      llm.CodeServer,
		ending(`{"text":""}`, "STOP"):                         llm.CodeEmptyResponse,
		ending(`{"text":"","thoughtSignature":"s"}`, "STOP"):  llm.CodeEmptyResponse,
		ending(`{"functionCall":{}}`, "STOP"):                 llm.CodeMalformedResponse,
		ending(`{"text":1}`, "STOP"):                          llm.CodeMalformedResponse,
		event(`{"candidates":[`):                              llm.CodeMalformedResponse,
	} {
		_, err := wire(gemini.Options{}).Decode(t, strings.NewReader(stream))
		if f, ok := errors.AsType[*llm.Failure](err); !ok || f.Code() != code {
			t.Errorf("got %v, want %s for %s", err, code, stream)
		}
	}
}

func TestErrorsInTheStreamKeepStatusAndWording(t *testing.T) {
	const body = `{"error":{"code":503,"message":"busy","status":"UNAVAILABLE"}}`
	for _, tail := range []string{event(body), body} {
		_, err := wire(gemini.Options{}).Decode(t, strings.NewReader(parts(`{"text":"a"}`)+tail))
		if e, ok := errors.AsType[*provider.Error](err); !ok || e.Status != 503 || e.Message != "busy" {
			t.Errorf("got %v for %s", err, tail)
		}
	}
}

func TestAnswerThatGoesOnMustEndAgain(t *testing.T) {
	stream := ending(`{"text":"a"}`, "STOP") + ending(`{"text":"b"}`, "FINISH_REASON_UNSPECIFIED")
	if _, err := wire(gemini.Options{}).Decode(t, strings.NewReader(stream)); !errors.Is(err, provider.ErrIncomplete) {
		t.Errorf("got %v, want an incomplete stream", err)
	}
	if got := decode(t, gemini.Options{}, stream+ending(`{"text":"c"}`, "STOP")).Message.Text(); got != "abc" {
		t.Errorf("got %q, want abc", got)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(parts(`{"text":"a","thought":true},{"inlineData":{}},{"text":"b","thoughtSignature":"s"}`) + ending(twoCalls, "STOP"))
	f.Add(event(`{"usageMetadata":{"promptTokenCount":1},"promptFeedback":{"blockReason":"SAFETY"},"error":null}`))
	f.Fuzz(func(t *testing.T, stream string) {
		answer, err := wire(gemini.Options{}).Decode(t, strings.NewReader(stream))
		if err != nil {
			return
		}
		body, err := gemini.Encode(&llm.Request{Messages: []llm.Message{llm.User("hi"), answer.Message}}, gemini.Options{})
		if err != nil || !json.Valid(body) {
			t.Fatalf("the answer cannot be sent back: %v\n%s", err, body)
		}
	})
}
