package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest"
	"github.com/llmhost/llmhost/sdk/provider"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// reply has the status 200 unless it says otherwise.
type reply struct {
	status int
	body   string
}

const (
	hangUp = -1
	answer = `data: {"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
)

// gateway gives its replies in turn, and repeats the last.
type gateway struct {
	url  string
	mu   sync.Mutex
	seen []string
}

func startGateway(t *testing.T, replies ...reply) *gateway {
	g := &gateway{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var text strings.Builder
		fmt.Fprintf(&text, "%s %s\n", r.Method, r.URL)
		_ = r.Header.Write(&text)
		_, _ = io.Copy(&text, r.Body)
		g.mu.Lock()
		next := replies[min(len(g.seen), len(replies)-1)]
		g.seen = append(g.seen, text.String())
		g.mu.Unlock()
		if next.status == hangUp {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(cmp.Or(next.status, http.StatusOK))
		_, _ = io.WriteString(w, next.body)
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *gateway) requests() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.seen
}

func (g *gateway) adapter(t *testing.T, settings string) *adapter {
	t.Helper()
	client := provider.NewClient()
	t.Cleanup(client.Close)
	a, err := newAdapter(client, "codebuddy", sdk.NewSettings(fmt.Sprintf(`{%s"baseURL":%q}`, settings, g.url)))
	if err != nil {
		t.Fatal(err)
	}
	a.pollInterval = time.Millisecond
	return a
}

func ask(t *testing.T, a *adapter, credential llm.Credential, request llm.Request) *llm.Failure {
	request.Model = cmp.Or(request.Model, "m")
	request.Messages = append([]llm.Message{llm.User("hi")}, request.Messages...)
	return sdk.Run(func([]llm.Chunk) error { return nil }, func(out *sdk.Writer) error {
		return a.Stream(t.Context(), &sdk.Call{Request: &request, Credential: credential}, out)
	}).Failure
}

func key() llm.Credential { return llm.Credential{Secret: "made-up-key"} }

func wantIn(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in %s", part, got)
		}
	}
}

func wantFailure(t *testing.T, err error, code llm.Code, parts ...string) {
	t.Helper()
	if f, _ := errors.AsType[*llm.Failure](err); f == nil || f.Code() != code {
		t.Fatalf("got %v, want %s", err, code)
	}
	wantIn(t, err.Error(), parts...)
}

func TestConforms(t *testing.T) {
	program := filepath.Join(t.TempDir(), "codebuddy.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, ".")
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	plugintest.Test(t, program, plugintest.Options{Timeout: time.Minute})
}

func TestPolicyRetriesA400TwiceBeforeOutput(t *testing.T) {
	policy := llm.DefaultRetryPolicy().With(new(adapter).ProviderRetryPolicy())
	want := `["normal",2,["EMPTY_RESPONSE","INVALID_REQUEST","RATE_LIMIT","SERVER","TIMEOUT","TRANSPORT"],500,10000,0.1]`
	if policy.Key() != want || !policy.BeforeOutputOnly {
		t.Errorf("got %+v", policy)
	}
}

func TestBusinessCodeDecidesInEveryShape(t *testing.T) {
	for _, c := range []struct {
		fields string
		code   llm.Code
		says   string
	}{
		{`"code":6004,"msg":"超出频率限制"`, llm.CodeQuota, "超出频率限制"},
		{`"code":"14018","msg":"额度已用尽"`, llm.CodeQuota, ""},
		{`"code":14003,"msg":"quota exceeded"`, llm.CodeRateLimit, ""},
		{`"code":14017`, llm.CodeAuth, "trial"},
		{`"code":12403,"msg":"no"`, llm.CodeAuth, "does not serve this client"},
		{`"code":11128,"msg":"unapproved channel"`, llm.CodeContentBlocked, "unapproved channel (code 11128"},
		{`"code":11140,"msg":"Request Illegal"`, codeAccountRestricted, "restricted this account"},
		{`"code":11140,"msg":"rate-limiting"`, llm.CodeRateLimit, ""},
		{`"code":11115,"msg":"太长"`, llm.CodeContextWindowExceeded, ""},
		{`"code":11133,"msg":"x","extError":{"code":"context_length_exceeded"}`, llm.CodeContextWindowExceeded, ""},
		{`"code":11133,"msg":"bad made-up-key"`, llm.CodeInvalidRequest, "bad [redacted]"},
	} {
		for _, shape := range []string{`{%s}`, `{"error":{%s}}`, `{"error":{"data":{%s}}}`, "data: {%s}\n\n"} {
			for _, status := range []int{200, 400, 429} {
				body := fmt.Sprintf(shape, c.fields)
				t.Run(fmt.Sprint(status, body), func(t *testing.T) {
					wantFailure(t, ask(t, startGateway(t, reply{status, body}).adapter(t, ""), key(), llm.Request{}), c.code, c.says)
				})
			}
		}
	}
}

func TestTheBodyStatesTheDelay(t *testing.T) {
	in := func(d time.Duration) string {
		return time.Now().UTC().Add(8*time.Hour+d).Format(time.DateTime) + " UTC+8"
	}
	for body, want := range map[string]time.Duration{
		`{"code":14003,"retry_policy":{"retry":true,"retry_after":120}}`:                        2 * time.Minute,
		`{"code":6004,"msg":"` + in(-time.Hour) + in(2*time.Hour) + "将在" + in(time.Hour) + `"}`: time.Hour,
		`{"code":6004,"msg":"` + in(31*24*time.Hour) + `"}`:                                     0,
	} {
		f := ask(t, startGateway(t, reply{429, body}).adapter(t, ""), key(), llm.Request{})
		if got := f.RetryAfter().Round(time.Minute); got != want {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}

func TestRequestFitsTheDialect(t *testing.T) {
	g, long := startGateway(t, reply{body: answer}), strings.Repeat("x", 65)
	if f := ask(t, g.adapter(t, ""), key(), llm.Request{
		Model: defaultModel, ReasoningEffort: llm.EffortMax, SessionID: "s",
		Tools:      []llm.Tool{{Name: "other"}, {Name: "f", Schema: []byte(`{"properties":{}}`)}},
		ToolChoice: llm.ToolChoice{Mode: llm.ToolsRequired, Name: "f"},
		Messages: []llm.Message{
			{Role: llm.RoleAssistant, Blocks: []llm.Block{{Kind: llm.BlockReasoning, Text: "hm"}, {Kind: llm.BlockToolCall, ToolCall: &llm.ToolCall{ID: long, Name: "f"}}}},
			{Role: llm.RoleUser, Blocks: []llm.Block{{Kind: llm.BlockToolResult, ToolResult: &llm.ToolResult{CallID: long}}}},
			llm.Assistant("ok"),
		},
	}); f != nil {
		t.Fatal(f)
	}
	if body := g.requests()[0]; strings.Contains(body, long) || strings.Count(body, `id":"call_`) != 2 {
		t.Errorf("want a short id in the call and its result: %s", body)
	}
	wantIn(t, g.requests()[0], "POST /v2/chat/completions", "User-Agent: llmhost/", "X-Conversation-Id: s",
		`"content":"","reasoning_content":"hm"`, `"content":"ok","reasoning_content":""`,
		`"tools":[{"type":"function","function":{"name":"f","parameters":{"type":"object","properties":{}}}}],"tool_choice":"required"`,
		`"reasoning_effort":"max","thinking":{"type":"enabled"}`)
}

func TestRefusalsAreNotRetryableAndSendNothing(t *testing.T) {
	g := startGateway(t, reply{body: answer})
	a := g.adapter(t, `"models":[{"id":"m","efforts":["low"],"supportsToolCall":false},{"id":"eye","inputModalities":["image"]}],`)
	image := func(m llm.Media) []llm.Message {
		return []llm.Message{{Role: llm.RoleUser, Blocks: []llm.Block{{Kind: llm.BlockImage, Media: &m}}}}
	}
	wantFailure(t, ask(t, a, key(), llm.Request{ReasoningEffort: llm.EffortHigh}), llm.CodeUnsupportedEffort)
	wantFailure(t, ask(t, a, key(), llm.Request{Tools: []llm.Tool{{Name: "f"}}}), llm.CodeUnsupportedOption)
	wantFailure(t, ask(t, a, key(), llm.Request{ToolChoice: llm.ToolChoice{Mode: llm.ToolsRequired}}), llm.CodeUnsupportedOption)
	wantFailure(t, ask(t, a, key(), llm.Request{Messages: image(llm.Media{Type: "image/png", Data: []byte{1}})}), llm.CodeUnsupportedContent)
	wantFailure(t, ask(t, a, key(), llm.Request{Model: "eye", Messages: image(llm.Media{URL: g.url})}), llm.CodeUnsupportedContent)
	if len(g.requests()) > 0 {
		t.Errorf("sent %v", g.requests())
	}
}

func TestTheVendorIsNotAskedWithoutAnAccount(t *testing.T) {
	a, err := newAdapter(nil, "cb", sdk.NewSettings("")) // Without a client, no request can leave.
	if err != nil {
		t.Fatal(err)
	}
	wantFailure(t, ask(t, a, llm.Credential{}, llm.Request{}), llm.CodeMissingCredential, "llmhost login cb")
	_, err = a.ListModels(t.Context(), llm.Credential{})
	wantFailure(t, err, llm.CodeMissingCredential)
}

func TestALoginGoesToItsOwnRootWithItsOwnIdentity(t *testing.T) {
	route, own := startGateway(t, reply{status: 500}), startGateway(t, reply{body: answer})
	login := llm.Credential{Secret: "access", Fields: map[string]string{fieldRoot: own.url, fieldUID: "张\r\n1"}}
	forged := &llm.Extra{Wire: llm.WireChat, Headers: []llm.Header{{Name: "x-enterprise-id", Value: "forged"}}}
	if f := ask(t, route.adapter(t, ""), login, llm.Request{Extra: forged}); f != nil {
		t.Fatal(f)
	}
	wantIn(t, own.requests()[0], "Bearer access", "X-User-Id: %E5%BC%A0%0D%0A1")
	if strings.Contains(own.requests()[0], "X-Enterprise-Id") {
		t.Errorf("a client's identity was forwarded: %s", own.requests()[0])
	}
}

func TestCatalogueListsEachChatModelOnce(t *testing.T) {
	g := startGateway(t,
		reply{body: `{"code":0,"data":{"models":[{"id":"a","maxAllowedSize":9,"maxOutputTokens":3,"supportsImages":true},{"id":"paint"}]}}`},
		reply{body: `{"code":0,"data":[{"id":"a","maxInputTokens":1,"maxOutputTokens":1},{"id":"custom:b","maxInputTokens":8,"maxOutputTokens":2}]}`},
		reply{body: `{"code":12403,"msg":"no"}`})
	a, member := g.adapter(t, ""), llm.Credential{Secret: "access", Fields: map[string]string{fieldEnterprise: "e/1"}}
	got, err := a.ListModels(t.Context(), member)
	want := []llm.Model{
		{ID: "a", Name: "a", ContextWindow: 9, MaxOutputTokens: 3, Images: true, Wire: llm.WireChat},
		{ID: "custom:b", Name: "custom:b", ContextWindow: 8, MaxOutputTokens: 2, Wire: llm.WireChat},
	}
	if diff := gocmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	wantIn(t, g.requests()[1], "GET /console/enterprises/e%2F1/config/models")
	_, err = a.ListModels(t.Context(), member)
	wantFailure(t, err, llm.CodeAuth, "12403", "`models`")
}

func TestAMistakeNamesItsKey(t *testing.T) {
	for settings, want := range map[string]string{
		`{"environment":"mars"}`:                     "environment",
		`{"environment":"selfhosted"}`:               "environment",
		`{"baseURL":"example"}`:                      "baseURL",
		`{"models":[{"id":"a"},{"id":"a"}]}`:         "models.1.id",
		`{"models":[{"id":"a","efforts":["huge"]}]}`: "models.0.efforts",
	} {
		_, err := newAdapter(nil, "", sdk.NewSettings(settings))
		if refused, ok := errors.AsType[*sdk.SettingsError](err); !ok || refused.Key != want {
			t.Errorf("%s: got %v, want the key %s", settings, err, want)
		}
	}
}
