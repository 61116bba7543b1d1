package mock_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const streamed = `{"model":"m","stream":true}`

func start(t *testing.T, replies ...mock.Reply) *mock.Server {
	t.Helper()
	server := mock.Start(mock.Sequence(replies...))
	t.Cleanup(server.Close)
	return server
}

func send(t *testing.T, method, url, body string) *http.Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	if resp.Header.Get("X-Request-Id") == "" {
		t.Error("the response has no request id")
	}
	return resp
}

// seen is what a client makes of a response.
type seen struct {
	Status                             int
	Reasoning, Text, Arguments, Finish string
	Error                              string
	Done, Unparsed, Broken             bool
}

func ask(t *testing.T, server *mock.Server, body string) seen {
	t.Helper()
	resp := send(t, http.MethodPost, server.URL+"/v1/chat/completions", body)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	s := seen{Status: resp.StatusCode, Broken: err != nil}
	for event := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		s.add(strings.TrimPrefix(event, "data: "))
	}
	return s
}

func (s *seen) add(data string) {
	type message struct {
		Content   string
		Reasoning string                                          `json:"reasoning_content"`
		Calls     []struct{ Function struct{ Arguments string } } `json:"tool_calls"`
	}
	var event struct {
		Error   struct{ Code string }
		Choices []struct {
			Delta, Message message
			Finish         string `json:"finish_reason"`
		}
	}
	if data == "[DONE]" {
		s.Done = true
	} else if json.Unmarshal([]byte(data), &event) != nil {
		s.Unparsed = true
	}
	s.Error += event.Error.Code
	for _, c := range event.Choices {
		s.Reasoning += c.Delta.Reasoning + c.Message.Reasoning
		s.Text += c.Delta.Content + c.Message.Content
		s.Finish += c.Finish
		for _, call := range append(c.Delta.Calls, c.Message.Calls...) {
			s.Arguments += call.Function.Arguments
		}
	}
}

func TestEachFaultLooksAsNamed(t *testing.T) {
	const text = "one 二 three"
	for fault, want := range map[mock.Fault]seen{
		mock.None:         {Status: 200, Text: text, Finish: "stop", Done: true},
		mock.Cut:          {Status: 200, Text: text},
		mock.HalfToolCall: {Status: 200, Text: text, Arguments: `{"path":"notes.tx`},
		mock.Empty:        {Status: 200, Finish: "stop", Done: true},
		mock.BadJSON:      {Status: 200, Text: text, Unparsed: true, Finish: "stop", Done: true},
		mock.ErrorIn200:   {Status: 200, Text: text, Error: "server_error", Done: true},
		mock.BadRequest:   {Status: 400, Error: "invalid_request_error"},
		mock.Unauthorized: {Status: 401, Error: "invalid_api_key"},
		mock.Quota:        {Status: 402, Error: "insufficient_quota"},
		mock.RateLimit:    {Status: 429, Error: "rate_limit_exceeded"},
		mock.ServerError:  {Status: 500, Error: "server_error"},
		mock.Unavailable:  {Status: 503, Error: "server_error"},
		mock.Overflow:     {Status: 400, Error: "context_length_exceeded"},
	} {
		if diff := cmp.Diff(want, ask(t, start(t, mock.Reply{Fault: fault, Text: text}), streamed)); diff != "" {
			t.Errorf("%v (-want +got):\n%s", fault, diff)
		}
	}
}

func TestResetBreaksTheConnection(t *testing.T) {
	got := ask(t, start(t, mock.Reply{Fault: mock.Reset, Text: "half", Gap: 10 * time.Millisecond}), streamed)
	if !got.Broken || got.Finish != "" {
		t.Errorf("got %+v, want a read error and no finish", got)
	}
}

func TestAnswerIsTheSameWithAndWithoutStream(t *testing.T) {
	server := start(t, mock.Reply{Reasoning: "let me see", Text: "a  b ", ToolCalls: []mock.ToolCall{{ID: "1", Name: "f", Arguments: `{"答案":1}`}}})
	for _, body := range []string{streamed, `{}`} {
		want := seen{Status: 200, Reasoning: "let me see", Text: "a  b ", Arguments: `{"答案":1}`, Finish: "tool_calls", Done: body == streamed}
		if diff := cmp.Diff(want, ask(t, server, body)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", body, diff)
		}
	}
}

