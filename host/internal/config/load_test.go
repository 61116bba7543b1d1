package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/llmhost/llmhost/sdk/llm"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func write(t *testing.T, dir, text string) string {
	t.Helper()
	path := filepath.Join(dir, "llmhost.yaml")
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Load(write(t, t.TempDir(), text), env{}.get)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func diff(want, got *Config) string {
	return cmp.Diff(want, got, cmpopts.IgnoreUnexported(Config{}), cmpopts.IgnoreFields(Config{}, "Path"))
}

func utf16File(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

const everyKey = `defaultModel: a/m
providers:
  a:
    apiKeyEnv: [KEY, KEY_2]
    retryPolicy:
      mode: normal
      maxRetries: 0
      retryableCodes: [SERVER, MY_OWN]
      backoff: {initialDelayMs: 200, maxDelayMs: 2e4, jitterRatio: 0}
      beforeOutputOnly: true
    streamIdleTimeoutMs: 120_000
    stallTimeoutMs: 5
  v1.5:
    plugin: p
    apiKeyEnv: []
    baseURL: http://127.0.0.1:8080/v1
    headers: {x.y: 2023-06-01, "1": "2"}
    models:
      - id: one
      - {id: two, window: 0x10, price: 0.5, images: true, name: ~}
  bare:
aliases:
  claude-*: [v1.5/org/m, a/m]
  one: a/m
gateway: {listen: ":0", delivery: atomic, tokenEnv: TOKEN, retryWindowMs: 7, maxCalls: 9}
journal: {retentionDays: 2, maxCalls: 3}
`

func TestEveryKeyIsReadHoweverTheFileWasSaved(t *testing.T) {
	want := &Config{
		DefaultModel: "a/m",
		Routes: []Route{{
			Name: "a", APIKeyEnv: []string{"KEY", "KEY_2"}, IdleTimeout: 2 * time.Minute, StallTimeout: 5 * time.Millisecond, Settings: "{}",
			Retry: llm.RetryOverride{
				Mode: llm.RetryNormal, MaxRetries: new(0), RetryableCodes: []llm.Code{"SERVER", "MY_OWN"}, BeforeOutputOnly: new(true),
				InitialDelay: new(200 * time.Millisecond), MaxDelay: new(20 * time.Second), JitterRatio: new(0.0),
			},
		}, {
			Name: "v1.5", Plugin: "p", APIKeyEnv: []string{}, BaseURL: "http://127.0.0.1:8080/v1",
			IdleTimeout: DefaultIdleTimeout, StallTimeout: DefaultStallTimeout,
			Settings: `{"baseURL":"http://127.0.0.1:8080/v1","headers":{"x.y":"2023-06-01","1":"2"},` +
				`"models":[{"id":"one"},{"id":"two","window":16,"price":0.5,"images":true,"name":null}]}`,
		}, defaultRoute("bare")},
		Aliases: []Alias{{"claude-*", []string{"v1.5/org/m", "a/m"}}, {"one", []string{"a/m"}}},
		Gateway: Gateway{Listen: ":0", Delivery: "atomic", TokenEnv: "TOKEN", RetryWindow: 7 * time.Millisecond, MaxCalls: 9},
		Journal: Journal{RetentionDays: 2, MaxCalls: 3},
	}
	for name, text := range map[string]string{
		"plain":        everyKey,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"UTF-16":       utf16File(everyKey),
		"markers":      "---\n" + everyKey + "---\n# the end",
	} {
		if d := diff(want, mustLoad(t, text)); d != "" {
			t.Errorf("%s: %s", name, d)
		}
	}
}

func TestOtherSpellingsMeanTheSame(t *testing.T) {
	for text, plain := range map[string]string{
		"# nothing":                        "",
		"providers:\ngateway:\naliases: ~": "",
		"providers: {a: {apiKeyEnv: K}}":   "providers: {a: {apiKeyEnv: [K]}}",
		"\t{\n\t\"providers\":{\"a\":{\"x\":\"\\ud83d\\ude00\\/\",\"n\":1e3}}}":            "providers: {a: {x: 😀/, n: 1000}}",
		"providers: {a: &a {plugin: p, x: 1}, b: *a}":                                      "providers: {a: {plugin: p, x: 1}, b: {plugin: p, x: 1}}",
		"providers: {a: &a {x: 1, z: 1}, b: &b {z: 2, w: 2}, c: {<<: [*a, *b], x: three}}": "providers: {a: {x: 1, z: 1}, b: {z: 2, w: 2}, c: {x: three, z: 1, w: 2}}",
	} {
		if d := diff(mustLoad(t, plain), mustLoad(t, text)); d != "" {
			t.Errorf("%q: %s", text, d)
		}
	}
}

func aliasBomb(use string) string {
	text := "l0: &l0 {a: b}\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("l%d: &l%d "+use+"\n", i, i, strings.Repeat(fmt.Sprintf("*l%d,", i-1), 9))
	}
	return text
}

func TestMistakesNameTheirPlaceAndNoSecret(t *testing.T) {
	const route, policy = "providers:\n  a:\n    ", "providers:\n  a:\n    retryPolicy:\n      "
	for _, c := range []struct{ text, want string }{
		{"provider: {}", ":1: provider: unknown key; did you mean providers?"},
		{"\ncolour: SECRET", ":2: colour: unknown key; the keys here are defaultModel, "},
		{"`SECRET`", ":1: not valid YAML"},
		{"defaultModel:\u00a0a/m\nproviders:", "line 1 has a no-break space"},
		{"\n\nx: \xff", ":3: not valid YAML: invalid leading UTF-8"},
		{"x: 1\n# caf\xe9\ny: 2\nz: 3\n", ":2: not valid YAML: invalid trailing UTF-8 octet; save the file as UTF-8"},
		{route + "x: [1,\n      2]\n    y: 2\n   z: SECRET\n    w: 4\n", ":6: not valid YAML: did not find expected key; check the indentation"},
		{utf16File("providers:\r\n\ta:"), ":2: this line is indented with a tab"},
		{policy + "retryableCodes: [TIMEOUT, rate-limit]", ":4: providers.a.retryPolicy.retryableCodes.1: would match no failure; did you mean RATE_LIMIT?"},
		{"SECRET", ":1: expected lines of"},
		{"providers: [SECRET]", ":1: providers: expected lines of"},
		{"defaultModel: [SECRET]", "defaultModel: must be text"},
		{"pluginsDir: ~/p", "home directory is not known"},
		{"providers:\n  a/b:", ":2: providers.a/b: a route's name"},
		{"providers:\n  \"\\e[2J\":", `:2: "providers.\x1b[2J": a route's name`},
		{"providers:\n  a:\n  a:", ":3: providers.a: duplicate key; it is already set on line 2"},
		{"providers:\n\ta:", ":2: this line is indented with a tab"},
		{route + "plugin: p\n\tx: 1", ":4: this line is indented with a tab"},
		{route + "x: \"SECRET", "not valid YAML"},
		{route + "x: *SECRET", ":3: this * refers to no anchor"},
		{route + "x: !SECRET", ":3: providers.a.x: YAML tags"},
		{route + "x: !!int SECRET", ":3: providers.a.x: has no form in JSON"},
		{route + "x: [.nan]", "providers.a.x.0: has no form in JSON"},
		{route + "x: {{SECRET}}", ":3: providers.a.x: a key must be text"},
		{route + "<<: SECRET", ":3: providers.a.<<: expected lines of"},
		{route + "{apiKeyEnv:SECRET}", "providers.a.apiKeyEnv: needs a space after the colon"},
		{route + "apiKeyEnv: sk-SECRET", ":3: providers.a.apiKeyEnv: must be the name"},
		{route + "apiKeyEnv: $SECRET", "with no $"},
		{route + "apiKeyEnv:\n    - K\n    - gsk_SECRET0123456789abcdef", ":5: providers.a.apiKeyEnv.1: must be the name"},
		{route + "apiKeyEnv: [SECRET, SECRET]", "apiKeyEnv.1: is in the list twice"},
		{route + "api_key_env: K", "did you mean apiKeyEnv?"},
		{route + "baseUrl: SECRET", "did you mean baseURL?"},
		{route + "baseURL: [SECRET]", "baseURL: must be text"},
		{route + "stallTimeoutMs: SECRET", "whole number of milliseconds"},
		{route + "stallTimeoutMs: 0", "whole number of milliseconds"},
		{route + "stallTimeoutMs: 1e30", "whole number of milliseconds"},
		{policy + "maxRetry: 1", ":4: providers.a.retryPolicy.maxRetry: unknown key; did you mean maxRetries?"},
		{policy + "mode: SECRET", "mode: must be normal or always"},
		{policy + "maxRetries: -1", "maxRetries: must be a whole number"},
		{policy + "maxRetries: 1.5", "maxRetries: must be a whole number"},
		{policy + "retryableCodes: []", "retryableCodes: is empty"},
		{policy + "retryableCodes: ['']", "retryableCodes.0: is empty"},
		{policy + "retryableCodes: [A, A]", "retryableCodes.1: is in the list twice"},
		{policy + "retryableCodes: A, B", "write several as a list"},
		{policy + "backoff: {initialDelayMs: 2, maxDelayMs: 1}", "backoff.initialDelayMs: must not be above"},
		{policy + "backoff: {jitterRatio: 1.1}", "jitterRatio: must be a number from 0 to 1"},
		{policy + "backoff: {jitterRatio: .nan}", "jitterRatio: must be a number from 0 to 1"},
		{policy + "beforeOutputOnly: SECRET", "must be true or false"},
		{policy + "{mode: always, beforeOutputOnly: true}", "beforeOutputOnly: must be false"},
		{"aliases: {x: [a/m, b/m]}\n" + policy + "mode: always", `:1: aliases.x.0: route "a" has retryPolicy mode always`},
		{"aliases: {x: []}", "aliases.x: an alias needs"},
		{"aliases: {x: [SECRET]}", "aliases.x.0: must be route/model"},
		{"gateway: {listen: 4141}", "gateway.listen: must be host:port"},
		{"gateway: {tokenEnv: SECRET!}", "gateway.tokenEnv: must be the name"},
		{"providers:\n---\ngateway:", ":3: a second YAML document"},
		{strings.Repeat("#", maxFileBytes+1), "larger than 1 MiB"},
		{"x: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "more than 32 levels"},
		{strings.Repeat("[", maxFileBytes), "max depth"},
		{"x: &x [*x]", "more than 32 levels"},
		{"x: &x {<<: *x}", "more than 32 levels"},
		{aliasBomb("[%s]"), "more than 100000 values"},
		{aliasBomb("{<<: [%s]}"), "more than 100000 values"},
		{"x: [&x " + strings.Repeat("a", 500_000) + strings.Repeat(",*x", 9) + "]", "4 MiB of text"},
	} {
		path := write(t, t.TempDir(), c.text)
		_, err := Load(path, env{}.get)
		mistake, ok := errors.AsType[*Error](err)
		if !ok || mistake.File != path || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.80q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestWhatDependsOnTheAdapterIsLeftToIt(t *testing.T) {
	c := mustLoad(t, `
providers:
  a: {retryPolicy: {mode: always, backoff: {initialDelayMs: 60000}}, plugins: [web]}
aliases: {x: [b/m, a/m]}`)
	if route, configured := c.Route("a"); !configured || route.Settings != `{"plugins":["web"]}` || route.Retry.MaxDelay != nil {
		t.Errorf("got %+v", route)
	}
}

func TestRouteErrorPointsAtTheNearestLine(t *testing.T) {
	c := mustLoad(t, everyKey)
	for _, want := range []struct {
		route, key string
		line       int
	}{
		{"a", "", 3}, {"a", "retryPolicy", 5}, {"a", "retryPolicy.backoff.maxDelayMs", 9}, {"a", "retry", 3},
		{"v1.5", "headers.x.y", 17}, {"v1.5", "models.1.id", 20}, {"v1.5", "models.0.absent", 19},
		{"v1.5", "models.7.id", 18}, {"bare", "baseURL", 21}, {"absent", "x", 2},
	} {
		if got := c.RouteError(want.route, want.key, "no"); got.Line != want.line || got.File != c.Path {
			t.Errorf("%+v: got %v", want, got)
		}
	}
	if got := new(Config).RouteError("a", "x", "no").Error(); got != "providers.a.x: no" {
		t.Errorf("without a file: %s", got)
	}
}

func TestTheManualsExampleLoads(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	if c := mustLoad(t, example); len(c.Routes) == 0 {
		t.Error("the example has no routes")
	}
}
