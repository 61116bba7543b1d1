//go:build unix

package host_test

import (
	"errors"
	"syscall"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

func TestAFrozenPluginIsReplaced(t *testing.T) {
	t.Parallel()
	f := setUp(t, "", "misfit").watch()
	frozen := f.plugin("misfit").PID
	_, err := f.Call(t.Context(), ask("misfit/hang", ""), host.CallOptions{OnEvent: func(e host.Event) error {
		if e.Chunk.IsOutput() {
			return syscall.Kill(frozen, syscall.SIGSTOP)
		}
		return nil
	}})
	_ = wantFailure(t, err, llm.CodeTransport, "health check")
	equal(t, "the next answer", f.answer("misfit/ok"), "whole")
}

func TestAPluginThatStreamsMayMissHealthChecks(t *testing.T) {
	t.Parallel()
	f := setUp(t, "").misfit("misfit", "mode=raw&flaw=health").watch()
	_, err := f.Call(t.Context(), rawRequest("late", start, text, end, stop), host.CallOptions{})
	must(t, err)
}

func TestASlowConsumersBacklogDoesNotHideAFreeze(t *testing.T) {
	t.Parallel()
	f := setUp(t, "", "misfit").watch()
	frozen, killed := f.plugin("misfit").PID, errors.New("killed before the backlog ran out")
	_, err := f.Call(t.Context(), ask("misfit/slow", "100ms"), host.CallOptions{OnEvent: func(e host.Event) error {
		if !e.Chunk.IsOutput() {
			return nil
		}
		time.Sleep(2 * time.Second)
		if syscall.Kill(frozen, syscall.SIGSTOP) != nil {
			return killed
		}
		return nil
	}})
	if !errors.Is(err, killed) {
		t.Fatalf("the call ended with %v", err)
	}
}
