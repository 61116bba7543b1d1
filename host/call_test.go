package host_test

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

var whole = mock.Reply{Text: "the whole answer"}

func TestARetryableFaultEndsInTheWholeAnswer(t *testing.T) {
	for fault, code := range map[mock.Fault]llm.Code{
		mock.Reset: llm.CodeTransport, mock.Cut: llm.CodeTransport, mock.HalfToolCall: llm.CodeTransport,
		mock.Empty: llm.CodeEmptyResponse, mock.ErrorIn200: llm.CodeServer, mock.RateLimit: llm.CodeRateLimit,
	} {
		t.Run(string(fault), func(t *testing.T) {
			f, provider := withProvider(t, quick, whole.Spoil(fault), whole)
			result, err := f.open().call("p/m")
			must(t, err)
			equal(t, "text", result.Message.Text(), whole.Text)
			equal(t, "tool calls", len(result.Message.ToolCalls()), 0)
			equal(t, "the first failure", result.Attempts[0].Retry.Failure.Code(), code)
			equal(t, "it has a request id", result.Attempts[0].Failure.RequestID() != "", true)
			requests := provider.Requests()
			equal(t, "the second request", string(requests[1].Body), string(requests[0].Body))
		})
	}
}

func TestRetriesAreAnnouncedAndCounted(t *testing.T) {
	f, provider := withProvider(t, quick, mock.Reply{Fault: mock.Unavailable})
	var retries []*host.Retry
	result, err := f.open().Call(t.Context(), ask("p/m", "hello"), host.CallOptions{OnEvent: func(e host.Event) error {
		if e.Retry != nil {
			retries = append(retries, e.Retry)
		}
		return nil
	}})
	equal(t, "the result's failure", result.Finish.Failure, wantFailure(t, err, llm.CodeServer))
	equal(t, "requests", len(provider.Requests()), 6)
	equal(t, "retries", len(retries), 5)
	equal(t, "the last one", [2]int{retries[4].Number, retries[4].Max}, [2]int{5, 5})
}

func TestACommittedConsumerGetsNoRetry(t *testing.T) {
	f, provider := withProvider(t, quick, whole.Spoil(mock.Cut), whole)
	_, err := f.open().Call(t.Context(), ask("p/m", "hello"), host.CallOptions{Committed: func() bool { return true }})
	_ = wantFailure(t, err, llm.CodeTransport)
	equal(t, "requests", len(provider.Requests()), 1)
}

func TestCancellingClosesTheProvidersConnection(t *testing.T) {
	f, provider := withProvider(t, quick, whole.Spoil(mock.Stall))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := f.open().Call(ctx, ask("p/m", "hello"), host.CallOptions{OnEvent: func(e host.Event) error {
		if e.Chunk.IsOutput() {
			cancel()
		}
		return nil
	}})
	_ = wantFailure(t, err, llm.CodeAborted)
	equal(t, "finish", result.Finish.Reason, llm.FinishAborted)
	<-provider.Requests()[0].Closed
}

func TestAWaitEndsWithTheCallerOrTheHost(t *testing.T) {
	for _, closeHost := range []bool{false, true} {
		f, _ := withProvider(t, "retryPolicy: {backoff: {initialDelayMs: 3600000, maxDelayMs: 3600000}}", mock.Reply{Fault: mock.Unavailable})
		ctx, cancel := context.WithCancel(t.Context())
		_, err := f.open().Call(ctx, ask("p/m", "hello"), host.CallOptions{OnEvent: func(e host.Event) error {
			if e.Retry != nil && closeHost {
				return f.Close()
			} else if e.Retry != nil {
				cancel()
			}
			return nil
		}})
		cancel()
		_ = wantFailure(t, err, llm.CodeAborted)
	}
}

