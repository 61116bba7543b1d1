package chat_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
	"github.com/llmhost/llmhost/sdk/wire/chat"
	"github.com/llmhost/llmhost/sdk/wire/internal/wiretest"
)

const done = "data: [DONE]\n\n"

func wire(options chat.Options) wiretest.Wire {
	return func(out *sdk.Writer) provider.Decoder { return chat.NewDecoder(out, options) }
}

func event(data string) string { return "data: " + data + "\n\n" }
func delta(fields string) string {
	return event(`{"choices":[{"index":0,"delta":{` + fields + `},"finish_reason":null}]}`)
}
func say(text string) string { return delta(fmt.Sprintf(`"content":%q`, text)) }
func finish(reason string) string {
	return event(`{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`)
}

func call(identity, name, arguments string) string {
	return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, identity, name, arguments))
}

func summary(answer *llm.Answer, err error) string {
	if f, ok := errors.AsType[*llm.Failure](err); ok {
		return string(f.Code())
	} else if errors.Is(err, provider.ErrIncomplete) {
		return "incomplete"
	} else if err != nil {
		return "error: " + err.Error()
	}
	parts := []string{string(answer.Finish.Reason)}
	for _, b := range answer.Message.Blocks {
		if b.ToolCall != nil {
			parts = append(parts, b.ToolCall.Name+b.ToolCall.Arguments)
		} else {
			parts = append(parts, string(b.Kind)+":"+b.Text)
		}
	}
	return strings.Join(parts, " ")
}

