package host_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

func TestAnAdaptersBugIsOneFailureAndTheHostLives(t *testing.T) {
	f := setUp(t, "", "misfit").open()
	for model, want := range map[string]struct {
		code  llm.Code
		words []string
		dies  bool
	}{
		"panic-early":     {llm.CodePluginPanic, []string{"early bug"}, false},
		"panic-late":      {llm.CodePluginPanic, []string{"late bug"}, false},
		"plain-error":     {llm.CodeUnknown, []string{"something odd"}, false},
		"panic-goroutine": {llm.CodeTransport, []string{"misfit", "exit status 2", "panic: stray bug"}, true},
		"exit":            {llm.CodeTransport, []string{"misfit", "exit status 3"}, true},
	} {
		t.Run(model, func(t *testing.T) {
			f.answer("misfit/ok")
			before := f.plugin("misfit").PID
			failure := wantFailure(t, f.finish(ask("misfit/"+model, "")).Failure, want.code, want.words...)
			equal(t, "origin", failure.Origin(), llm.OriginPlugin)
			equal(t, "the next answer", f.answer("misfit/ok"), "whole")
			equal(t, "a new process", f.plugin("misfit").PID != before, want.dies)
		})
	}
	wantText(t, f.logged.String(), "recovered from a panic", "adapter.go")
}

const (
	start = `{"blockStart":{"kind":"BLOCK_KIND_TEXT"}}`
	call  = `{"blockStart":{"kind":"BLOCK_KIND_TOOL_CALL","toolCallId":"1","toolName":"f"}}`
	text  = `{"textDelta":{"text":"hi"}}`
	end   = `{"blockEnd":{}}`
	usage = `{"usage":{}}`
	stop  = `{"finish":{"reason":"FINISH_REASON_STOP"}}`
)

func rawRequest(model string, chunks ...string) *llm.Request {
	return ask("misfit/"+model, `{"chunks":[`+strings.Join(chunks, ",")+`]}`)
}

func TestEachGRPCStatusHasItsCode(t *testing.T) {
	f := setUp(t, "").misfit("misfit", "mode=raw").open()
	special := map[codes.Code]llm.Code{
		codes.OK: llm.CodePluginProtocol, codes.Unimplemented: llm.CodePluginProtocol, codes.Unavailable: llm.CodeTransport,
		codes.DeadlineExceeded: llm.CodeTimeout, codes.ResourceExhausted: llm.CodeInvalidRequest,
	}
	for status := codes.OK; status <= codes.Unauthenticated; status++ {
		t.Run(status.String(), func(t *testing.T) {
			want, ok := special[status]
			if !ok {
				want = llm.CodeUnknown
			}
			_ = wantFailure(t, f.finish(rawRequest(fmt.Sprintf("status-%d", status), start, text)).Failure, want, "misfit")
		})
	}
	equal(t, "restarts of a plugin that only answered with statuses", f.plugin("misfit").Restarts, 0)
}

