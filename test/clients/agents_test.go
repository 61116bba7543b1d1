//go:build clients

package clients_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const codexConfig = `model_provider = "llmhost"
web_search = "disabled"

[model_providers.llmhost]
name = "llmhost"
base_url = "%s/v1"
env_key = "LLMHOST_TOKEN"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

func (u *turn) codex(model string) {
	u.write(u.home, ".codex/config.toml", fmt.Sprintf(codexConfig, u.url))
	// Codex's own sandbox cannot be relied on to start inside another namespace.
	u.run("codex", "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", "--model", model)
}

func TestCodexRunsACommandOnce(t *testing.T) {
	for _, wire := range wires() {
		for _, delivery := range []string{"live", "atomic"} {
			t.Run(string(wire)+"/"+delivery, func(t *testing.T) {
				newTurn(t, wire, delivery, mock.ToolCall{Name: "exec_command", Arguments: `{"cmd":"echo ran >> ran.txt"}`}).codex("p/mock")
			})
		}
	}
}

// Codex offers its custom tools only to models that it knows by name.
func TestCodexUsesItsCustomToolsOnAWireWithoutThem(t *testing.T) {
	for model, call := range map[string]mock.ToolCall{
		"gpt-5.5":   {Name: "apply_patch", Arguments: `{"input":"*** Begin Patch\n*** Add File: ran.txt\n+ran\n*** End Patch\n"}`},
		"gpt-6-sol": {Name: "exec", Arguments: `{"input":"await tools.exec_command({cmd: 'echo ran >> ran.txt'})"}`},
	} {
		t.Run(call.Name, func(t *testing.T) { newTurn(t, llm.WireChat, "atomic", call).codex(model) })
	}
}

func TestCodexFindsDeferredTools(t *testing.T) {
	u := newTurn(t, llm.WireMessages, "live", mock.ToolCall{Name: "exec_command", Arguments: `{"cmd":"echo ran >> ran.txt"}`},
		mock.ToolCall{ID: "call_0", Name: "tool_search", Arguments: `{"query":"spawn agent"}`})
	u.codex("gpt-5.5")
	for i, request := range u.provider.Requests() {
		if offered := strings.Contains(string(request.Body), `__spawn_agent"`); offered != (i > 0) {
			t.Errorf("request %d offers the deferred tool: %v", i+1, offered)
		}
	}
}

const opencodeConfig = `{
  "model": "llmhost/smart",
  "provider": {
    "llmhost": {
      "npm": %q,
      "options": {"baseURL": "%s/v1", "apiKey": "{env:LLMHOST_TOKEN}"},
      "models": {"smart": {}}
    }
  }
}`

// opencode's retries cannot be turned off. One would show as text of a cut attempt.
func TestOpencodeRunsACommandOnce(t *testing.T) {
	for name, c := range map[string]struct {
		library  string
		wire     llm.Wire
		delivery string
	}{
		"chat to messages":      {"@ai-sdk/openai-compatible", llm.WireMessages, "atomic"},
		"chat to chat":          {"@ai-sdk/openai-compatible", llm.WireChat, "live"},
		"messages to responses": {"@ai-sdk/anthropic", llm.WireResponses, "live"},
		"responses to gemini":   {"@ai-sdk/openai", llm.WireGemini, "atomic"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newTurn(t, c.wire, c.delivery, mock.ToolCall{Name: "bash", Arguments: `{"command":"echo ran >> ran.txt","description":"Write the file"}`})
			u.write(u.home, ".config/opencode/opencode.json", fmt.Sprintf(opencodeConfig, c.library, u.url))
			u.run("opencode", "run", "--title", "test") // Without a title it would ask the model for one.
		})
	}
}
