package tracing

import (
	"cmp"
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0" // The last version to hold the GenAI names.
	"go.opentelemetry.io/otel/trace"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

const maxTextBytes = 256

// Record makes a span for a call that has just ended, and one under it for each attempt.
// It never waits for the collector.
func (t *Tracer) Record(ctx context.Context, call host.CallEnd) {
	ended, result := time.Now(), &call.Result
	var last host.Attempt
	if n := len(result.Attempts); n > 0 {
		last = result.Attempts[n-1]
	}
	ctx, span := t.start(ctx, trace.SpanKindInternal, call.Started, last.Route, cmp.Or(call.Request.Model, last.Model))
	defer span.End(trace.WithTimestamp(ended))
	if !span.IsRecording() {
		return
	}
	var total host.Attempt
	for i := range result.Attempts {
		t.recordAttempt(ctx, result, i, ended)
		if attempt := &result.Attempts[i]; attempt.Usage != nil {
			total.Usage, total.Cost = new(cmp.Or(total.Usage, &llm.Usage{}).Plus(*attempt.Usage)), total.Cost+attempt.Cost
		}
	}
	span.SetAttributes(
		attribute.String("llmhost.call.id", clean(result.ID)),
		attribute.String("llmhost.call.outcome", string(result.Outcome())),
		attribute.Int("llmhost.call.attempts", len(result.Attempts)))
	setText(span, "llmhost.call.source", call.Source)
	setText(span, semconv.GenAIConversationIDKey, call.Session)
	setParameters(span, call.Request)
	setUsage(span, total.Usage, total.Cost)
	setFinish(span, result.Finish)
}

func (t *Tracer) recordAttempt(ctx context.Context, result *host.Result, index int, callEnded time.Time) {
	attempt := &result.Attempts[index]
	ended, finish := attempt.Started.Add(attempt.Duration), result.Finish
	if attempt.Failure != nil {
		finish = llm.Finish{Failure: attempt.Failure}
	} else if finish.Reason == "" { // The caller's own error cut it short.
		ended = callEnded
	}
	_, span := t.start(ctx, trace.SpanKindClient, attempt.Started, attempt.Route, attempt.Model)
	defer span.End(trace.WithTimestamp(ended))
	span.SetAttributes(attribute.Int("llmhost.attempt.number", index+1))
	setText(span, "llmhost.plugin.name", attempt.Plugin)
	setText(span, "llmhost.plugin.version", attempt.PluginVersion)
	setText(span, "llmhost.request.id", attempt.RequestID)
	if attempt.FirstOutput > 0 {
		span.SetAttributes(semconv.GenAIResponseTimeToFirstChunk(attempt.FirstOutput.Seconds()))
	}
	if retry := attempt.Retry; retry != nil {
		span.SetAttributes(attribute.String("llmhost.retry.kind", string(retry.Kind)), attribute.Float64("llmhost.retry.delay", retry.Delay.Seconds()))
	}
	setUsage(span, attempt.Usage, attempt.Cost)
	setFinish(span, finish)
}

func (t *Tracer) start(ctx context.Context, kind trace.SpanKind, at time.Time, route, model string) (context.Context, trace.Span) {
	ctx, span := t.tracer.Start(ctx, strings.TrimSpace("chat "+clean(model)),
		trace.WithSpanKind(kind), trace.WithTimestamp(at), trace.WithAttributes(semconv.GenAIOperationNameChat))
	setText(span, semconv.GenAIProviderNameKey, route)
	setText(span, semconv.GenAIRequestModelKey, model)
	return ctx, span
}

// setParameters leaves out the stop sequences, which are the user's text.
func setParameters(span trace.Span, request *llm.Request) {
	if request.MaxTokens > 0 {
		span.SetAttributes(semconv.GenAIRequestMaxTokens(request.MaxTokens))
	}
	if request.Temperature != nil {
		span.SetAttributes(semconv.GenAIRequestTemperature(*request.Temperature))
	}
	if request.TopP != nil {
		span.SetAttributes(semconv.GenAIRequestTopP(*request.TopP))
	}
}

func setUsage(span trace.Span, usage *llm.Usage, cost float64) {
	if usage == nil {
		return
	}
	span.SetAttributes(
		semconv.GenAIUsageInputTokens(usage.PromptTokens()), semconv.GenAIUsageOutputTokens(usage.OutputTokens),
		semconv.GenAIUsageCacheReadInputTokens(usage.CacheReadTokens), semconv.GenAIUsageCacheCreationInputTokens(usage.CacheWriteTokens),
		semconv.GenAIUsageReasoningOutputTokens(usage.ReasoningTokens))
	if cost > 0 {
		span.SetAttributes(attribute.Float64("llmhost.cost", cost))
	}
}

// setFinish gives a failure's code and never its message, which may quote the prompt.
func setFinish(span trace.Span, finish llm.Finish) {
	switch {
	case finish.Failure != nil:
		code := clean(string(finish.Failure.Code()))
		span.SetAttributes(semconv.ErrorTypeKey.String(code))
		span.SetStatus(codes.Error, code)
		if status := finish.Failure.Status(); status != 0 {
			span.SetAttributes(semconv.HTTPResponseStatusCode(status))
		}
	case finish.Reason == "":
		span.SetAttributes(semconv.ErrorTypeOther)
		span.SetStatus(codes.Error, "the caller's request, code or configuration ended the call")
	default:
		span.SetAttributes(semconv.GenAIResponseFinishReasons(clean(string(finish.Reason))))
	}
}

func setText(span trace.Span, key attribute.Key, text string) {
	if text != "" {
		span.SetAttributes(key.String(clean(text)))
	}
}

// clean makes foreign text fit for OTLP, where one invalid byte would lose a whole batch.
func clean(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "?")
}