func TestTheGrammarIsEnforced(t *testing.T) {
	f := setUp(t, "").misfit("misfit", "mode=raw").open()
	for name, chunks := range map[string][]string{
		"delta without a block":   {text, stop},
		"delta of another kind":   {call, text, end, stop},
		"delta after the end":     {start, end, text, stop},
		"an index opens twice":    {start, text, end, start, end, stop},
		"a negative index":        {`{"blockStart":{"index":-1,"kind":"BLOCK_KIND_TEXT"}}`},
		"a block without a kind":  {`{"blockStart":{}}`, end, stop},
		"a call without a name":   {`{"blockStart":{"kind":"BLOCK_KIND_TOOL_CALL"}}`, end, stop},
		"end without a block":     {end, stop},
		"two usages":              {start, text, end, usage, usage, stop},
		"two finishes":            {start, text, end, stop, stop},
		"chunk after the finish":  {start, text, end, stop, usage},
		"open block at a stop":    {start, text, stop},
		"no finish":               {start, text, end},
		"unknown finish reason":   {start, text, end, `{"finish":{"reason":77}}`},
		"error without a failure": {`{"finish":{"reason":"FINISH_REASON_ERROR"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			_ = wantFailure(t, f.finish(rawRequest("status-0", chunks...)).Failure, llm.CodePluginProtocol, "misfit")
		})
	}
}

func TestAFinishIsHeldAgainstItsContent(t *testing.T) {
	f := setUp(t, "").misfit("misfit", "mode=raw").open()
	arguments := func(text string) string { return fmt.Sprintf(`{"toolCallDelta":{"text":%q}}`, text) }

	_ = wantFailure(t, f.finish(rawRequest("status-0", start, end, stop)).Failure, llm.CodeEmptyResponse)
	_ = wantFailure(t, f.finish(rawRequest("status-0", call, arguments(`{"a":`), end, stop)).Failure, llm.CodeMalformedResponse)
	equal(t, "a stop with a call", f.finish(rawRequest("status-0", call, arguments(`{}`), end, stop)).Reason, llm.FinishToolCalls)
	equal(t, "an unknown chunk", f.finish(rawRequest("status-0", start, `{}`, text, end, stop)).Reason, llm.FinishStop)
	equal(t, "a status after the finish", f.finish(rawRequest("status-13", start, text, end, stop)).Reason, llm.FinishStop)
	equal(t, "a hang after the finish", f.finish(rawRequest("hang", start, text, end, stop)).Reason, llm.FinishStop)
}

func TestAProgramThatDoesNotStartIsOneFailure(t *testing.T) {
	handshake := func(line string) string { return "mode=handshake&line=" + url.QueryEscape(line) }
	for name, want := range map[string]struct {
		options string
		code    llm.Code
		words   string
	}{
		"exits":           {"mode=exit", llm.CodeTransport, "libfoo.so is missing"},
		"no handshake":    {"mode=silent", llm.CodePluginProtocol, "no handshake"},
		"chatter":         {handshake("Starting up"), llm.CodePluginProtocol, "Starting up"},
		"another version": {handshake("1|2|unix|/nowhere|grpc"), llm.CodePluginProtocol, "version"},
		"net/rpc":         {handshake("1|1|unix|/nowhere"), llm.CodePluginProtocol, "netrpc"},
		"no socket":       {handshake("1|1|unix|/nowhere|grpc"), llm.CodeTransport, "misfit"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, "providers: {p: {plugin: misfit}}").misfit("misfit", want.options)
			if name == "no handshake" {
				f.options.StartTimeout = 200 * time.Millisecond
			}
			_ = wantFailure(t, f.open().finish(ask("p/m", "")).Failure, want.code, want.words)
			equal(t, "state", f.plugin("misfit").State, host.PluginFailed)
		})
	}
}

func TestBothTimersEndAnAttempt(t *testing.T) {
	f := setUp(t, `providers:
  idle: {plugin: misfit, streamIdleTimeoutMs: 100}
  stall: {plugin: misfit, stallTimeoutMs: 200}`, "misfit").open()
	_ = wantFailure(t, f.finish(ask("idle/hang", "")).Failure, llm.CodeTimeout, "streamIdleTimeoutMs")
	_ = wantFailure(t, f.finish(ask("stall/keep-alive", "")).Failure, llm.CodeTimeout, "stallTimeoutMs")
}

func TestASlowConsumerIsNotASilentProvider(t *testing.T) {
	f := setUp(t, "providers: {misfit: {streamIdleTimeoutMs: 700, stallTimeoutMs: 700}}", "misfit").open()
	_, err := f.Call(t.Context(), ask("misfit/ok", ""), host.CallOptions{OnEvent: func(e host.Event) error {
		if e.Chunk.IsOutput() {
			time.Sleep(time.Second)
		}
		return nil
	}})
	must(t, err)
}

func TestAnEndlessAnswerMeetsTheLimit(t *testing.T) {
	f := setUp(t, "", "misfit").open()
	_ = wantFailure(t, f.finish(ask("misfit/flood", "")).Failure, llm.CodeMalformedResponse, "64 MiB")
}

func TestAnEchoedKeyReachesNeitherFailureNorLog(t *testing.T) {
	f := setUp(t, "providers: {misfit: {apiKeyEnv: KEY}}", "misfit").open()
	failure := wantFailure(t, f.finish(ask("misfit/leak", "")).Failure, llm.CodeAuth)
	equal(t, "message", failure.Message(), "asking: bad key [redacted]")
	eventually(t, "the plugin's line is logged", func() bool { return strings.Contains(f.logged.String(), "using [redacted]") })
	equal(t, "the key is in the log", strings.Contains(f.logged.String(), secret), false)
}

func TestReplayStateGoesBackToItsIssuerAlone(t *testing.T) {
	f := setUp(t, "providers: {other: {plugin: misfit}}", "misfit").open()
	first, err := f.call("misfit/mirror")
	must(t, err)
	seenBy := func(model string) llm.Block {
		request := &llm.Request{Model: model, Messages: []llm.Message{first.Message}}
		result, err := f.Call(t.Context(), request, host.CallOptions{})
		must(t, err)
		equal(t, "blocks left in the caller's message", len(request.Messages[0].Blocks), 2)
		var seen llm.Request
		must(t, json.Unmarshal([]byte(result.Message.Text()), &seen))
		return seen.Messages[0].Blocks[0]
	}
	equal(t, "the issuer's state", seenBy("misfit/mirror").Replay.Data, "signature")
	equal(t, "another route's first block", seenBy("other/mirror").Kind, llm.BlockText)
}
