package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest"
	"github.com/llmhost/llmhost/sdk/provider"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// endpoint is a route whose baseURL is a local server with one fixed answer.
type endpoint struct {
	*adapter
	// seen holds each request as text: its address, its sorted headers and its body.
	seen chan string
}

// newEndpoint takes settings as JSON members, each followed by a comma.
func newEndpoint(t *testing.T, route, settings string, status int, answer string) endpoint {
	t.Helper()
	seen := make(chan string, 4)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var text strings.Builder
		fmt.Fprintln(&text, r.URL)
		_ = r.Header.Write(&text)
		_, _ = io.Copy(&text, r.Body)
		seen <- strings.ReplaceAll(text.String(), "\r", "")
		w.Header().Set("Anthropic-Ratelimit-Requests-Remaining", "7")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	client := provider.NewClient()
	t.Cleanup(client.Close)
	a, err := newAdapter(client, newCatalogue(), route, sdk.NewSettings(fmt.Sprintf(`{%s"baseURL":%q}`, settings, server.URL)))
	must(t, err)
	return endpoint{a, seen}
}

func streamOnce(t *testing.T, a *adapter, key string, request *llm.Request) (chunks []llm.Chunk, failure *llm.Failure) {
	t.Helper()
	if request.Messages == nil {
		request.Messages = []llm.Message{llm.User("hi")}
	}
	finish := sdk.Run(func(batch []llm.Chunk) error {
		chunks = append(chunks, batch...)
		return nil
	}, func(out *sdk.Writer) error {
		return a.Stream(t.Context(), &sdk.Call{Request: request, Credential: llm.Credential{Secret: key}}, out)
	})
	return chunks, finish.Failure
}

// wantParts checks that text has each part, or lacks it if it starts with "!".
func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if wanted, absent := strings.CutPrefix(part, "!"); strings.Contains(text, wanted) == absent {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestTheRouteShapesTheRequest(t *testing.T) {
	const chat, messages = `"api":"openai-completions",`, `"api":"anthropic-messages",`
	forwarded := &llm.Extra{Wire: llm.WireChat, Headers: []llm.Header{{Name: "X-Client", Value: "c"}}}
	for name, c := range map[string]struct {
		route, settings, key string
		request              llm.Request
		want                 []string
	}{
		"chat":      {"p", chat, "k", llm.Request{Model: "m"}, []string{"/chat/completions\n", "Authorization: Bearer k\n"}},
		"responses": {"openai", "", "k", llm.Request{Model: "m"}, []string{"/responses\n", "Authorization: Bearer k\n"}},
		"messages":  {"anthropic", "", "k", llm.Request{Model: "m"}, []string{"/v1/messages\n", "X-Api-Key: k\n", "!Authorization"}},
		"gemini":    {"google", "", "k", llm.Request{Model: "m"}, []string{"/models/m:streamGenerateContent", "X-Goog-Api-Key: k\n"}},
		"azure":     {"azure", "", "k", llm.Request{Model: "m"}, []string{"\nApi-Key: k\n", "!Authorization"}},
		"no key":    {"ollama", "", "", llm.Request{Model: "m"}, []string{"!Authorization"}},
		"wire by model": {
			"opencode", "", "k", llm.Request{Model: "claude-x", SessionID: "s"},
			[]string{"/anthropic/v1/messages\n", "X-Opencode-Session: s\n"},
		},
		"wire by setting": {
			"p", chat + `"models":[{"id":"m","api":"openai-responses","maxTokens":77}],`, "k", llm.Request{Model: "m"},
			[]string{"/responses\n", `"max_output_tokens":77`},
		},
		"the key wins over headers": {
			"p", chat + `"headers":{"x-team":"a","authorization":"b"},`, "k", llm.Request{Model: "m"},
			[]string{"X-Team: a\n", "Authorization: Bearer k\n", "!Authorization: b"},
		},
		"betas add up": {
			"p", messages + `"headers":{"anthropic-beta":"mine"},`, "k",
			llm.Request{Model: "m", Extra: &llm.Extra{Wire: llm.WireMessages, Headers: []llm.Header{{Name: "anthropic-beta", Value: "theirs"}}}},
			[]string{"mine", "theirs"},
		},
		"same wire's headers":  {"p", chat, "k", llm.Request{Model: "m", Extra: forwarded}, []string{"X-Client: c\n"}},
		"other wire's headers": {"p", messages, "k", llm.Request{Model: "m", Extra: forwarded}, []string{"!X-Client"}},
		"compat over the row's": {
			"together", `"compat":{"supportsStore":true},`, "k", llm.Request{Model: "m", MaxTokens: 9, ReasoningEffort: llm.EffortMax},
			[]string{`"store":false`, `"max_tokens":9`, "!reasoning_effort"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEndpoint(t, c.route, c.settings, http.StatusTeapot, "")
			if _, failure := streamOnce(t, e.adapter, c.key, &c.request); failure.Status() != http.StatusTeapot {
				t.Fatalf("nothing was sent: %v", failure)
			}
			wantParts(t, <-e.seen, c.want...)
		})
	}
}

func TestAFailureShowsNoKeyOrHeaderValue(t *testing.T) {
	e := newEndpoint(t, "groq", `"headers":{"X-Pass":"sesame"},`, http.StatusUnauthorized, "bad sesame and key-123")
	_, failure := streamOnce(t, e.adapter, "key-123", &llm.Request{Model: "m"})
	wantParts(t, failure.Error(), "AUTH", "bad", "!sesame", "!key-123")
}

func TestAnthropicsHeadersAreRelayed(t *testing.T) {
	chunks, _ := streamOnce(t, newEndpoint(t, "anthropic", "", http.StatusOK, "").adapter, "k", &llm.Request{Model: "m"})
	if chunks[0].Info == nil {
		t.Fatalf("the first chunk is %+v", chunks[0])
	}
	want := []llm.Header{{Name: "anthropic-ratelimit-requests-remaining", Value: "7"}}
	if diff := cmp.Diff(want, chunks[0].Info.Extra.For(llm.WireMessages).Headers); diff != "" {
		t.Error(diff)
	}
}

func TestWhatAKnownModelLacksIsRefused(t *testing.T) {
	image := []llm.Block{{Kind: llm.BlockImage, Media: &llm.Media{Type: "image/png", Data: []byte("x")}}}
	inResult := []llm.Block{{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: "c", Blocks: image}}}
	e := newEndpoint(t, "openai", "", http.StatusTeapot, "sent")
	for _, c := range []struct {
		request llm.Request
		want    []string
	}{
		{llm.Request{Model: "gpt-4o", ReasoningEffort: llm.EffortLow}, []string{"UNSUPPORTED_REASONING_EFFORT", `"low"`}},
		{llm.Request{Model: "o3", ReasoningEffort: llm.EffortMax}, []string{"UNSUPPORTED_REASONING_EFFORT", "low, medium, high"}},
		{llm.Request{Model: "o3-mini", Messages: []llm.Message{{Role: llm.RoleUser, Blocks: image}}}, []string{"UNSUPPORTED_CONTENT"}},
		{llm.Request{Model: "o3-mini", Messages: []llm.Message{{Role: llm.RoleUser, Blocks: inResult}}}, []string{"UNSUPPORTED_CONTENT"}},
		{llm.Request{Model: "new", ReasoningEffort: llm.EffortMax, Messages: []llm.Message{{Role: llm.RoleUser, Blocks: image}}}, []string{"sent"}},
	} {
		_, failure := streamOnce(t, e.adapter, "k", &c.request)
		wantParts(t, failure.Error(), c.want...)
	}
	if len(e.seen) != 1 {
		t.Errorf("%d requests were sent, want only the unlisted model's", len(e.seen))
	}
}

