package metrics_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/gateway/internal/metrics"
	"github.com/llmhost/llmhost/sdk/llm"
)

type fixture struct {
	*metrics.Metrics
	plugins  []host.PluginInfo
	restarts map[string]int
}

func newFixture() *fixture {
	f := new(fixture)
	f.Metrics = metrics.New(metrics.Sources{
		InFlight: func() int64 { return 2 }, JournalLost: func() int64 { return 7 }, Plugins: func() []host.PluginInfo { return f.plugins },
		Restarts: func() map[string]int { return f.restarts },
	})
	return f
}

func (f *fixture) end(attempt host.Attempt) {
	result := host.Result{Attempts: []host.Attempt{attempt}}
	if result.Finish.Reason = llm.FinishStop; attempt.Failure != nil {
		result.Finish = *llm.Failed(attempt.Failure)
	}
	f.Ended(result, time.Second)
}

func (f *fixture) expect(t *testing.T, lines ...string) string {
	t.Helper()
	w := httptest.NewRecorder()
	f.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range lines {
		if !strings.Contains(w.Body.String(), "\nllmhost_"+line+"\n") {
			t.Errorf("%s is missing from the scrape, whose status is %d", line, w.Code)
		}
	}
	return w.Body.String()
}

func answered(route, model string) host.Attempt {
	return host.Attempt{Route: route, Model: model, Plugin: "x", FirstOutput: time.Second, Usage: &llm.Usage{OutputTokens: 1}}
}

func TestJunkNamesLeaveRoomForRealOnes(t *testing.T) {
	f := newFixture()
	for i := range 1000 {
		junk := fmt.Sprint("junk", i)
		f.end(host.Attempt{Route: junk, Model: junk, Failure: llm.Failf(llm.CodeNoAdapter, "no")})
		f.end(host.Attempt{Route: "p", Model: junk, Plugin: "x", Failure: llm.Failf(llm.Code(junk), "no")})
		f.end(answered("lenient", junk))
	}
	f.end(answered("p", "real"))
	f.end(host.Attempt{Route: "p", Plugin: "x", Failure: llm.Failf(llm.CodeQuota, "no")})
	f.expect(t,
		`calls_total{outcome="failed",route="other"} 1000`,
		`attempts_total{code="other",route="p"} 984`,
		`attempts_total{code="QUOTA",route="p"} 1`,
		`tokens_total{model="other",route="lenient",type="output"} 936`,
		`tokens_total{model="real",route="p",type="output"} 1`)
}

func TestRoutesPastTheCapAreOther(t *testing.T) {
	f := newFixture()
	for i := range 130 {
		f.end(answered(fmt.Sprint("r", i), "m"))
	}
	f.expect(t, `calls_total{outcome="answered",route="r127"} 1`, `calls_total{outcome="answered",route="other"} 2`)
}

func TestOddNamesAndNumbersSpoilNoScrape(t *testing.T) {
	f := newFixture()
	f.plugins = []host.PluginInfo{{Name: "a\xff", State: host.PluginRunning}, {Name: "a\xfe", State: host.PluginRunning}}
	f.end(answered("p\xff", "a"+strings.Repeat("é", 200)))
	f.end(host.Attempt{Route: "p", Plugin: "x", Failure: llm.Failf("\xff", "no")})
	f.end(host.Attempt{Route: "p", Plugin: "x", Failure: llm.Failf("OK", "no")})
	for _, cost := range []float64{-1, math.NaN(), 0.25} {
		f.end(host.Attempt{Route: "p", Model: "m", Plugin: "x", Cost: cost, Usage: &llm.Usage{InputTokens: -5, CacheReadTokens: 1}})
	}
	f.expect(t,
		`tokens_total{model="a`+strings.Repeat("é", 47)+`?",route="p?",type="output"} 1`,
		`attempts_total{code="other",route="p"} 1`,
		`tokens_total{model="m",route="p",type="cache_read"} 3`,
		`cost_dollars_total{model="m",route="p"} 0.25`,
		`plugin_up{plugin="a?"} 1`, `calls_in_flight 2`, `journal_records_lost_total 7`)
}

func TestOnlyABrokenPluginIsDown(t *testing.T) {
	f := newFixture()
	f.restarts = map[string]int{"x": 4}
	f.plugins = []host.PluginInfo{{Name: "x", State: host.PluginCrashing}, {Name: "unused", State: host.PluginIdle}}
	f.expect(t, `plugin_up{plugin="x"} 0`, `plugin_up{plugin="unused"} 1`, `plugin_restarts_total{plugin="unused"} 0`)

	f.plugins = []host.PluginInfo{{Name: "x", State: host.PluginRunning}, {Name: "x", State: host.PluginDraining}}
	f.expect(t, `plugin_up{plugin="x"} 1`)

	f.plugins = nil
	if scrape := f.expect(t, `plugin_restarts_total{plugin="x"} 4`); strings.Contains(scrape, "llmhost_plugin_up") {
		t.Error("a plugin that was removed is still listed as up or down")
	}
}

func BenchmarkEnded(b *testing.B) {
	f, result := newFixture(), host.Result{Attempts: []host.Attempt{answered("p", "m")}}
	result.Finish.Reason = llm.FinishStop
	b.ReportAllocs()
	for b.Loop() {
		f.Ended(result, time.Second)
	}
}
