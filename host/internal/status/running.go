package status

import (
	"path/filepath"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/internal/buildinfo"
)

// RunningPath is where a gateway serves [Running].
const RunningPath = "/status/running"

// Running is what one host runs. It needs no journal.
type Running struct {
	Version    string      `json:"version"`
	Replica    string      `json:"replica"`
	ConfigFile string      `json:"configFile"`
	PluginDirs []string    `json:"pluginDirs"`
	Plugins    []Plugin    `json:"plugins"`
	Routes     []Route     `json:"routes"`
	Cooldowns  []host.Rest `json:"cooldowns"`
	// Lost counts the records that this host could not write to the journal.
	Lost int64 `json:"lostRecords"`
}

// Plugin is one generation of a plugin.
type Plugin struct {
	Name       string           `json:"name"`
	Version    string           `json:"version"`
	Path       string           `json:"path"`
	SHA256     string           `json:"sha256"`
	State      host.PluginState `json:"state"`
	Generation int              `json:"generation"`
	Restarts   int              `json:"restarts"`
	Streams    int              `json:"streams"`
	Roles      []string         `json:"roles"`
	Routes     []string         `json:"routes"`
	Problem    string           `json:"problem,omitempty"`
}

// Route is a route that is configured or offered.
type Route struct {
	Name         string   `json:"name"`
	Plugin       string   `json:"plugin"`
	Live         bool     `json:"live"`
	Configured   bool     `json:"configured"`
	DefaultModel string   `json:"defaultModel,omitempty"`
	KeyEnv       []string `json:"apiKeyEnv"`
	Stored       []string `json:"storedAccounts"`
	Policy       *Policy  `json:"retryPolicy,omitempty"`
	Problem      string   `json:"problem,omitempty"`
}

// Describe reports what h runs. It starts no plugin and waits for none.
func Describe(h *host.Host) Running {
	snapshot, paths := h.Snapshot(), h.Paths()
	running := Running{
		Version: buildinfo.Version(), Replica: snapshot.Replica, ConfigFile: absolute(paths.ConfigFile), PluginDirs: []string{},
		Plugins: []Plugin{}, Routes: []Route{}, Cooldowns: orEmpty(snapshot.Rests), Lost: h.Journal().Lost(),
	}
	for _, dir := range paths.PluginDirs {
		running.PluginDirs = append(running.PluginDirs, absolute(dir))
	}
	owned := map[string][]string{}
	for _, r := range snapshot.Routes {
		running.Routes = append(running.Routes, Route{
			Name: r.Name, Plugin: r.Plugin, Live: r.Live, Configured: r.Configured, DefaultModel: r.DefaultModel, KeyEnv: orEmpty(r.KeyEnv),
			Stored: orEmpty(snapshot.StoredAccounts[r.Name]), Policy: effectivePolicy(r), Problem: errorText(r.Problem),
		})
		owned[r.Plugin] = append(owned[r.Plugin], r.Name)
	}
	for _, p := range snapshot.Plugins {
		plugin := Plugin{
			Name: p.Name, Version: p.Version, Path: p.Path, SHA256: p.SHA256, State: p.State, Generation: p.Generation,
			Restarts: p.Restarts, Streams: p.Calls, Roles: []string{}, Routes: []string{}, Problem: errorText(p.Problem),
		}
		if p.Adapter {
			plugin.Roles = append(plugin.Roles, "adapter")
		}
		if p.Recovery {
			plugin.Roles = append(plugin.Roles, "recovery")
		}
		if p.State != host.PluginDraining { // Its routes have gone to its successor.
			plugin.Routes = orEmpty(owned[p.Name])
		}
		running.Plugins = append(running.Plugins, plugin)
	}
	return running
}

// absolute makes a path mean the same to a process in another folder.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}

// orEmpty makes a missing list [] in JSON, not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
