package messages_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/wire/messages"
)

const (
	own       = `"wire":"anthropic-messages"`
	native    = `"extra":{` + own + `}`
	ownEffort = `"extra":{` + own + `,"json":{"output_config":{"effort":"low"}}}`
	hi        = `{"role":"user","content":[{"type":"text","text":"hi"}]}`
	call      = `{"type":"tool-call","toolCall":{"id":"a","name":"f","arguments":"{}"}}`
	result    = `{"role":"user","content":[{"type":"tool-result","toolResult":{"callId":"a"}}]}`
	thought   = `{"type":"reasoning","text":"hm","replay":{` + own + `,"data":"sig"}}`
	image     = `{"type":"image","media":{"type":"image/png","data":"AQ=="}}`
	ephemeral = `"cache_control":{"type":"ephemeral"}`
	hour      = `"cache_control":{"type":"ephemeral","ttl":"1h"}`
)

func assistant(blocks string) string { return `{"role":"assistant","content":[` + blocks + `]}` }

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func request(t *testing.T, fields string) *llm.Request {
	t.Helper()
	if !strings.Contains(fields, `"messages"`) {
		fields += `,"messages":[` + hi + `]`
	}
	return parse[*llm.Request](t, `{"model":"m",`+fields+`}`)
}

func TestEncode(t *testing.T) {
	t.Parallel()
	adaptive := messages.Options{Thinking: messages.ThinkingAdaptive}
	for name, c := range map[string]struct {
		options  messages.Options
		in, want string // want has the members that matter; null is one that must be absent
	}{
		"breakpoints are set for a request without hints": {
			in: `"tools":[{"name":"f"}],"messages":[{"role":"system","content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]},` + hi + `]`,
			want: `"max_tokens":8192,"thinking":null,"system":[{"type":"text","text":"a"},{"type":"text","text":"b",` + ephemeral + `}],
				"tools":[{"name":"f","input_schema":{"type":"object","properties":{}},` + ephemeral + `}],
				"messages":[{"role":"user","content":[{"type":"text","text":"hi",` + ephemeral + `}]}]`,
		},
		"a client of the wire gets no breakpoints": {in: native, want: `"messages":[` + hi + `]`},
		"the last four hints stay, long ones first": {
			in: `"messages":[{"role":"user","content":[{"type":"text","text":"1","cache":"short"},{"type":"text","text":"2","cache":"short"},
				{"type":"text","text":"3","cache":"long"},{"type":"text","text":"4","cache":"short"},{"type":"text","text":"5"},{"type":"text","text":" ","cache":"short"}]}]`,
			want: `"messages":[{"role":"user","content":[{"type":"text","text":"1"},{"type":"text","text":"2",` + hour + `},
				{"type":"text","text":"3",` + hour + `},{"type":"text","text":"4",` + ephemeral + `},{"type":"text","text":"5",` + ephemeral + `}]}]`,
		},
		"a later system message is the user's": {
			in:   `"messages":[` + hi + `,{"role":"system","content":[{"type":"text","text":"s","cache":"short"}]}]`,
			want: `"system":null,"messages":[` + hi + `,{"role":"user","content":[{"type":"text","text":"s",` + ephemeral + `}]}]`,
		},
		"a budget is added to the limit": {
			in:   `"reasoningEffort":"low","maxTokens":100,"temperature":1`,
			want: `"max_tokens":2148,"thinking":{"type":"enabled","budget_tokens":2048},"temperature":null`,
		},
		"a budget fits the model": {
			options: messages.Options{MaxOutputTokens: 4096}, in: `"reasoningEffort":"high"`,
			want: `"max_tokens":4096,"thinking":{"type":"enabled","budget_tokens":3072}`,
		},
		"adaptive thinking shares output_config with the format": {
			options: adaptive, in: `"reasoningEffort":"minimal","responseFormat":{"schema":{"type":"object"}}`,
			want: `"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"low","format":{"type":"json_schema","schema":{"type":"object"}}}`,
		},
		"the client's settings win": {
			options: adaptive,
			in:      `"reasoningEffort":"low","maxTokens":5000,"extra":{` + own + `,"json":{"top_k":3,"thinking":{"type":"enabled","budget_tokens":4000},"output_config":{"effort":"max"}}}`,
			want:    `"max_tokens":5000,"top_k":3,"thinking":{"type":"enabled","budget_tokens":4000},"output_config":{"effort":"max"}`,
		},
		"the client's effort alone turns no thinking on": {
			in:   `"reasoningEffort":"low","maxTokens":50,"temperature":0,` + ownEffort,
			want: `"max_tokens":50,"temperature":0,"thinking":null,"output_config":{"effort":"low"}`,
		},
		"nor adaptive thinking": {options: adaptive, in: `"reasoningEffort":"low",` + ownEffort, want: `"thinking":null`},
		"only own thinking goes back": {
			in: native + `,"messages":[` + hi + `,` + assistant(thought+`,{"type":"reasoning","text":"foreign"},{"type":"reasoning","replay":{`+own+`,"data":"redacted:x"}},`+call) + `,` + result + `]`,
			want: `"messages":[` + hi + `,` + assistant(`{"type":"thinking","thinking":"hm","signature":"sig"},{"type":"redacted_thinking","data":"x"},{"type":"tool_use","id":"a","name":"f","input":{}}`) +
				`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"(no output)"}]}]`,
		},
		"a tool turn without thinking switches the budget off": {
			in: `"reasoningEffort":"low","messages":[` + hi + `,` + assistant(call) + `,` + result + `]`, want: `"thinking":{"type":"disabled"}`,
		},
		"and the client's budget too": {
			in:   `"extra":{` + own + `,"json":{"thinking":{"type":"enabled","budget_tokens":1024}}},"messages":[` + hi + `,` + assistant(call) + `,` + result + `]`,
			want: `"thinking":{"type":"disabled"}`,
		},
		"a run of calls that began with thinking keeps it": {
			in:   `"reasoningEffort":"low","messages":[` + hi + `,` + assistant(thought+`,`+call) + `,` + result + `,` + assistant(call) + `,` + result + `]`,
			want: `"thinking":{"type":"enabled","budget_tokens":2048}`,
		},
		"media leaves an error result": {
			options: messages.Options{Images: true},
			in:      native + `,"messages":[` + assistant(call) + `,{"role":"user","content":[{"type":"tool-result","toolResult":{"callId":"a","isError":true,"content":[` + image + `]}}]}]`,
			want: `"messages":[` + assistant(`{"type":"tool_use","id":"a","name":"f","input":{}}`) + `,{"role":"user","content":[
				{"type":"tool_result","tool_use_id":"a","content":"(no output)","is_error":true},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AQ=="}}]}]`,
		},
		"hosted tools and the choice": {
			in:   native + `,"stop":["x"],"tools":[{"type":"opaque","extra":{` + own + `,"json":{"name":"s"}}}],"toolChoice":{"mode":"required","name":"s","single":true}`,
			want: `"stop_sequences":["x"],"tools":[{"name":"s"}],"tool_choice":{"type":"tool","name":"s","disable_parallel_tool_use":true}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := request(t, c.in)
			body, err := messages.Encode(in, c.options)
			if err != nil {
				t.Fatal(err)
			}
			got := parse[map[string]any](t, string(body))
			for key, want := range parse[map[string]any](t, "{"+c.want+"}") {
				if diff := cmp.Diff(want, got[key]); diff != "" {
					t.Errorf("%s: %s", key, diff)
				}
			}
			if diff := cmp.Diff(request(t, c.in), in); diff != "" {
				t.Errorf("the request was changed: %s", diff)
			}
		})
	}
}

func TestEncodeRefusesByName(t *testing.T) {
	t.Parallel()
	for in, want := range map[string]string{
		`"responseFormat":{}`:                       "UNSUPPORTED_OPTION: responseFormat",
		`"tools":[{"type":"free-form","name":"f"}]`: "UNSUPPORTED_OPTION: tools[0]",
		`"reasoningEffort":"low","temperature":0`:   "UNSUPPORTED_OPTION: temperature",
		`"reasoningEffort":"huge"`:                  "UNSUPPORTED_REASONING_EFFORT: reasoningEffort",
		`"reasoningEffort":"low","tools":[{"name":"f"}],"toolChoice":{"mode":"required"}`: "UNSUPPORTED_OPTION: toolChoice",
		`"messages":[{"role":"user","content":[` + image + `]}]`:                          "UNSUPPORTED_CONTENT: image",
		`"messages":[{"role":"user"}]`:                                                    "INVALID_REQUEST: messages",
	} {
		_, err := messages.Encode(request(t, in), messages.Options{})
		if f, ok := errors.AsType[*llm.Failure](err); !ok || !strings.HasPrefix(f.Error(), want) {
			t.Errorf("%s: got %v, want %s", in, err, want)
		}
	}
}

func TestHeaderMergesBetasAndKeepsTheClientsVersion(t *testing.T) {
	t.Parallel()
	in := request(t, `"reasoningEffort":"low","extra":{`+own+`,"headers":[
		{"name":"anthropic-beta","value":"a, b"},{"name":"Anthropic-Beta","value":"c"},{"name":"anthropic-version","value":"2030-01-01"}]}`)
	want := http.Header{"Anthropic-Beta": {"a,b,c,interleaved-thinking-2025-05-14"}, "Anthropic-Version": {"2030-01-01"}}
	if diff := cmp.Diff(want, messages.Header(in, messages.Options{})); diff != "" {
		t.Error(diff)
	}
}

func TestTheClientsEffortAloneAddsNoBeta(t *testing.T) {
	t.Parallel()
	if beta := messages.Header(request(t, `"reasoningEffort":"low",`+ownEffort), messages.Options{}).Get("Anthropic-Beta"); beta != "" {
		t.Errorf("got the beta %s", beta)
	}
}
