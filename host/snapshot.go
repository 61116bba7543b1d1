package host

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// Snapshot is what a host is doing at one moment.
type Snapshot struct {
	// Replica is the name under which this host's calls are journalled.
	Replica string
	Plugins []PluginInfo
	Routes  []RouteInfo
	// StoredAccounts gives the ids of each route's stored accounts.
	StoredAccounts map[string][]string
	// Rests are in the order in which they end.
	Rests []Rest
}

// Rest is an account that is passed over for a model or, without an Account,
// a target that aliases try last.
type Rest struct {
	Route   string    `json:"route"`
	Model   string    `json:"model"`
	Account string    `json:"account,omitempty"`
	Until   time.Time `json:"until"`
}

// Snapshot reports what the host already knows. Unlike [Host.Plugins] and [Host.Routes]
// it starts no plugin and waits for none, and its problems are only text.
func (h *Host) Snapshot() Snapshot {
	s := Snapshot{Replica: h.replica, StoredAccounts: make(map[string][]string), Rests: h.demoted.rests()}
	plugins, routes := h.supervisor.Known()
	for _, plugin := range plugins {
		info := pluginInfo(plugin)
		info.Problem = h.redacted(info.Problem)
		s.Plugins = append(s.Plugins, info)
	}
	for _, route := range routes {
		info := h.routeInfo(route)
		info.Problem = h.redacted(info.Problem)
		s.Routes = append(s.Routes, info)
	}
	logins, _ := h.logins.Logins() // A store that cannot be read is among the problems.
	for _, login := range logins {
		s.StoredAccounts[login.Route] = append(s.StoredAccounts[login.Route], login.ID)
	}
	for _, c := range h.rotation.Cooldowns() {
		s.Rests = append(s.Rests, Rest(c))
	}
	slices.SortFunc(s.Rests, func(a, b Rest) int { return cmp.Or(a.Until.Compare(b.Until), cmp.Compare(a.Model, b.Model)) })
	return s
}

// PluginRestarts counts each plugin's restarts, by name, over all its generations.
func (h *Host) PluginRestarts() map[string]int { return h.supervisor.Restarts() }

func (h *Host) redacted(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(h.secrets.Redact(err.Error()))
}
