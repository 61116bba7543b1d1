package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmhost/llmhost/host"
)

// plugins collects the state of the plugins. The host counts restarts by generation,
// from zero at each upgrade, so this adds up how much each count has grown.
type plugins struct {
	list     func() []host.PluginInfo
	restarts *prometheus.CounterVec
	up       *prometheus.Desc

	mu    sync.Mutex
	names names
	// counted has, by generation, the restarts that are in the counter.
	counted map[int]int
}

func newPlugins(list func() []host.PluginInfo) *plugins {
	return &plugins{
		list: list, counted: make(map[int]int),
		restarts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "llmhost_plugin_restarts_total", Help: "Restarts of a plugin's process. An upgrade is none.",
		}, []string{"plugin"}),
		up: prometheus.NewDesc("llmhost_plugin_up", "1 if the plugin's process is running, else 0.", []string{"plugin"}, nil),
	}
}

// look brings the restarts up to date, and returns 1 or 0 for each plugin.
func (p *plugins) look() map[string]float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	up := make(map[string]float64)
	for _, plugin := range p.list() {
		name := p.names.admit(plugin.Name, maxPlugins)
		grown := max(plugin.Restarts-p.counted[plugin.Generation], 0)
		if p.restarts.WithLabelValues(name).Add(float64(grown)); grown > 0 {
			p.counted[plugin.Generation] = plugin.Restarts
		}
		switch plugin.State {
		case host.PluginDraining: // Its successor speaks for the name.
		case host.PluginRunning:
			up[name] = 1
		default:
			up[name] = 0
		}
	}
	return up
}

func (p *plugins) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- p.up
	p.restarts.Describe(descriptions)
}

func (p *plugins) Collect(metrics chan<- prometheus.Metric) {
	for name, up := range p.look() {
		metrics <- prometheus.MustNewConstMetric(p.up, prometheus.GaugeValue, up, name)
	}
	p.restarts.Collect(metrics)
}
