// Package host runs LLM provider adapters and retry policy as separate programs, and
// makes one promise: every call ends in one whole answer or one typed failure.
//
// [Open] a host, then use [Host.Call]. [Host.Stream] and [Host.Prepare] make a single
// attempt, for programs that do their own recovery. To follow a call through the code,
// read call.go, prepare.go and attempt.go, in that order.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/host/internal/secrets"
	"github.com/llmhost/llmhost/host/internal/supervisor"
)

// Options configures a [Host]. The zero value behaves as the llmhost command does.
type Options struct {
	// ConfigFile is the YAML file to read, in place of $LLMHOST_CONFIG or the user's own.
	ConfigFile string
	// PluginDirs are the folders to load plugins from, in place of the configured ones.
	PluginDirs []string
	// StateDir is where the host keeps its files, in place of $LLMHOST_STATE_DIR or the user's own.
	StateDir string
	// Getenv reads keys and the LLMHOST_ variables. The default is [os.Getenv].
	Getenv func(name string) string
	// Logger gets the host's and the plugins' lines. The default discards them.
	Logger hclog.Logger
	// StartTimeout is how long a plugin has to become ready. The default is 10 s.
	StartTimeout time.Duration
	// Middleware wraps every attempt. The first is the outermost.
	Middleware []Middleware
	// Recovery hooks are asked in order after a failed attempt, before recovery plugins.
	Recovery []RecoveryHook
}

// ConfigError is a mistake in the configuration, with its file, line and key.
type ConfigError = config.Error

// ErrInvalidRequest marks a request that no provider could take. It is the caller's
// mistake, so it is a plain error and not a failure.
var ErrInvalidRequest = errors.New("invalid request")

// Host serves calls through plugins. It is safe for concurrent use.
type Host struct {
	options    Options
	log        hclog.Logger
	secrets    secrets.Set
	supervisor *supervisor.Supervisor

	warnNoRecovery sync.Once
}

// Open reads the configuration and finds the plugins. Each starts when it is first needed.
func Open(options Options) (*Host, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	options.Middleware, options.Recovery = slices.Clone(options.Middleware), slices.Clone(options.Recovery)
	cfg, err := config.Load(options.ConfigFile, options.Getenv)
	if err != nil {
		return nil, err
	}
	if options.StateDir == "" {
		if options.StateDir, err = config.StateDir(options.Getenv); err != nil {
			return nil, err
		}
	}
	var explicit bool
	if options.PluginDirs, explicit = cfg.PluginDirs(options.PluginDirs, options.Getenv); explicit {
		for _, dir := range options.PluginDirs {
			if _, err := os.Stat(dir); err != nil {
				return nil, fmt.Errorf("open the plugins folder: %w", err)
			}
		}
	}

	h := &Host{options: options, log: cmp.Or(options.Logger, hclog.NewNullLogger())}
	h.supervisor, err = supervisor.New(supervisor.Options{
		Config: cfg, Dirs: options.PluginDirs, StateDir: options.StateDir, Log: h.log, Redact: h.secrets.Redact,
		StartTimeout: cmp.Or(options.StartTimeout, supervisor.DefaultStartTimeout),
	})
	if err != nil {
		return nil, err
	}
	return h, nil
}

// Close aborts the calls in flight, stops the plugins and waits until they are gone.
func (h *Host) Close() error {
	h.supervisor.Close()
	return nil
}

// Paths says where a host looks for things.
type Paths struct {
	// ConfigFile need not exist.
	ConfigFile string   `json:"configFile"`
	PluginDirs []string `json:"pluginDirs"`
	StateDir   string   `json:"stateDir"`
}

// Paths returns the file and folders in use.
func (h *Host) Paths() Paths {
	return Paths{h.supervisor.Config().Path, slices.Clone(h.options.PluginDirs), h.options.StateDir}
}
