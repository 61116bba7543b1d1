package llm_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/llm"
)

func TestOverridesApplyFieldByFieldAndShareNothing(t *testing.T) {
	adapter := llm.RetryOverride{MaxRetries: new(2), RetryableCodes: []llm.Code{"A"}, BeforeOutputOnly: new(true), MaxDelay: new(time.Minute)}
	user := llm.RetryOverride{MaxRetries: new(0), JitterRatio: new(0.0), BeforeOutputOnly: new(false)}
	got := llm.DefaultRetryPolicy().With(adapter).With(user)
	adapter.RetryableCodes[0] = "CHANGED"
	want := llm.RetryPolicy{Mode: llm.RetryNormal, RetryableCodes: []llm.Code{"A"}, InitialDelay: 500 * time.Millisecond, MaxDelay: time.Minute}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
	if err := got.Validate(); err != nil {
		t.Error(err)
	}
}

func TestAnInvalidPolicyNamesItsKey(t *testing.T) {
	for want, o := range map[string]llm.RetryOverride{
		`mode "never"`:            {Mode: "never"},
		"maxRetries":              {MaxRetries: new(-1)},
		"retryableCodes is empty": {RetryableCodes: []llm.Code{}},
		"an empty code":           {RetryableCodes: []llm.Code{""}},
		"A twice":                 {RetryableCodes: []llm.Code{"A", "B", "A"}},
		"initialDelayMs must":     {InitialDelay: new(time.Duration(0))},
		"above maxDelayMs":        {InitialDelay: new(time.Minute)},
		"jitterRatio -0.1":        {JitterRatio: new(-0.1)},
		"jitterRatio 1.1":         {JitterRatio: new(1.1)},
		"jitterRatio NaN":         {JitterRatio: new(math.NaN())},
		"beforeOutputOnly":        {Mode: llm.RetryAlways, BeforeOutputOnly: new(true)},
	} {
		if err := llm.DefaultRetryPolicy().With(o).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPolicyKeyHasItsPublicForm(t *testing.T) {
	for want, o := range map[string]llm.RetryOverride{
		`["normal",5,["EMPTY_RESPONSE","RATE_LIMIT","SERVER","TIMEOUT","TRANSPORT"],500,10000,0.1]`: {},

		`["normal",2,["A","B"],500,10000,0]`: {MaxRetries: new(2), RetryableCodes: []llm.Code{"B", "A"}, JitterRatio: new(0.0)},
		`["always",500,10000,0.1]`:           {Mode: llm.RetryAlways, MaxRetries: new(1)},
	} {
		if got := llm.DefaultRetryPolicy().With(o).Key(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRetriesAreCountedPerTargetAndPolicy(t *testing.T) {
	attempt := llm.FailedAttempt{Route: "r", Model: "m", PolicyKey: "k", Earlier: []llm.RetryTally{
		{Route: "r", Model: "m", PolicyKey: "k", Code: llm.CodeServer, Count: 1},
		{Route: "r", Model: "m", PolicyKey: "k", Code: llm.CodeTimeout, Count: 2},
		{Route: "other", Model: "m", PolicyKey: "k", Count: 4},
		{Route: "r", Model: "other", PolicyKey: "k", Count: 8},
		{Route: "r", Model: "m", PolicyKey: "other", Count: 16},
	}}
	if got := attempt.Retries(); got != 3 {
		t.Errorf("got %d, want 3", got)
	}
}