func TestTheCallersOwnErrorsAreNeverRetried(t *testing.T) {
	// It looks as retryable as an error can, but it did not come through the boundary.
	mistake := llm.Failf(llm.CodeTransport, "not the provider's")
	afterOutput := func(then func() error) host.Middleware {
		return func(next host.StreamFunc) host.StreamFunc {
			return func(ctx context.Context, r *llm.Request) iter.Seq2[llm.Chunk, error] {
				return func(yield func(llm.Chunk, error) bool) {
					for chunk, err := range next(ctx, r) {
						yield(chunk, cmp.Or(err, then()))
						return
					}
				}
			}
		}
	}
	for name, test := range map[string]struct {
		middleware []host.Middleware
		options    host.CallOptions
	}{
		"middleware error": {middleware: []host.Middleware{afterOutput(func() error { return mistake })}},
		"middleware panic": {middleware: []host.Middleware{afterOutput(func() error { panic(mistake) })}},
		"consumer error":   {options: host.CallOptions{OnEvent: func(host.Event) error { return mistake }}},
		"consumer panic":   {options: host.CallOptions{OnEvent: func(host.Event) error { panic(mistake) }}},
		"flush error":      {options: host.CallOptions{OnIdle: func() error { return mistake }}},
	} {
		t.Run(name, func(t *testing.T) {
			f, provider := withProvider(t, "retryPolicy: {mode: always}", whole.Spoil(mock.Stall))
			f.options.Middleware = test.middleware
			f.options.Recovery = []host.RecoveryHook{func(context.Context, llm.FailedAttempt) (llm.Decision, error) {
				return llm.Decision{}, errors.New("recovery was asked")
			}}
			var result host.Result
			var err error
			func() {
				defer func() {
					if cause := recover(); strings.HasSuffix(name, "panic") {
						err, _ = cause.(error)
					}
				}()
				result, err = f.open().Call(t.Context(), ask("p/m", "hello"), test.options)
			}()
			equal(t, "error", err, error(mistake))
			equal(t, "the result's failure", result.Finish.Failure, nil)
			equal(t, "requests", len(provider.Requests()), 1)
			<-provider.Requests()[0].Closed
		})
	}
}

func TestMiddlewareChangesACopyOfTheRequest(t *testing.T) {
	f, provider := withProvider(t, quick, whole.Spoil(mock.Cut), whole)
	f.options.Middleware = []host.Middleware{func(next host.StreamFunc) host.StreamFunc {
		return func(ctx context.Context, r *llm.Request) iter.Seq2[llm.Chunk, error] {
			r.Messages[0].Blocks[0].Text += "!"
			return next(ctx, r)
		}
	}}
	f.open().answer("p/m")
	wantText(t, string(provider.Requests()[1].Body), `"hello!"`)
}

func TestARouteServedByMiddlewareAloneHasNoPolicy(t *testing.T) {
	f := setUp(t, "", "llm-retry")
	f.options.Middleware = []host.Middleware{func(host.StreamFunc) host.StreamFunc {
		return func(context.Context, *llm.Request) iter.Seq2[llm.Chunk, error] {
			return func(yield func(llm.Chunk, error) bool) {
				yield(llm.Chunk{Kind: llm.ChunkFinish, Finish: llm.Failed(llm.Failf(llm.CodeServer, "busy"))}, nil)
			}
		}
	}}
	result, err := f.open().call("virtual/m")
	_ = wantFailure(t, err, llm.CodeServer)
	equal(t, "attempts", len(result.Attempts), 1)
}

func TestAHooksRetriesSpendNothingOfThePolicy(t *testing.T) {
	f, provider := withProvider(t, "retryPolicy: {maxRetries: 1, backoff: {initialDelayMs: 1}}",
		mock.Reply{Fault: mock.Quota}, mock.Reply{Fault: mock.Unavailable}, mock.Reply{Fault: mock.Quota})
	f.options.Recovery = []host.RecoveryHook{func(_ context.Context, a llm.FailedAttempt) (llm.Decision, error) {
		return llm.Decision{Retry: a.Failure.Code() == llm.CodeQuota && a.Retries() < 2, Delay: time.Millisecond}, nil
	}}
	_, err := f.open().call("p/m")
	_ = wantFailure(t, err, llm.CodeQuota)
	equal(t, "requests", len(provider.Requests()), 4)
}

func TestARecoveryPluginThatFailsIsAskedOnceMore(t *testing.T) {
	for _, fault := range []string{"exit", "stall"} {
		f := setUp(t, "", "misfit").misfit("policy", "mode=recovery&fault="+fault+"&marker="+filepath.Join(t.TempDir(), "m")).open()
		result, _ := f.call("misfit/busy")
		equal(t, "attempts after the plugin's "+fault, len(result.Attempts), 2)
	}
}

func TestWithoutARecoveryPluginTheHostSaysSoOnce(t *testing.T) {
	f := setUp(t, "", "misfit").open()
	for range 2 {
		result, _ := f.call("misfit/busy")
		equal(t, "attempts", len(result.Attempts), 1)
	}
	equal(t, "warnings", strings.Count(f.logged.String(), "no recovery plugin"), 1)
}