func dialects() map[string]struct{ stream, want string } {
	stop := finish("stop")
	return map[string]struct{ stream, want string }{
		"no [DONE]":                  {say("a") + stop, "stop text:a"},
		"[DONE] alone":               {say("a") + done, "incomplete"},
		"content after the reason":   {say("a") + stop + say("b") + stop, "incomplete"},
		"the same, then [DONE]":      {say("a") + stop + say("b") + done, "stop text:ab"},
		"empty reason, null chunk":   {finish("") + event("null") + event("{}") + say("a") + stop, "stop text:a"},
		"BOM, comment, two lines":    {"\ufeff: hi\n\ndata:{\"choices\":\ndata: [{\"delta\":{\"content\":\"a\"}}]}\n\n" + stop, "stop text:a"},
		"nothing said":               {say("") + stop, "EMPTY_RESPONSE"},
		"doubled reasoning":          {delta(`"content":"a","reasoning":"r","reasoning_content":"r"`) + stop, "stop reasoning:r text:a"},
		"content in parts":           {delta(`"content":[{"type":"thinking","thinking":[{"text":"r"}]},{"text":"a"}]`) + finish("model_length"), "max-tokens reasoning:r text:a"},
		"calls without index":        {call(`"id":"1",`, "f", "{") + call("", "", "}") + call(`"id":"2",`, "g", "") + stop, "tool-calls f{} g{}"},
		"calls told apart by name":   {call(`"index":0,`, "f", "") + call(`"index":0,`, "g", "{}") + stop, "tool-calls f{} g{}"},
		"cut after an early reason":  {event(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`) + `data: {"cho`, "incomplete"},
		"calls with one index":       {call(`"index":0,"id":"1",`, "f", "{}") + call(`"index":0,"id":"2",`, "g", "{") + call(`"index":0,"id":null,`, "", "}") + stop, "tool-calls f{} g{}"},
		"calls without id or index":  {call("", "f", `{"a":1}`) + call("", "f", `{"a":2}`) + stop, `tool-calls f{"a":1} f{"a":2}`},
		"name in a later fragment":   {call(`"index":0,"id":"1",`, "", "[") + call(`"index":0,`, "f", "]") + stop, "tool-calls f[]"},
		"no name at all":             {say("a") + call(`"index":0,`, "", "{}") + stop, "MALFORMED_RESPONSE"},
		"arguments as an object":     {delta(`"tool_calls":[{"function":{"name":"f","arguments": {"a":1}}}]`) + stop, `tool-calls f{"a":1}`},
		"broken arguments":           {call("", "f", "{") + finish("tool_calls"), "MALFORMED_RESPONSE"},
		"a stop after length":        {say("a") + finish("length") + finish("stop"), "max-tokens text:a"},
		"a stop that hides length":   {say("a") + event(`{"choices":[{"finish_reason":"stop","native_finish_reason":"MAX_TOKENS"}]}`), "max-tokens text:a"},
		"the same, length elsewhere": {call("", "f", "{") + event(`{"choices":[{"finish_reason":"tool_calls","native_finish_reason":"length"}]}`), "max-tokens"},
		"filter, then stop":          {say("a") + finish("content_filter") + stop, "CONTENT_BLOCKED"},
		"error after the reason":     {say("a") + stop + event(`{"error":{"message":"no"}}`) + done, "error: no"},
		"error outside an event":     {say("a") + stop + "{\n\"error\": \"no\"\n}", "error: no"},
		"error event of plain text":  {"event: error\ndata: no\n\n", "error: no"},
		"business code":              {event(`{"code":11140,"msg":"no"}`), "error: no"},
		"codes that mean success":    {event(`{"code":0,"error":null,"base_resp":{"status_code":0},"choices":[{"delta":{"content":"a"}}]}`) + stop, "stop text:a"},
		"broken JSON":                {event(`{"choices":[`) + stop, "MALFORMED_RESPONSE"},
		"two values in an event":     {say("a") + event(`{}{}`) + stop, "MALFORMED_RESPONSE"},
	}
}

func TestDecodesEveryDialect(t *testing.T) {
	for name, c := range dialects() {
		if got := summary(wire(chat.Options{}).Decode(t, strings.NewReader(c.stream))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWithoutFinishReasonsOnlyDoneCompletes(t *testing.T) {
	for stream, want := range map[string]string{say("a") + done: "stop text:a", say("a"): "incomplete"} {
		if got := summary(wire(chat.Options{NoFinishReason: true}).Decode(t, strings.NewReader(stream))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUsageIsDisjoint(t *testing.T) {
	for fields, want := range map[string]llm.Usage{
		`"usage":{"prompt_tokens":9,"prompt_cache_hit_tokens":4,"completion_tokens":2}`:                                     {InputTokens: 5, CacheReadTokens: 4, OutputTokens: 2},
		`"x_groq":{"usage":{"prompt_tokens":9,"prompt_tokens_details":{"cached_tokens":4,"cache_write_tokens":3}}}`:         {InputTokens: 2, CacheReadTokens: 4, CacheWriteTokens: 3},
		`"choices":[{"usage":{"completion_tokens":2,"total_tokens":7,"completion_tokens_details":{"reasoning_tokens":5}}}]`: {OutputTokens: 7, ReasoningTokens: 5},
	} {
		answer, err := wire(chat.Options{}).Decode(t, strings.NewReader(say("a")+finish("stop")+event("{"+fields+"}")))
		if err != nil || !cmp.Equal(answer.Usage, &want) {
			t.Errorf("%s: got %+v, %v", fields, answer, err)
		}
	}
}

func randomStream(random *rand.Rand) string {
	var stream strings.Builder
	words := []string{"a", "答案 ✓", "line\n", `"\`, "data: [DONE]"}
	for i := range 1 + random.IntN(5) {
		switch word := words[random.IntN(len(words))]; random.IntN(3) {
		case 0:
			stream.WriteString(say(word))
		case 1:
			stream.WriteString(": keep-alive\n\n" + delta(fmt.Sprintf(`"reasoning_content":%q`, word)))
		default:
			index := fmt.Sprintf(`"index":%d,`, i)
			stream.WriteString(call(fmt.Sprintf(`%s"id":"c%d",`, index, i), "f", `{"a":`) + call(index, "", fmt.Sprintf("%q}", word)))
		}
	}
	stream.WriteString(finish([]string{"stop", "length", "tool_calls"}[random.IntN(3)]))
	stream.WriteString(strings.Repeat(event(`{"choices":[],"usage":{"prompt_tokens":3}}`), random.IntN(2)))
	return stream.String() + strings.Repeat(done, random.IntN(2))
}

func TestSplitsChangeNothingAndCutsNeverShortenAnAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 15 {
		stream := randomStream(random)
		wire(chat.Options{}).CheckSplits(t, random, stream)
		wire(chat.Options{}).CheckCuts(t, stream)
	}
}

// FuzzDecoder looks for panics and for chunks that break the grammar.
func FuzzDecoder(f *testing.F) {
	for _, c := range dialects() {
		f.Add(c.stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		_, _ = wire(chat.Options{}).Decode(t, strings.NewReader(stream))
	})
}

func BenchmarkDecode1000Deltas(b *testing.B) {
	stream := strings.Repeat(event(`{"id":"0b6f3c1e-52aa-4d1c-9f6e-3a7d41c2e9b0","object":"chat.completion.chunk","created":1790000000,"model":"deepseek-flash","choices":[{"index":0,"delta":{"content":" word"},"logprobs":null,"finish_reason":null}]}`), 1000) + finish("stop")
	b.SetBytes(int64(len(stream)))
	b.ReportAllocs()
	for b.Loop() {
		if end := sdk.Run(func([]llm.Chunk) error { return nil }, func(out *sdk.Writer) error {
			return provider.Decode(out.Batched(strings.NewReader(stream)), chat.NewDecoder(out, chat.Options{}))
		}); end.Failure != nil {
			b.Fatal(end.Failure)
		}
	}
}

func TestEndlessStateIsAFailure(t *testing.T) {
	t.Parallel()
	wire(chat.Options{}).CheckEndless(t, "", delta(`"annotations":["`+strings.Repeat("a", 1<<20)+`"]`))
}