func TestARouteWithoutItsAddressSaysSo(t *testing.T) {
	a, err := newAdapter(nil, newCatalogue(), "azure", sdk.NewSettings("{}"))
	must(t, err)
	_, failure := streamOnce(t, a, "k", &llm.Request{Model: "m"})
	wantParts(t, failure.Error(), "INVALID_REQUEST", "baseURL")
}

func TestAMistakeNamesItsKey(t *testing.T) {
	const custom = `"api":"openai-completions","baseURL":"http://127.0.0.1",`
	for settings, want := range map[string]string{
		`"baseURL":"http://127.0.0.1"`:                               "api",
		`"api":"openai","baseURL":"http://127.0.0.1"`:                "api",
		`"api":"openai-completions"`:                                 "baseURL",
		`"api":"openai-completions","baseURL":"host"`:                "baseURL",
		custom + `"headers":{"a b":"sesame"}`:                        "headers.a b",
		custom + `"headers":{"a":"sesame\r\nb: c"}`:                  "headers.a",
		custom + `"headers":{"A":"sesame","a":"sesame"}`:             "headers.a",
		custom + `"headers":{"authorization":""}`:                    "headers.authorization",
		custom + `"headers":{"host":"sesame"}`:                       "headers.host",
		custom + `"models":[{"id":"a"},{"id":"a"}]`:                  "models.1.id",
		custom + `"models":[{"id":"a","api":"x"}]`:                   "models.0.api",
		custom + `"models":[{"id":"a","maxTokens":-1}]`:              "models.0.maxTokens",
		custom + `"models":[{"id":"a","reasoningEfforts":["lots"]}]`: "models.0.reasoningEfforts",
		custom + `"compat":{"supportsMagic":true}`:                   "compat.supportsMagic",
		custom + `"compat":{"thinkingFormat":"x"}`:                   "compat.thinkingFormat",
	} {
		_, err := newAdapter(nil, nil, "p", sdk.NewSettings("{"+settings+"}"))
		if problem, ok := errors.AsType[*sdk.SettingsError](err); !ok || problem.Key != want || strings.Contains(problem.Message, "sesame") {
			t.Errorf("%s: got %v, want a mistake in %s that quotes no header", settings, err, want)
		}
	}
}

func TestConforms(t *testing.T) {
	program := filepath.Join(t.TempDir(), "llm-pi-ai.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, ".")
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	plugintest.Test(t, program, plugintest.Options{Route: "custom", Settings: `{"api":"openai-completions"}`, Timeout: time.Minute})
}
