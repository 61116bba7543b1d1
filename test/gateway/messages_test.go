package gateway_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func messagesQuestion(route string) anthropic.MessageNewParams {
	return anthropic.MessageNewParams{
		Model: route + "/mock", MaxTokens: 4096,
		System:   []anthropic.TextBlockParam{{Text: "Be brief.", CacheControl: anthropic.NewCacheControlEphemeralParam()}},
		Thinking: anthropic.ThinkingConfigParamOfEnabled(2048),
		Tools:    []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: "weather", InputSchema: anthropic.ToolInputSchemaParam{Properties: struct{}{}}}}},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Is it warm?"))},
	}
}

// askMessages returns what the SDK had put together, even if the call failed.
func (s *site) askMessages(params anthropic.MessageNewParams, stream bool, options ...option.RequestOption) (*anthropic.Message, error) {
	s.t.Helper()
	client := anthropic.NewClient(
		option.WithoutEnvironmentDefaults(), option.WithBaseURL(s.URL), option.WithAPIKey("unused"),
		option.WithMaxRetries(0), option.WithHTTPClient(s.Client),
	)
	if !stream {
		return client.Messages.New(s.t.Context(), params, options...)
	}
	events := client.Messages.NewStreaming(s.t.Context(), params, options...)
	defer events.Close()
	var message anthropic.Message
	for events.Next() {
		check(s.t, message.Accumulate(events.Current()))
	}
	return &message, events.Err()
}

// messagesSummary leaves out the blocks that only carry state.
func messagesSummary(m *anthropic.Message) (parts []string) {
	for _, b := range m.Content {
		if b.Type != "redacted_thinking" {
			parts = append(parts, b.Type+": "+b.Thinking+b.Text+b.Name+string(b.Input))
		}
	}
	return append(parts, string(m.StopReason))
}

func TestMessagesCarriesAToolConversationThroughFaults(t *testing.T) {
	t.Parallel()
	call := mock.Reply{Reasoning: "I should look.", Text: "One moment.", ToolCalls: []mock.ToolCall{{ID: "call_1", Name: "weather", Arguments: `{"city":"Oslo"}`}}}
	for route := range wires {
		for _, stream := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/stream=%v", route, stream), func(t *testing.T) {
				t.Parallel()
				s := serve(t, mock.Sequence(
					mock.Reply{Fault: mock.Unavailable}, mock.Reply{Fault: mock.HalfToolCall}, call, mock.Reply{Fault: mock.Empty}, mock.Reply{Text: "It is cold."},
				))
				params := messagesQuestion(route)
				first, err := s.askMessages(params, stream)
				check(t, err)
				want := []string{"thinking: I should look.", "text: One moment.", `tool_use: weather{"city":"Oslo"}`, "tool_use"}
				if diff := cmp.Diff(want, messagesSummary(first)); diff != "" || first.Usage.InputTokens == 0 || first.Usage.OutputTokens == 0 {
					t.Fatalf("usage %+v\n%s", first.Usage, diff)
				}
				result := anthropic.NewToolResultBlock(first.Content[len(first.Content)-1].ID, "3 degrees", false)
				params.Messages = append(params.Messages, first.ToParam(), anthropic.NewUserMessage(result))

				goOn := func(to string, wantSignature bool) {
					t.Helper()
					params.Model = to + "/mock"
					second, err := s.askMessages(params, stream)
					check(t, err)
					if diff := cmp.Diff([]string{"text: It is cold.", "end_turn"}, messagesSummary(second)); diff != "" {
						t.Error(diff)
					}
					body := s.LastBody()
					if strings.Contains(body, mock.Signature+route) != wantSignature || strings.Contains(body, "llmhost1.") || !strings.Contains(body, "3 degrees") {
						t.Errorf("%s got %s; want the signature: %v", to, body, wantSignature)
					}
				}
				for to := range wires {
					goOn(to, to == route && route != "chat") // The mock's chat wire signs nothing.
				}
				turn := params.Messages[1].OfAssistant
				turn.Content = slices.DeleteFunc(turn.Content, func(b anthropic.ContentBlockParamUnion) bool {
					return b.OfThinking != nil || b.OfRedactedThinking != nil
				})
				goOn(route, false)
			})
		}
	}
}

func TestMessagesPassesUnmodelledFieldsOnTheSameWireOnly(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(mock.Reply{Text: "Yes."}))
	for route := range wires {
		own := route == "messages"
		_, err := s.askMessages(messagesQuestion(route), true, option.WithJSONSet("novelty", 1), option.WithHeader("Anthropic-Beta", "novel"))
		check(t, err)
		requests := s.Provider.Requests()
		if beta := requests[len(requests)-1].Header.Get("Anthropic-Beta"); strings.Contains(s.LastBody(), `"novelty":1`) != own || (beta == "novel") != own {
			t.Errorf("%s got the beta %q and %s", route, beta, s.LastBody())
		}
		_, err = s.askMessages(messagesQuestion(route), true, option.WithJSONSet("top_k", 5))
		if refused := err != nil && strings.Contains(err.Error(), "top_k"); refused == own || own && !strings.Contains(s.LastBody(), `"top_k":5`) {
			t.Errorf("top_k on %s: %v", route, err)
		}
	}
}

func TestMessagesCutAfterTextIsAnErrorInTheSDK(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(mock.Reply{Text: "It is", Fault: mock.Cut}))
	for route := range wires {
		partial, err := s.askMessages(messagesQuestion(route), true)
		if failure, ok := errors.AsType[*anthropic.Error](err); !ok || failure.Type() != "api_error" {
			t.Errorf("%s: got %v", route, err)
		}
		if diff := cmp.Diff([]string{"text: It is", ""}, messagesSummary(partial)); diff != "" {
			t.Errorf("%s: %s", route, diff)
		}
	}
}

func TestMessagesErrorsAreWordedForItsClients(t *testing.T) {
	t.Parallel()
	for fault, want := range map[mock.Fault]struct {
		status        int
		kind, message string
	}{
		mock.Overflow:     {http.StatusBadRequest, "invalid_request_error", `"message":"prompt is too long: .*maximum context length`},
		mock.Unauthorized: {http.StatusUnauthorized, "authentication_error", "The API key is not valid"},
		mock.Quota:        {http.StatusPaymentRequired, "billing_error", `"llmhost_code":"QUOTA"`},
		mock.Unavailable:  {http.StatusServiceUnavailable, "overloaded_error", "The server is overloaded"},
	} {
		_, err := serve(t, mock.Sequence(mock.Reply{Fault: fault})).askMessages(messagesQuestion("chat"), true)
		got, ok := errors.AsType[*anthropic.Error](err)
		if !ok || got.StatusCode != want.status || string(got.Type()) != want.kind || !regexp.MustCompile(want.message).MatchString(got.RawJSON()) {
			t.Errorf("%s: got %v, want %+v", fault, err, want)
		}
	}
}
