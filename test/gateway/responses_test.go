package gateway_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// responsesClient holds a conversation through the official SDK.
type responsesClient struct {
	*site
	route  string
	stream bool
	input  []json.RawMessage
}

func newResponsesClient(s *site, route string, stream bool) *responsesClient {
	return &responsesClient{s, route, stream, []json.RawMessage{[]byte(`{"role":"user","content":"Hello"}`)}}
}

// ask sends the conversation with more top-level members, given as a JSON object.
func (c *responsesClient) ask(more string) (*responses.Response, error) {
	c.t.Helper()
	service := responses.NewResponseService(option.WithBaseURL(c.URL+"/v1"), option.WithAPIKey("unused"), option.WithMaxRetries(0), option.WithHTTPClient(c.Client))
	var members map[string]json.RawMessage
	check(c.t, json.Unmarshal([]byte(more), &members))
	options := []option.RequestOption{option.WithJSONSet("input", c.input)}
	for key, value := range members {
		options = append(options, option.WithJSONSet(key, value))
	}
	params := responses.ResponseNewParams{Model: c.route + "/mock"}
	if !c.stream {
		return service.New(c.t.Context(), params, options...)
	}
	stream := service.NewStreaming(c.t.Context(), params, options...)
	defer stream.Close()
	var accumulator responses.ResponseAccumulator
	var final *responses.Response
	var text string
	for n := int64(0); stream.Next(); n++ {
		event := stream.Current()
		if event.SequenceNumber != n {
			c.t.Errorf("event %d has the number %d", n, event.SequenceNumber)
		}
		if event.Type == "response.completed" {
			final, text = &event.Response, accumulator.Snapshot().OutputText()
		}
		var accumulated responses.ResponsesServerEventUnion
		check(c.t, json.Unmarshal([]byte(event.RawJSON()), &accumulated))
		check(c.t, accumulator.AddEvent(accumulated))
	}
	if final != nil && final.OutputText() != text {
		c.t.Errorf("the events add up to %q, and the response has %q", text, final.OutputText())
	}
	return final, stream.Err()
}

// answerCalls appends the output and a result for each call, and returns a line for each item with content.
func (c *responsesClient) answerCalls(response *responses.Response, keepState bool) (lines []string) {
	var results []json.RawMessage
	for _, item := range response.Output {
		switch item.Type {
		case "reasoning":
			for _, part := range item.AsReasoning().Summary {
				lines = append(lines, "reasoning "+part.Text)
			}
		case "message":
			lines = append(lines, "message "+item.AsMessage().Content[0].Text)
		case "function_call":
			call := item.AsFunctionCall()
			lines = append(lines, call.Namespace+"."+call.Name+" "+call.Arguments)
		case "custom_tool_call":
			lines = append(lines, item.Name+" "+item.AsCustomToolCall().Input)
		}
		if item.CallID != "" {
			results = append(results, fmt.Appendf(nil, `{"type":"%s_output","call_id":%q,"output":"it-worked"}`, item.Type, item.CallID))
		}
		raw := item.RawJSON()
		if state := item.AsReasoning().EncryptedContent; state != "" && !keepState {
			raw = strings.Replace(raw, `"`+state+`"`, "null", 1)
		}
		c.input = append(c.input, []byte(raw))
	}
	c.input = append(c.input, results...)
	return lines
}

// codexMembers is the shape of what Codex sends with each request.
const codexMembers = `{"instructions":"Be brief.","store":false,"include":["reasoning.encrypted_content"],"prompt_cache_key":"s1",
"tool_choice":"auto","parallel_tool_calls":true,"text":{"verbosity":"low"},"client_metadata":{"a":"unmodelled"},
"tools":[{"type":"custom","name":"patch","format":{"type":"grammar","syntax":"lark","definition":"start: /.+/"}},
{"type":"namespace","name":"files","tools":[{"type":"function","name":"read","parameters":{"type":"object"}}]}]}`

func TestResponsesConversationSurvivesFaultsOnEveryWire(t *testing.T) {
	t.Parallel()
	calls := mock.Reply{Reasoning: "Let me think.", Text: "On it.", ToolCalls: []mock.ToolCall{
		{ID: "call_a", Name: "files__read", Arguments: `{"path":"a"}`}, {ID: "call_b", Name: "patch", Arguments: `{"input":"+x"}`},
	}}
	for route := range wires {
		for _, mode := range []struct{ stream, keepState bool }{{true, true}, {false, true}, {true, false}} {
			t.Run(fmt.Sprintf("%s %+v", route, mode), func(t *testing.T) {
				t.Parallel()
				s := serve(t, mock.Sequence(mock.Reply{Fault: mock.ServerError}, calls, mock.Reply{Fault: mock.HalfToolCall}, mock.Reply{Text: "All done."}))
				c := newResponsesClient(s, route, mode.stream)
				first, err := c.ask(codexMembers)
				check(t, err)
				want := []string{"reasoning Let me think.", "message On it.", `files.read {"path":"a"}`, "patch +x"}
				if diff := cmp.Diff(want, c.answerCalls(first, mode.keepState)); diff != "" {
					t.Error(diff)
				}
				second, err := c.ask(codexMembers)
				check(t, err)
				if second.OutputText() != "All done." || second.Usage.TotalTokens == 0 {
					t.Errorf("the second answer is %s", second.RawJSON())
				}
				for text, want := range map[string]bool{
					"it-worked": true, "llmhost1.": false, first.Output[0].ID: false,
					mock.Signature + route: mode.keepState && route != "chat", "unmodelled": route == "responses",
				} {
					if strings.Contains(s.LastBody(), text) != want {
						t.Errorf("%q in the provider's request should be %t: %s", text, want, s.LastBody())
					}
				}
			})
		}
	}
}

func TestResponsesCutAfterTextIsAnErrorInTheSDK(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(mock.Reply{Text: "Half of", Fault: mock.Cut}))
	for route := range wires {
		if final, err := newResponsesClient(s, route, true).ask("{}"); final != nil || err == nil || !strings.Contains(err.Error(), "TRANSPORT") {
			t.Errorf("%s: got %v and the error %v", route, final, err)
		}
	}
}

func TestResponsesOverflowIsAnEventOnlyInAStream(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(mock.Reply{Fault: mock.Overflow}))
	got := s.Post("/v1/responses", `{"model":"messages/mock","input":"Hello","stream":true}`)
	if got.Status != http.StatusOK || !strings.Contains(got.Body, "event: response.failed") || !strings.Contains(got.Body, `"context_length_exceeded"`) {
		t.Errorf("a stream got %+v", got)
	}
	_, err := newResponsesClient(s, "messages", false).ask("{}")
	if e, ok := errors.AsType[*openai.Error](err); !ok || e.StatusCode != http.StatusBadRequest || e.Code != "context_length_exceeded" {
		t.Errorf("a plain request got %v", err)
	}
}

func TestResponsesHostedToolNeedsItsOwnWire(t *testing.T) {
	t.Parallel()
	const search = `{"tools":[{"type":"web_search"}]}`
	s := serve(t, mock.Sequence(mock.Reply{Text: "Found."}))
	_, err := newResponsesClient(s, "chat", true).ask(search)
	if e, ok := errors.AsType[*openai.Error](err); !ok || e.StatusCode != http.StatusBadRequest || !strings.Contains(e.Message, "web_search") {
		t.Errorf("another wire gave %v", err)
	}
	_, err = newResponsesClient(s, "responses", true).ask(search)
	if check(t, err); !strings.Contains(s.LastBody(), `{"type":"web_search"}`) {
		t.Errorf("the provider got %s", s.LastBody())
	}
}
