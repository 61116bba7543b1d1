package llm_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

func TestFailureIsImmutableAndHasItsPublicJSON(t *testing.T) {
	plain := llm.Failf(llm.CodeServer, "try %d", 1)
	for want, failure := range map[string]*llm.Failure{
		`{"code":"SERVER","message":"try 1","origin":"provider"}`:                             plain,
		`{"code":"AUTH","message":"try 1","origin":"provider"}`:                               plain.WithCode(llm.CodeAuth),
		`{"code":"SERVER","message":"other","origin":"provider"}`:                             plain.WithMessage("other"),
		`{"code":"SERVER","message":"try 1","origin":"host"}`:                                 plain.WithOrigin(llm.OriginHost).WithRetryAfter(-time.Second),
		`{"code":"SERVER","message":"try 1","status":503,"origin":"provider"}`:                plain.WithStatus(503),
		`{"code":"SERVER","message":"try 1","requestId":"r","origin":"provider"}`:             plain.WithRequestID("r"),
		`{"code":"SERVER","message":"try 1","providerRetryAfterMs":1000,"origin":"provider"}`: plain.WithRetryAfter(time.Second),
	} {
		if got, err := json.Marshal(failure); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		var back llm.Failure
		if err := json.Unmarshal([]byte(want), &back); err != nil || back != *failure {
			t.Errorf("%s came back as %+v, %v", want, back, err)
		}
	}
}

func TestOnlyCancellationFinishesAsAborted(t *testing.T) {
	for code, want := range map[llm.Code]llm.FinishReason{llm.CodeAborted: llm.FinishAborted, llm.CodeTimeout: llm.FinishError} {
		if got := llm.Failed(llm.Failf(code, "")).Reason; got != want {
			t.Errorf("%s: got %s", code, got)
		}
	}
}

func TestPrintingACredentialShowsNoSecret(t *testing.T) {
	c := llm.Credential{ID: "work", Secret: "SECRET", Fields: map[string]string{"refresh": "SECRET"}}
	if got := fmt.Sprintf("%v %+v %#v %q %v", c, &c, c, c, []llm.Credential{c}); strings.Contains(got, "SECRET") || !strings.Contains(got, "work") {
		t.Error(got)
	}
}
