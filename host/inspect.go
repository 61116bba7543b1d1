package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/sdk/llm"
)

// PluginState says what a plugin is doing.
type PluginState string

// The states of a plugin.
const (
	PluginRunning  PluginState = "running"
	PluginIdle     PluginState = "idle"     // it starts when it is needed
	PluginFailed   PluginState = "failed"   // its last start did not succeed
	PluginCrashing PluginState = "crashing" // it keeps dying, and is restarted with growing delays
	PluginDraining PluginState = "draining" // it was replaced, and finishes its calls
)

// PluginInfo describes a program in a plugins folder.
type PluginInfo struct {
	// Name is the file's name without its extension, by which configuration knows the plugin.
	Name    string
	Version string
	Path    string
	SHA256  string
	// Generation is a number that changes whenever the plugin's content or settings do.
	Generation int
	Adapter    bool
	Recovery   bool
	State      PluginState
	// PID is 0 unless the plugin is running.
	PID      int
	Restarts int
	// Calls is how many attempts it is serving.
	Calls int
	// Problem says why the plugin failed.
	Problem error
}

// Plugins lists the plugins by name, and then the generations that are draining. It starts only those that it has never seen.
func (h *Host) Plugins(ctx context.Context) []PluginInfo {
	var infos []PluginInfo
	for _, plugin := range h.supervisor.Plugins(ctx) {
		infos = append(infos, pluginInfo(plugin))
	}
	return infos
}

func pluginInfo(plugin *supervisor.Generation) PluginInfo {
	status := plugin.Status()
	info := PluginInfo{
		Name: plugin.Name(), Path: status.Path, SHA256: status.SHA256, Generation: status.Number, State: PluginIdle,
		PID: status.PID, Restarts: status.Restarts, Calls: status.Leases, Problem: status.Problem,
	}
	if d := status.Description; d != nil {
		info.Version, info.Adapter, info.Recovery = d.Version, d.Adapter, d.Recovery
	}
	switch {
	case status.Draining:
		info.State = PluginDraining
	case status.Running:
		info.State = PluginRunning
	case status.Problem != nil:
		info.State = PluginFailed
	case status.BackingOff:
		info.State = PluginCrashing
	}
	return info
}

// RouteInfo describes a route that is configured or offered.
type RouteInfo struct {
	Name string
	// Plugin is the owner, or "" if there is none.
	Plugin       string
	DefaultModel string
	// KeyEnv names the variables whose keys go to the plugin.
	KeyEnv []string
	// Configured says that the configuration file names the route.
	Configured bool
	// Live says that the route has an owner and, if it needs one, a key.
	Live bool
	// Policy is the default, overridden by AdapterRetry and then by UserRetry.
	Policy       llm.RetryPolicy
	AdapterRetry llm.RetryOverride
	UserRetry    llm.RetryOverride
	// Problem says why the route cannot serve. A mistake in its settings is a [*ConfigError].
	Problem error
}

// Routes lists the routes by name. It starts every plugin, to have it check its settings.
func (h *Host) Routes(ctx context.Context) []RouteInfo {
	h.supervisor.StartAll(ctx)
	var infos []RouteInfo
	for _, r := range h.supervisor.Routes(ctx) {
		infos = append(infos, h.routeInfo(r))
	}
	return infos
}

func (h *Host) routeInfo(r supervisor.Route) RouteInfo {
	info := RouteInfo{
		Name: r.Name, DefaultModel: r.Offer().DefaultModel, KeyEnv: slices.Clone(r.KeyEnv()),
		Configured: r.Configured, UserRetry: r.Retry, Problem: r.Problem,
	}
	if r.Owner != nil {
		info.Plugin, info.AdapterRetry = r.Owner.Name(), r.ProviderRetry()
		if info.Policy, info.Problem = r.Policy(); info.Problem == nil {
			info.Problem = r.Owner.Status().Problem
		}
	}
	info.Live = info.Problem == nil && h.isLive(r)
	return info
}

// Problems lists the changes that were rejected, and what is wrong with the plugins,
// routes and keys. It asks no provider.
func (h *Host) Problems(ctx context.Context) []error {
	h.supervisor.StartAll(ctx)
	problems := h.supervisor.Problems()
	for _, route := range h.supervisor.Routes(ctx) {
		if _, failure := h.usableAccounts(route); failure != nil && route.Configured && !h.isLive(route) && route.Owner != nil {
			problems = append(problems, failure)
		}
	}
	accounts, err := h.Accounts(ctx)
	for _, a := range accounts {
		if a.Problem != nil {
			problems = append(problems, fmt.Errorf("the account %s of %s: %w", a.ID, a.Route, a.Problem))
		}
	}
	if err != nil {
		problems = append(problems, err)
	}
	if !slices.ContainsFunc(h.Plugins(ctx), func(p PluginInfo) bool { return p.Recovery }) {
		problems = append(problems, errors.New(noRecoveryPlugin))
	}
	return problems
}
