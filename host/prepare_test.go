package host_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

func TestAPreparedCallServesOnceWithItsSettings(t *testing.T) {
	f := setUp(t, "", "misfit").open()
	request := ask("misfit/ok", "hello")
	request.Temperature = new(0.5)
	prepared, err := f.Prepare(t.Context(), request)
	must(t, err)
	defer prepared.Close()

	*request.Temperature = 0
	_, err = prepared.Stream(request)
	equal(t, "other settings are refused", errors.Is(err, host.ErrInvalidPreparedCall), true)

	*request.Temperature = 0.5
	request.Messages = append(request.Messages, llm.User("more"))
	chunks, err := prepared.Stream(request)
	must(t, err)
	var assembler llm.Assembler
	for chunk, err := range chunks {
		must(t, errors.Join(err, assembler.Add(chunk)))
	}
	answer, err := assembler.Answer()
	must(t, err)
	equal(t, "text", answer.Message.Text(), "whole")

	_, err = prepared.Stream(request)
	equal(t, "a second use is refused", errors.Is(err, host.ErrInvalidPreparedCall), true)
	for _, err := range chunks {
		equal(t, "a second range is refused", errors.Is(err, host.ErrInvalidPreparedCall), true)
	}
}

func TestPolicyIsTheUsersThenTheAdaptersThenTheDefault(t *testing.T) {
	f := setUp(t, "providers: {mine: {plugin: misfit, retryPolicy: {maxRetries: 0}}}").misfit("misfit", "retries=2").open()
	for route, want := range map[string]int{"misfit": 2, "mine": 0} {
		prepared, err := f.Prepare(t.Context(), ask(route+"/ok", ""))
		must(t, err)
		policy, _ := prepared.Policy()
		policy.RetryableCodes[0] = "CHANGED"
		policy, _ = prepared.Policy()
		prepared.Close()
		equal(t, route, policy.Key(), llm.DefaultRetryPolicy().With(llm.RetryOverride{MaxRetries: &want}).Key())
	}
}

func TestAConflictCostsOnlyItsRoute(t *testing.T) {
	f := setUp(t, "providers: {chosen: {plugin: b}}").misfit("a", "").misfit("b", "").misfit("c", "route=free").open()
	_, err := f.call("misfit/ok")
	_ = wantFailure(t, err, llm.CodeNoAdapter, "claimed by a and b")
	equal(t, "a route without a conflict", f.answer("free/ok"), "whole")
	equal(t, "a configured route", f.answer("chosen/ok"), "whole")
	wantText(t, errors.Join(f.Problems(t.Context())...).Error(), "claimed by a and b")
}

func TestARefusedSettingNamesItsLine(t *testing.T) {
	f := setUp(t, "providers:\n  misfit:\n    greting: hi\n", "misfit").open()
	_, err := f.call("misfit/ok")
	if _, ok := errors.AsType[*host.ConfigError](err); !ok {
		t.Fatalf("got %v, want a configuration error", err)
	}
	wantText(t, err.Error(), "llmhost.yaml:3", "greting")
}

func TestKeysGoOnlyWhereTheyBelong(t *testing.T) {
	f := setUp(t, `providers:
  deepseek: {baseURL: "http://127.0.0.1:1"}
  unset: {plugin: misfit, apiKeyEnv: UNSET}
  broken: {plugin: misfit, apiKeyEnv: BROKEN}`, "misfit", "llm-deepseek")
	f.env["BROKEN"] = "sk-two\nlines"
	_, err := f.open().call("unset/ok")
	_ = wantFailure(t, err, llm.CodeMissingCredential, "UNSET")
	_, err = f.call("broken/ok")
	equal(t, "the key is shown", strings.Contains(wantFailure(t, err, llm.CodeInvalidCredential, "BROKEN").Message(), "sk-two"), false)
	for _, route := range f.Routes(t.Context()) {
		if route.Name == "deepseek" {
			equal(t, "variables that follow a changed baseURL", len(route.KeyEnv), 0)
		}
	}
}

func TestTheOnlyLiveRouteServesByDefault(t *testing.T) {
	f := setUp(t, "", "misfit", "llm-deepseek").open()
	equal(t, "answer", f.answer(""), "whole")

	f = setUp(t, "", "llm-deepseek").open()
	_, err := f.call("")
	equal(t, "no live route is the caller's mistake", errors.Is(err, host.ErrInvalidRequest), true)
	wantText(t, err.Error(), "DEEPSEEK_API_KEY")
}