func TestEndlessReplyLastsUntilEitherSideCloses(t *testing.T) {
	for _, fault := range []mock.Fault{mock.Stall, mock.KeepAlives} {
		server := start(t, mock.Reply{Fault: fault})
		leaving := send(t, http.MethodPost, server.URL+"/chat/completions", streamed)
		staying := send(t, http.MethodPost, server.URL+"/chat/completions", streamed)
		if err := server.Wait(t.Context(), 2); err != nil {
			t.Fatal(err)
		}
		leaving.Body.Close()
		<-server.Requests()[0].Closed
		select {
		case <-server.Requests()[1].Closed:
			t.Errorf("%v ended by itself", fault)
		default:
		}
		server.Close()
		<-server.Requests()[1].Closed
		staying.Body.Close()
	}
}

func TestRetryAfterIsRoundedUp(t *testing.T) {
	server := start(t, mock.Reply{Fault: mock.RateLimit, RetryAfter: 1500 * time.Millisecond})
	resp := send(t, http.MethodPost, server.URL+"/chat/completions", streamed)
	defer resp.Body.Close()
	if got := resp.Header.Get("Retry-After") + " " + resp.Header.Get("Retry-After-Ms"); got != "2 1500" {
		t.Errorf("got %q, want 2 1500", got)
	}
}

func TestOnlyRequestsForAnAnswerAdvanceTheScript(t *testing.T) {
	server := start(t, mock.Reply{Text: "first"}, mock.Reply{Text: "last"})
	for path, want := range map[string]int{"/v1/models": 200, "/other": 404} {
		resp := send(t, http.MethodGet, server.URL+path, "")
		resp.Body.Close()
		if resp.StatusCode != want {
			t.Errorf("%s gave %d, want %d", path, resp.StatusCode, want)
		}
	}
	got := []string{ask(t, server, "{").Error, ask(t, server, streamed).Text, ask(t, server, streamed).Text, ask(t, server, streamed).Text}
	if diff := cmp.Diff([]string{"invalid_request_error", "first", "last", "last"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRecordingKeepsTheLatest(t *testing.T) {
	server := start(t)
	for range 260 {
		ask(t, server, streamed)
	}
	got := server.Requests()
	if len(got) != 256 || got[0].Number != 5 || string(got[0].Body) != streamed {
		t.Errorf("got %d requests from number %d with body %s", len(got), got[0].Number, got[0].Body)
	}
}

func TestRandomIsRepeatableAndKeepsItsRate(t *testing.T) {
	draw := func(seed uint64) map[mock.Fault]int {
		script, counts := mock.Random(seed, 0.3, mock.Sequence(mock.Reply{Text: "whole"})), map[mock.Fault]int{}
		for n := range 2000 {
			reply := script(mock.Request{Number: n + 1})
			if (reply.Fault == mock.None) != (reply.Text == "whole") {
				t.Fatalf("%v has the text %q", reply.Fault, reply.Text)
			}
			counts[reply.Fault]++
		}
		return counts
	}
	got := draw(1)
	if !cmp.Equal(got, draw(1)) || cmp.Equal(got, draw(2)) {
		t.Error("the seed does not decide the faults")
	}
	if whole := got[mock.None]; whole < 1300 || whole > 1500 || len(got) != len(mock.Faults())+1 {
		t.Errorf("got %v, want every fault and about 1400 whole", got)
	}
}

func TestFaultNamesParse(t *testing.T) {
	for _, want := range append(mock.Faults(), mock.None) {
		if got, err := mock.ParseFault(want.String()); got != want || err != nil {
			t.Errorf("%v parsed as %v, %v", want, got, err)
		}
	}
	if _, err := mock.ParseFault("fire"); err == nil || !strings.Contains(err.Error(), "half-tool-call") {
		t.Errorf("got %v, want a list of the faults", err)
	}
}
