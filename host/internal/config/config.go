// Package config reads llmhost.yaml and finds the folders that llmhost uses.
package config

import (
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

// The values that apply where the file is silent.
const (
	DefaultIdleTimeout   = 300 * time.Second
	DefaultStallTimeout  = 600 * time.Second
	DefaultListen        = "127.0.0.1:4141"
	DefaultRetryWindow   = 600 * time.Second
	DefaultRetentionDays = 30
	DefaultJournalCalls  = 200_000
	DefaultMaxCalls      = 8192
)

// Config is a checked configuration, with defaults filled in. It is not changed after loading.
type Config struct {
	// Path is the file that was read, or would be read if it existed.
	Path         string
	DefaultModel string
	// PluginsDir is absolute, or "".
	PluginsDir string
	// Routes and Aliases are in the file's order.
	Routes  []Route
	Aliases []Alias
	Gateway Gateway
	Journal Journal
	// Pins are the entries of `plugins` that have a sha256.
	Pins []Pin

	// providers remembers where each route's keys stand in the file.
	providers *value
}

// Route is one entry of `providers`.
type Route struct {
	Name   string
	Plugin string
	// APIKeyEnv is nil if the key is absent, and empty if it is an empty list.
	APIKeyEnv    []string
	Retry        llm.RetryOverride
	IdleTimeout  time.Duration
	StallTimeout time.Duration
	// BaseURL repeats that key of Settings, because it decides where a key may go.
	BaseURL string
	// Settings is a JSON object of all the keys that the host does not own.
	Settings string
}

// Alias is a model name, or a glob, that stands for targets in fallback order.
type Alias struct {
	Name string
	// Targets are "route/model".
	Targets []string
}

// Gateway is the `gateway` section.
type Gateway struct {
	Listen string
	// Delivery is "live" or "atomic".
	Delivery    string
	TokenEnv    string
	RetryWindow time.Duration
	MaxCalls    int
}

// Route returns the named route's configuration, or the defaults if the file has none.
func (c *Config) Route(name string) (route Route, configured bool) {
	for _, r := range c.Routes {
		if r.Name == name {
			return r, true
		}
	}
	return defaultRoute(name), false
}

func defaultRoute(name string) Route {
	return Route{Name: name, IdleTimeout: DefaultIdleTimeout, StallTimeout: DefaultStallTimeout, Settings: "{}"}
}
