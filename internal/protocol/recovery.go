package protocol

import (
	"cmp"
	"fmt"
	"time"

	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// OverrideToProto converts an adapter's policy.
func OverrideToProto(o llm.RetryOverride) *pb.RetryPolicy {
	p := &pb.RetryPolicy{
		Mode:             retryModes.number(o.Mode),
		MaxRetries:       optional(o.MaxRetries, Int32),
		InitialDelayMs:   optional(o.InitialDelay, time.Duration.Milliseconds),
		MaxDelayMs:       optional(o.MaxDelay, time.Duration.Milliseconds),
		JitterRatio:      o.JitterRatio,
		BeforeOutputOnly: o.BeforeOutputOnly,
	}
	if o.RetryableCodes != nil {
		p.RetryableCodes = &pb.CodeList{Codes: Each(o.RetryableCodes, toString)}
	}
	return p
}

// OverrideFromProto converts an adapter's policy. Nil overrides nothing.
func OverrideFromProto(p *pb.RetryPolicy) llm.RetryOverride {
	if p == nil {
		return llm.RetryOverride{}
	}
	o := llm.RetryOverride{
		MaxRetries:       optional(p.MaxRetries, func(n int32) int { return int(n) }),
		InitialDelay:     optional(p.InitialDelayMs, Duration),
		MaxDelay:         optional(p.MaxDelayMs, Duration),
		JitterRatio:      p.JitterRatio,
		BeforeOutputOnly: p.BeforeOutputOnly,
	}
	if mode := p.GetMode(); mode != pb.RetryMode_RETRY_MODE_UNSPECIFIED {
		o.Mode = cmp.Or(retryModes.name(mode), llm.RetryMode(fmt.Sprint(mode)))
	}
	if list := p.GetRetryableCodes(); list != nil {
		o.RetryableCodes = append([]llm.Code{}, Each(list.GetCodes(), fromString[llm.Code])...)
	}
	return o
}

// FailedAttemptToProto converts a question to a recovery plugin.
func FailedAttemptToProto(a llm.FailedAttempt) *pb.RecoverRequest {
	p := a.Policy
	return &pb.RecoverRequest{
		Route: Text(a.Route), Model: Text(a.Model), Failure: FailureToProto(a.Failure), PolicyKey: a.PolicyKey, OutputBegan: a.OutputBegan,
		Policy: OverrideToProto(llm.RetryOverride{
			Mode: p.Mode, MaxRetries: &p.MaxRetries, RetryableCodes: p.RetryableCodes,
			InitialDelay: &p.InitialDelay, MaxDelay: &p.MaxDelay, JitterRatio: &p.JitterRatio, BeforeOutputOnly: &p.BeforeOutputOnly,
		}),
		Earlier: Each(a.Earlier, func(t llm.RetryTally) *pb.RetryTally {
			return &pb.RetryTally{Route: Text(t.Route), Model: Text(t.Model), PolicyKey: t.PolicyKey, Code: toString(t.Code), Count: Int32(t.Count)}
		}),
	}
}

// FailedAttemptFromProto converts a question to a recovery plugin.
func FailedAttemptFromProto(p *pb.RecoverRequest) llm.FailedAttempt {
	return llm.FailedAttempt{
		Route: p.GetRoute(), Model: p.GetModel(), PolicyKey: p.GetPolicyKey(), OutputBegan: p.GetOutputBegan(),
		Failure: FailureFromProto(cmp.Or(p.GetFailure(), &pb.Failure{})),
		Policy:  llm.DefaultRetryPolicy().With(OverrideFromProto(p.GetPolicy())),
		Earlier: Each(p.GetEarlier(), func(t *pb.RetryTally) llm.RetryTally {
			return llm.RetryTally{Route: t.GetRoute(), Model: t.GetModel(), PolicyKey: t.GetPolicyKey(), Code: llm.Code(t.GetCode()), Count: int(t.GetCount())}
		}),
	}
}
