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
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// chatAnswer is the SDK's completion, with the members that the SDK does not model.
type chatAnswer struct {
	openai.ChatCompletion
	reasoning string
	details   json.RawMessage
}

func (a *chatAnswer) noteReasoning(t *testing.T, object string) {
	t.Helper()
	var members struct {
		Text    string          `json:"reasoning_content"`
		Details json.RawMessage `json:"reasoning_details"`
	}
	check(t, json.Unmarshal([]byte(object), &members))
	if a.reasoning += members.Text; members.Details != nil {
		a.details = members.Details
	}
}

func (s *site) askChat(params openai.ChatCompletionNewParams, streaming bool) (answer chatAnswer, err error) {
	s.t.Helper()
	service := openai.NewChatCompletionService(option.WithBaseURL(s.URL+"/v1/"), option.WithAPIKey("unused"), option.WithMaxRetries(0), option.WithHTTPClient(s.Client))
	if !streaming {
		whole, err := service.New(s.t.Context(), params)
		if err == nil {
			answer.ChatCompletion = *whole
			answer.noteReasoning(s.t, whole.Choices[0].Message.RawJSON())
		}
		return answer, err
	}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	stream := service.NewStreaming(s.t.Context(), params)
	defer stream.Close()
	var sum openai.ChatCompletionAccumulator
	for stream.Next() {
		if !sum.AddChunk(stream.Current()) {
			s.t.Errorf("the accumulator refused %s", stream.Current().RawJSON())
		}
		for _, choice := range stream.Current().Choices {
			answer.noteReasoning(s.t, choice.Delta.RawJSON())
		}
	}
	answer.ChatCompletion = sum.ChatCompletion
	return answer, stream.Err()
}

func chatQuestion(route string) openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{
		Model:    route + "/m",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.DeveloperMessage("Be brief."), openai.UserMessage("hi")},
		Tools:    []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "read"})},
	}
}

// chatFollowUp answers the calls. Without keepState, it is a client that keeps only what the SDK models.
func chatFollowUp(route string, answer chatAnswer, keepState bool) openai.ChatCompletionNewParams {
	params, message := chatQuestion(route), answer.Choices[0].Message
	turn := message.ToParam()
	if keepState {
		turn.OfAssistant.SetExtraFields(map[string]any{"reasoning_content": answer.reasoning, "reasoning_details": answer.details})
	}
	params.Messages = append(params.Messages, turn)
	for _, call := range message.ToolCalls {
		params.Messages = append(params.Messages, openai.ToolMessage("the contents", call.ID))
	}
	return params
}

func TestChatConversationSurvivesFaultsOnEveryWire(t *testing.T) {
	t.Parallel()
	calling := mock.Reply{Reasoning: "let me look", Text: "one moment", ToolCalls: []mock.ToolCall{
		{ID: "call_1", Name: "read", Arguments: `{"path":"a"}`}, {ID: "call_2", Name: "read", Arguments: `{"path":"b"}`},
	}}
	for route := range wires {
		for _, streaming := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s streaming=%t", route, streaming), func(t *testing.T) {
				t.Parallel()
				s := serve(t, mock.Sequence(mock.Reply{Fault: mock.Unavailable}, mock.Reply{Fault: mock.HalfToolCall}, calling, mock.Reply{Fault: mock.Reset}, good))
				first, err := s.askChat(chatQuestion(route), streaming)
				check(t, err)
				got := []string{first.reasoning, first.Choices[0].Message.Content, first.Choices[0].FinishReason}
				for _, call := range first.Choices[0].Message.ToolCalls {
					got = append(got, call.Function.Name+call.Function.Arguments)
				}
				if diff := cmp.Diff([]string{"let me look", "one moment", "tool_calls", `read{"path":"a"}`, `read{"path":"b"}`}, got); diff != "" {
					t.Fatal(diff)
				}
				if u := first.Usage; u.PromptTokens == 0 || u.TotalTokens != u.PromptTokens+u.CompletionTokens {
					t.Errorf("got the usage %+v", u)
				}
				s.continueChat(route, first, streaming)
			})
		}
	}
}

// continueChat goes on with every route, and checks that only the issuer gets its state.
func (s *site) continueChat(issuer string, first chatAnswer, streaming bool) {
	state := mock.Signature + issuer
	if issuer == "chat" {
		state = `"reasoning_content":"let me look"` // This wire signs nothing.
	}
	for route := range wires {
		for _, keepState := range []bool{true, false} {
			next, err := s.askChat(chatFollowUp(route, first, keepState), streaming)
			check(s.t, err)
			if c := next.Choices[0]; c.Message.Content != good.Text || c.FinishReason != "stop" {
				s.t.Errorf("%s: got %q and %q", route, c.Message.Content, c.FinishReason)
			}
			sent := s.LastBody()
			if strings.Contains(sent, state) != (keepState && route == issuer) || strings.Contains(sent, "llmhost1.") || strings.Count(sent, "the contents") != 2 {
				s.t.Errorf("with keepState=%t, %s got %s", keepState, route, sent)
			}
		}
	}
}

func TestChatPassesUnmodelledMembersToItsOwnWireOnly(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(good))
	for route := range wires {
		params := chatQuestion(route)
		params.User, params.PresencePenalty = openai.String("user-17"), openai.Float(0)
		_, err := s.askChat(params, false)
		check(t, err)
		if strings.Contains(s.LastBody(), "user-17") != (route == "chat") {
			t.Errorf("%s got %s", route, s.LastBody())
		}

		params.Seed = openai.Int(7)
		_, err = s.askChat(params, false)
		if route == "chat" {
			if err != nil || !strings.Contains(s.LastBody(), `"seed":7`) {
				t.Errorf("got %v after sending %s", err, s.LastBody())
			}
		} else if refused, ok := errors.AsType[*openai.Error](err); !ok || refused.StatusCode != http.StatusBadRequest || !strings.Contains(refused.Message, "seed") {
			t.Errorf("%s: got %v, want a refusal of the seed", route, err)
		}
	}
}

func TestChatCutAfterTextIsAnErrorInTheSDK(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(half))
	for route := range wires {
		answer, err := s.askChat(chatQuestion(route), true)
		if _, ok := errors.AsType[*ssestream.StreamError](err); !ok || !strings.Contains(err.Error(), "TRANSPORT") {
			t.Fatalf("%s: got %v, want a stream's error", route, err)
		}
		if c := answer.Choices[0]; c.Message.Content != half.Text || c.FinishReason != "" {
			t.Errorf("%s: got %q and %q", route, c.Message.Content, c.FinishReason)
		}
	}
}

func TestChatOverflowHasTheCodeThatClientsCompactOn(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(mock.Reply{Fault: mock.Overflow}))
	for route := range wires {
		_, err := s.askChat(chatQuestion(route), true)
		if refused, ok := errors.AsType[*openai.Error](err); !ok || refused.StatusCode != http.StatusBadRequest || refused.Code != "context_length_exceeded" {
			t.Errorf("%s: got %v", route, err)
		}
	}
}

func TestChatCustomToolsTakePlainText(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(mock.Reply{ToolCalls: []mock.ToolCall{{ID: "call_1", Name: "patch", Arguments: `{"input":"+a line"}`}}}))
	params := chatQuestion("messages")
	params.Tools = append(params.Tools, openai.ChatCompletionCustomTool(openai.ChatCompletionCustomToolCustomParam{Name: "patch"}))
	answer, err := s.askChat(params, false)
	check(t, err)
	if calls := answer.Choices[0].Message.ToolCalls; len(calls) != 1 || calls[0].Type != "custom" || calls[0].Custom.Input != "+a line" {
		t.Errorf("got %s", answer.RawJSON())
	}
}
