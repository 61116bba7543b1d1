// Package metrics counts what a gateway does, for Prometheus. It works once at the end
// of each call, and never for a chunk.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Sources are what a scrape reads. None may block.
type Sources struct {
	InFlight    func() int64
	JournalLost func() int64
	Plugins     func() []host.PluginInfo
	Restarts    func() map[string]int
}

// Metrics is a registry of its own, and the handler that serves it. It is safe for concurrent use.
type Metrics struct {
	http.Handler
	labels  labels
	plugins *plugins

	calls, attempts, retries, tokens, cost, refused *prometheus.CounterVec
	duration, firstChunk                            *prometheus.HistogramVec
}

// New returns metrics that start from zero.
func New(sources Sources) *Metrics {
	registry := prometheus.NewRegistry()
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := []float64{0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600}
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	m := &Metrics{
		Handler:    promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		plugins:    newPlugins(sources),
		calls:      counter("llmhost_calls_total", "Calls that ended, by the route of their last attempt.", "route", "outcome"),
		attempts:   counter("llmhost_attempts_total", "Attempts, by failure code or OK.", "route", "code"),
		retries:    counter("llmhost_retries_total", "Retries, by the route of the attempt that failed.", "route", "kind"),
		tokens:     counter("llmhost_tokens_total", "Tokens that providers reported. The types are disjoint.", "route", "model", "type"),
		cost:       counter("llmhost_cost_dollars_total", "Cost in US dollars, where the price is known.", "route", "model"),
		refused:    counter("llmhost_requests_refused_total", "Requests refused before any attempt, by HTTP status.", "status"),
		duration:   seconds("llmhost_call_duration_seconds", "Time of a whole call, with its retries and waits.", "route"),
		firstChunk: seconds("llmhost_time_to_first_chunk_seconds", "Time from an attempt's start to its first output.", "route", "model"),
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "llmhost_calls_in_flight", Help: "Requests that count against gateway.maxCalls."},
		func() float64 { return float64(sources.InFlight()) })
	with.NewCounterFunc(prometheus.CounterOpts{Name: "llmhost_journal_records_lost_total", Help: "Journal records that could not be written."},
		func() float64 { return float64(sources.JournalLost()) })
	registry.MustRegister(m.plugins, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Refused counts a request that led to no attempt.
func (m *Metrics) Refused(status int) { m.refused.WithLabelValues(strconv.Itoa(status)).Inc() }

// Ended counts a call that made at least one attempt.
func (m *Metrics) Ended(result host.Result, took time.Duration) {
	var route string
	for i := range result.Attempts {
		attempt := &result.Attempts[i]
		route = m.labels.route(attempt)
		code := "OK"
		switch {
		case attempt.Failure != nil:
			code = m.labels.code(attempt.Failure.Code())
		case result.Finish.Reason == "": // Middleware cut it short.
			code = string(llm.CodeUnknown)
		}
		m.attempts.WithLabelValues(route, code).Inc()
		if attempt.Retry != nil {
			m.retries.WithLabelValues(route, string(attempt.Retry.Kind)).Inc()
		}
		m.countOutput(route, attempt)
	}
	m.calls.WithLabelValues(route, string(result.Outcome())).Inc()
	m.duration.WithLabelValues(route).Observe(took.Seconds())
}

// countOutput is the only place that names a model, so a name that no provider serves takes no room.
func (m *Metrics) countOutput(route string, attempt *host.Attempt) {
	var usage llm.Usage
	if attempt.Usage != nil {
		usage = *attempt.Usage
	}
	if attempt.FirstOutput == 0 && usage == (llm.Usage{}) {
		return
	}
	model := m.labels.model(route, attempt.Model)
	if attempt.FirstOutput > 0 {
		m.firstChunk.WithLabelValues(route, model).Observe(attempt.FirstOutput.Seconds())
	}
	count := func(kind string, tokens int) {
		if tokens > 0 { // A counter panics if it is taken down, and a plugin chose this number.
			m.tokens.WithLabelValues(route, model, kind).Add(float64(tokens))
		}
	}
	count("input", usage.InputTokens)
	count("cache_read", usage.CacheReadTokens)
	count("cache_write", usage.CacheWriteTokens)
	count("output", usage.OutputTokens)
	if attempt.Cost > 0 {
		m.cost.WithLabelValues(route, model).Add(attempt.Cost)
	}
}
