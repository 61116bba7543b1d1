package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmhost/llmhost/host"
)

// plugins collects the state of the plugins at each scrape.
type plugins struct {
	sources      Sources
	up, restarts *prometheus.Desc

	mu    sync.Mutex
	names names
}

func newPlugins(sources Sources) *plugins {
	return &plugins{
		sources:  sources,
		up:       prometheus.NewDesc("llmhost_plugin_up", "1 if the plugin is running or idle, 0 if it has failed or keeps crashing.", []string{"plugin"}, nil),
		restarts: prometheus.NewDesc("llmhost_plugin_restarts_total", "Restarts of a plugin's process. An upgrade is none.", []string{"plugin"}, nil),
	}
}

func (p *plugins) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- p.up
	descriptions <- p.restarts
}

func (p *plugins) Collect(metrics chan<- prometheus.Metric) {
	p.mu.Lock()
	defer p.mu.Unlock()
	up, restarts := make(map[string]float64), make(map[string]float64)
	for _, plugin := range p.sources.Plugins() {
		name := p.names.admit(plugin.Name, maxPlugins)
		restarts[name] = 0
		switch plugin.State {
		case host.PluginDraining: // Its successor speaks for the name.
		case host.PluginRunning, host.PluginIdle:
			up[name] = 1
		default:
			up[name] = 0
		}
	}
	for name, count := range p.sources.Restarts() {
		restarts[p.names.admit(name, maxPlugins)] += float64(count)
	}
	for name, value := range up {
		metrics <- prometheus.MustNewConstMetric(p.up, prometheus.GaugeValue, value, name)
	}
	for name, value := range restarts {
		metrics <- prometheus.MustNewConstMetric(p.restarts, prometheus.CounterValue, value, name)
	}
}
