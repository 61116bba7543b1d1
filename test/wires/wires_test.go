// Package wires_test takes calls through the host and llm-pi-ai to the mock provider, on every wire.
package wires_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	var err error
	if programs, err = testbuild.Build("plugins/llm-pi-ai"); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		programs.Remove()
		os.Exit(code)
	}))
}

var wires = map[string]llm.Wire{"chat": llm.WireChat, "responses": llm.WireResponses, "messages": llm.WireMessages, "gemini": llm.WireGemini}

// open serves one route for each wire, named as in wires, and its twin impatient-NAME, which soon gives up on a stall.
func open(t *testing.T, script mock.Script) (*host.Host, *mock.Server) {
	t.Helper()
	provider := mock.Start(script)
	t.Cleanup(provider.Close)
	config, dir := "providers:\n", t.TempDir()
	for route, wire := range wires {
		config += fmt.Sprintf("  %s: {plugin: llm-pi-ai, api: %s, baseURL: %q}\n", route, wire, provider.URL)
		config += fmt.Sprintf("  impatient-%s: {plugin: llm-pi-ai, api: %s, baseURL: %q, stallTimeoutMs: 500}\n", route, wire, provider.URL)
	}
	if err := os.WriteFile(filepath.Join(dir, "llmhost.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	h, err := host.Open(host.Options{
		ConfigFile: filepath.Join(dir, "llmhost.yaml"), PluginDirs: []string{programs.Folder(t, "llm-pi-ai")}, StateDir: dir,
		Getenv: func(string) string { return "" },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return h, provider
}

func TestEachFaultHasItsCodeOnEveryWire(t *testing.T) {
	h, _ := open(t, func(r mock.Request) mock.Reply {
		return mock.Reply{Reasoning: "hm", Text: "the whole answer"}.Spoil(mock.Fault(r.Model))
	})
	for fault, want := range map[mock.Fault]llm.Code{
		mock.Reset: llm.CodeTransport, mock.Cut: llm.CodeTransport, mock.HalfToolCall: llm.CodeTransport,
		mock.Stall: llm.CodeTimeout, mock.KeepAlives: llm.CodeTimeout, mock.Empty: llm.CodeEmptyResponse,
		mock.BadJSON: llm.CodeMalformedResponse, mock.ErrorIn200: llm.CodeServer, mock.BadRequest: llm.CodeInvalidRequest,
		mock.Unauthorized: llm.CodeAuth, mock.Quota: llm.CodeQuota, mock.RateLimit: llm.CodeRateLimit,
		mock.ServerError: llm.CodeServer, mock.Unavailable: llm.CodeServer, mock.Overflow: llm.CodeContextWindowExceeded,
	} {
		for route := range wires {
			t.Run(route+"/"+string(fault), func(t *testing.T) {
				t.Parallel()
				request := &llm.Request{Model: route + "/" + string(fault), Messages: []llm.Message{llm.User("hello")}}
				if want == llm.CodeTimeout {
					request.Model = "impatient-" + request.Model
				}
				result, err := h.Call(t.Context(), request, host.CallOptions{})
				if failure := result.Finish.Failure; failure == nil || failure.Code() != want {
					t.Errorf("got %q, %v; want %s", result.Message.Text(), err, want)
				}
			})
		}
	}
}

func TestAToolConversationMovesBetweenAllWires(t *testing.T) {
	calls := []mock.ToolCall{
		{ID: "call|with:odd" + strings.Repeat("x", 100), Name: "read", Arguments: `{"path":"a.txt"}`},
		{ID: "call_2", Name: "read", Arguments: `{"path":"b.txt"}`},
	}
	h, provider := open(t, func(r mock.Request) mock.Reply {
		if strings.Contains(string(r.Body), "content of a") {
			return mock.Reply{Text: "done"}
		}
		return mock.Reply{Reasoning: "private thought", Text: "Reading both.", ToolCalls: calls}
	})
	for first := range wires {
		for second := range wires {
			t.Run(first+" to "+second, func(t *testing.T) {
				request := &llm.Request{
					Model: first + "/m", Messages: []llm.Message{llm.System("Be brief."), llm.User("Read them.")},
					Tools: []llm.Tool{{Name: "read", Schema: []byte(`{"type":"object"}`)}},
				}
				result, err := h.Call(t.Context(), request, host.CallOptions{})
				if err != nil || len(result.Message.ToolCalls()) != 2 {
					t.Fatalf("got %+v, %v", result.Message, err)
				}
				// The second call gets no result, which the wire must mend.
				answer := &llm.ToolResult{CallID: result.Message.ToolCalls()[0].ID, Blocks: []llm.Block{llm.Text("content of a")}}
				request.Model = second + "/m"
				request.Messages = append(request.Messages, result.Message,
					llm.Message{Role: llm.RoleUser, Blocks: []llm.Block{{Kind: llm.BlockToolResult, ToolResult: answer}}})
				if result, err = h.Call(t.Context(), request, host.CallOptions{}); err != nil || result.Message.Text() != "done" {
					t.Fatalf("got %q, %v", result.Message.Text(), err)
				}

				requests := provider.Requests()
				body := string(requests[len(requests)-1].Body)
				for words, want := range map[string]bool{
					"Reading both.": true, "a.txt": true, "b.txt": true, "No result provided": true,
					"private thought":                  first == second && strings.Contains(body, "private thought"),
					mock.Signature + first:             first == second && first != "chat",
					"skip_thought_signature_validator": second == "gemini" && first != "gemini",
					calls[0].ID:                        second == "chat",
				} {
					if strings.Contains(body, words) != want {
						t.Errorf("%q should be there: %v\n%s", words, want, body)
					}
				}
			})
		}
	}
}
