package main

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	ms       = time.Millisecond
	noJitter = 0.5
)

func failed(code llm.Code, earlier int, o llm.RetryOverride) llm.FailedAttempt {
	policy := llm.DefaultRetryPolicy().With(o)
	return llm.FailedAttempt{
		Route: "r", Model: "m", Failure: llm.Failf(code, "no"), Policy: policy, PolicyKey: policy.Key(),
		Earlier: []llm.RetryTally{
			{Route: "r", Model: "m", PolicyKey: policy.Key(), Code: llm.CodeTimeout, Count: earlier},
			{Route: "r", Model: "another", PolicyKey: policy.Key(), Code: code, Count: 100},
		},
	}
}

func TestDecisionFollowsThePolicy(t *testing.T) {
	always := llm.RetryOverride{Mode: llm.RetryAlways}
	early := llm.RetryOverride{BeforeOutputOnly: new(true)}
	const passes = -1
	for name, c := range map[string]struct {
		policy      llm.RetryOverride
		code        llm.Code
		earlier     int
		asked       time.Duration
		outputBegan bool
		want        time.Duration
	}{
		"first retry":                    {code: llm.CodeServer, want: 500 * ms},
		"the delay doubles":              {code: llm.CodeTransport, earlier: 1, want: time.Second},
		"last retry":                     {code: llm.CodeEmptyResponse, earlier: 4, want: 8 * time.Second},
		"retries spent":                  {code: llm.CodeServer, earlier: 5, want: passes},
		"no retries allowed":             {policy: llm.RetryOverride{MaxRetries: new(0)}, code: llm.CodeServer, want: passes},
		"unlisted code":                  {code: llm.CodeQuota, want: passes},
		"a plugin's own code":            {policy: llm.RetryOverride{RetryableCodes: []llm.Code{"BUSY"}}, code: "BUSY", want: 500 * ms},
		"provider's delay":               {code: llm.CodeRateLimit, earlier: 4, asked: 30 * ms, want: 30 * ms},
		"provider's delay at the limit":  {code: llm.CodeRateLimit, asked: 10_000 * ms, want: 10_000 * ms},
		"provider's delay too long":      {code: llm.CodeRateLimit, asked: 10_001 * ms, want: passes},
		"provider's delay adds no retry": {code: llm.CodeRateLimit, earlier: 5, asked: ms, want: passes},
		"after output":                   {code: llm.CodeServer, outputBegan: true, want: 500 * ms},
		"beforeOutputOnly, before":       {policy: early, code: llm.CodeServer, want: 500 * ms},
		"beforeOutputOnly, after":        {policy: early, code: llm.CodeServer, outputBegan: true, want: passes},
		"always, any code and count":     {policy: always, code: llm.CodeAuth, earlier: math.MaxInt, want: 10 * time.Second},
		"always, provider's delay":       {policy: always, code: llm.CodeQuota, asked: 2 * time.Second, want: 2 * time.Second},
		"always, delay too long":         {policy: always, code: llm.CodeQuota, earlier: 1, asked: time.Hour, want: time.Second},
		"always, aborted":                {policy: always, code: llm.CodeAborted, want: passes},
		"aborted though listed":          {policy: llm.RetryOverride{RetryableCodes: []llm.Code{llm.CodeAborted}}, code: llm.CodeAborted, want: passes},
		"unknown mode":                   {policy: llm.RetryOverride{Mode: "newer"}, code: llm.CodeServer, want: passes},
	} {
		attempt := failed(c.code, c.earlier, c.policy)
		attempt.Failure, attempt.OutputBegan = attempt.Failure.WithRetryAfter(c.asked), c.outputBegan
		want := llm.Decision{Retry: c.want != passes, Delay: max(c.want, 0)}
		if got := decide(attempt, noJitter); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestJitterSpreadsOnlyOurOwnDelay(t *testing.T) {
	for name, c := range map[string]struct {
		earlier          int
		asked, low, high time.Duration
	}{
		"both ways":        {low: 450 * ms, high: 550 * ms},
		"capped again":     {earlier: 9, low: 9 * time.Second, high: 10 * time.Second},
		"provider's delay": {asked: time.Second, low: time.Second, high: time.Second},
	} {
		attempt := failed(llm.CodeServer, c.earlier, llm.RetryOverride{MaxRetries: new(10)})
		attempt.Failure = attempt.Failure.WithRetryAfter(c.asked)
		if low, high := decide(attempt, 0).Delay, decide(attempt, 1).Delay; low != c.low || high != c.high {
			t.Errorf("%s: from %v to %v, want %v to %v", name, low, high, c.low, c.high)
		}
	}
}

func TestBackoffGrowsAndNeverOverflows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		p := llm.RetryPolicy{MaxDelay: math.MaxInt64 >> random.IntN(63), JitterRatio: random.Float64()}
		p.InitialDelay = max(p.MaxDelay>>random.IntN(63), 1)
		draw, previous := random.Float64(), time.Duration(0)
		for _, earlier := range []int{0, 1, 31, 32, 62, 63, 64, 1023, 1024, math.MaxInt32, math.MaxInt} {
			delay := backoff(p, earlier, draw)
			if delay < previous || delay > p.MaxDelay {
				t.Fatalf("%+v after %d retries: %v follows %v", p, earlier, delay, previous)
			}
			previous = delay
		}
	}
}
