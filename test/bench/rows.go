//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

const megabyte = 1 << 20

// row is one line of the table.
type row struct {
	name string
	work
	metric
}

type metric struct {
	unit string
	of   func(sample) float64
	// added compares what the proxy and the gateway add to a direct connection.
	added bool
	// direct says that the metric means something without a process in between.
	direct bool
}

func rows() []row {
	micros := func(d time.Duration, per int) float64 { return float64(d) / float64(time.Microsecond) / float64(per) }
	var (
		firstChunk  = metric{"µs", func(s sample) float64 { return micros(s.firstChunk, 1) }, true, true}
		timePerCall = metric{"µs", func(s sample) float64 { return micros(s.wall, s.streams*s.calls) }, false, true}
		cpuPerChunk = metric{unit: "µs", of: func(s sample) float64 { return micros(s.cpu, s.streams*s.calls*s.chunks) }}
		cpuPerMB    = metric{unit: "µs", of: func(s sample) float64 { return micros(s.cpu, s.streams*s.calls*s.promptBytes/megabyte) }}
		memory      = metric{unit: "MB", of: func(s sample) float64 { return float64(s.pss) / 1e6 }}

		unpaced = work{streams: 32, calls: 4, chunks: 500}
		paced   = work{streams: 500, calls: 1, chunks: 200, gap: 20 * time.Millisecond}
		large   = work{streams: 4, calls: 40, chunks: 10, promptBytes: megabyte}
		// The crowd has the paced load's rate of chunks, which two cores can carry.
		crowd = work{streams: 5000, calls: 1, chunks: 40, gap: 200 * time.Millisecond}
	)
	list := []row{
		{"Time to first chunk, one stream, p50 (ratio of what is added)", work{streams: 1, calls: 300, chunks: 3, gap: time.Millisecond}, firstChunk},
		{"CPU per chunk, 32 streams of 500 unpaced chunks", unpaced, cpuPerChunk},
		{"CPU per chunk, 500 streams at 50 chunks/s", paced, cpuPerChunk},
		{"Time per call, 32 streams of 10 chunks", work{streams: 32, calls: 100, chunks: 10}, timePerCall},
		{"CPU per call with a 1 MB prompt", large, cpuPerMB},
		{"Memory (PSS), 500 paced streams", paced, memory},
		{"Scale: CPU per MB with a 10 MB prompt", work{streams: 4, calls: 4, chunks: 10, promptBytes: 10 * megabyte}, cpuPerMB},
		{"Scale: CPU per chunk, 5,000 streams at 5 chunks/s", crowd, cpuPerChunk},
		{"Scale: memory (PSS), 5,000 paced streams", crowd, memory},
	}
	for _, p := range []path{{"chat", "chat"}, {"responses", "responses"}, {"messages", "messages"}, {"messages", "chat"}, {"chat", "gemini"}} {
		unpaced.path, large.path = p, p
		name := fmt.Sprintf("Wires: %s client, llm-pi-ai %s, ", p.dialect, p.route)
		list = append(list, row{name + "unpaced chunk", unpaced, cpuPerChunk}, row{name + "1 MB prompt", large, cpuPerMB})
	}
	return list
}

// measure starts fresh processes, warms each up with one run, and then takes turns.
func (r row) measure(ctx context.Context, bin string, rounds int) (string, error) {
	r.path = cmp.Or(r.path, path{"chat", "deepseek"})
	s, err := newStage(ctx, bin, r.route)
	defer s.close()
	if err != nil {
		return "", err
	}
	plain := r.work
	plain.path = path{"chat", "chat"}
	type contender struct {
		*server
		work    work
		figures []float64
	}
	direct, proxy, gateway := &contender{server: s.provider, work: plain}, &contender{server: s.proxy, work: plain}, &contender{server: s.gateway, work: r.work}
	contenders := []*contender{proxy, gateway}
	if r.direct {
		contenders = append(contenders, direct)
	}
	for round := range rounds + 1 {
		for _, c := range contenders {
			sample, err := c.work.run(ctx, c.server)
			if err != nil {
				return "", err
			}
			if round > 0 {
				c.figures = append(c.figures, r.of(sample))
			}
		}
	}

	cell := func(c *contender) string {
		if len(c.figures) == 0 {
			return "-"
		}
		return fmt.Sprintf("%.1f %s", median(c.figures), r.unit)
	}
	var floor float64
	if r.added {
		floor = median(direct.figures)
	}
	return fmt.Sprintf("%10s %10s %10s %6.2f×", cell(direct), cell(proxy), cell(gateway), (median(gateway.figures)-floor)/(median(proxy.figures)-floor)), nil
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }
