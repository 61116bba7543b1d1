//go:build unix

package host_test

import (
	"os"
	"sync"
	"syscall"
	"testing"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestAnAdapterWithoutALiveRouteRunsOnlyOnceItIsAsked(t *testing.T) {
	const name = "llm-deepseek"
	f := setUp(t, "", name, "llm-retry").watch()
	f.Routes(t.Context())
	f.Problems(t.Context())
	must(t, f.Reload(t.Context()))
	equal(t, "the unused adapter", f.plugin(name).State, host.PluginIdle)
	equal(t, "the recovery plugin", f.plugin("llm-retry").State, host.PluginRunning)

	var calls sync.WaitGroup
	failures := make([]error, 8)
	for i := range failures {
		calls.Go(func() { _, failures[i] = f.call("deepseek/m") })
	}
	calls.Wait()
	for _, err := range failures {
		_ = wantFailure(t, err, llm.CodeMissingCredential)
	}
	woken := f.plugin(name)
	equal(t, "after calls", woken.State, host.PluginRunning)
	equal(t, "restarts after waking", woken.Restarts, 0)

	must(t, syscall.Kill(woken.PID, syscall.SIGKILL))
	eventually(t, "it is restarted without a call", func() bool { p := f.plugin(name); return p.PID != 0 && p.Restarts == 1 })
}

func TestADormantAdapterTakesNewSettings(t *testing.T) {
	f, _ := withProvider(t, quick, mock.Reply{Text: "awake"})
	config, err := os.ReadFile(f.options.ConfigFile)
	must(t, err)
	f.configure("")
	equal(t, "before", f.watch().plugin("llm-deepseek").State, host.PluginIdle)

	f.configure(string(config))
	must(t, f.Reload(t.Context()))
	equal(t, "the answer", f.answer("p/m"), "awake")
	equal(t, "restarts", f.plugin("llm-deepseek").Restarts, 0)
}
