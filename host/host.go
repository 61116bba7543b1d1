// Package host runs LLM provider adapters and retry policy as separate programs, and
// makes one promise: every call ends in one whole answer or one typed failure.
//
// [Open] a host, then use [Host.Call]. [Host.Stream] and [Host.Prepare] make a single
// attempt, for programs that do their own recovery. To follow a call through the code,
// read call.go, prepare.go and attempt.go, in that order.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/host/internal/credentials"
	"github.com/llmhost/llmhost/host/internal/database"
	"github.com/llmhost/llmhost/host/internal/secrets"
	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/host/journal"
)

const (
	// defaultStartTimeout leaves an interpreter time to load on a busy machine.
	defaultStartTimeout = 10 * time.Second
	// defaultDrainTimeout outlasts all but the longest answers.
	defaultDrainTimeout = 30 * time.Minute
)

// Options configures a [Host]. The zero value uses the same files as the llmhost command.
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
	// DrainTimeout is how long a replaced plugin may go on serving the calls that it has.
	// The default is 30 minutes.
	DrainTimeout time.Duration
	// Lazy suits a short-lived program: each plugin starts when it is first needed,
	// and the files are not watched.
	Lazy bool
	// Journal records every call, as the command does.
	Journal bool
	// Middleware wraps every attempt. The first is the outermost.
	Middleware []Middleware
	// Recovery hooks are asked in order after a failed attempt, before recovery plugins.
	Recovery []RecoveryHook
	// OnCallEnd sees every call once it is over, on the caller's goroutine and with its context.
	// The caller waits for it.
	OnCallEnd func(context.Context, CallEnd)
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

	logins    *credentials.Store
	refresher credentials.Refresher
	refusals  refusals
	rotation  *credentials.Rotation
	demoted   demoted

	db      *database.DB
	journal *journal.Journal
	replica string
	calls   callGroup

	warnNoRecovery, warnStore sync.Once
}

// Open reads the configuration and starts the plugins. From then on the host follows
// changes to both, until it is closed. A plugin that does not start is no error here;
// see [Host.Problems].
func Open(options Options) (_ *Host, err error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	options.Middleware, options.Recovery = slices.Clone(options.Middleware), slices.Clone(options.Recovery)
	if options.StateDir == "" {
		if options.StateDir, err = config.StateDir(options.Getenv); err != nil {
			return nil, err
		}
	}
	if options.StateDir, err = filepath.Abs(options.StateDir); err != nil {
		return nil, err
	}
	h := &Host{options: options, log: cmp.Or(options.Logger, hclog.NewNullLogger())}
	h.logins, h.rotation = credentials.NewStore(options.StateDir), credentials.NewRotation(options.StateDir)
	h.refresher.Store, h.refresher.Log = h.logins, h.log
	h.supervisor, err = supervisor.New(supervisor.Options{
		Load: h.loadConfig, StateDir: options.StateDir, Attach: options.Getenv("LLMHOST_ATTACH"), Log: h.log, Redact: h.secrets.Redact, IsLive: h.isLive,
		StartTimeout: cmp.Or(options.StartTimeout, defaultStartTimeout), DrainTimeout: cmp.Or(options.DrainTimeout, defaultDrainTimeout),
	})
	if err != nil {
		return nil, err
	}
	if err := h.openJournal(); err != nil {
		h.supervisor.Close()
		return nil, err
	}
	if !options.Lazy {
		if err := h.supervisor.Watch(); err != nil {
			return nil, errors.Join(err, h.Close())
		}
	}
	return h, nil
}

func (h *Host) loadConfig() (*config.Config, []string, error) {
	cfg, err := config.Load(h.options.ConfigFile, h.options.Getenv)
	if err != nil {
		return nil, nil, err
	}
	dirs, explicit := cfg.PluginDirs(h.options.PluginDirs, h.options.Getenv)
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err != nil && explicit {
			return nil, nil, fmt.Errorf("open the plugins folder: %w", err)
		}
	}
	return cfg, dirs, nil
}

// Reload looks at the configuration and the plugin folders now, and waits until what
// changed is serving. It returns the changes that were rejected, which leave all as it was.
func (h *Host) Reload(ctx context.Context) error { return h.supervisor.Reload(ctx) }

// Close aborts the calls in flight, stops the plugins and writes what the journal still holds.
func (h *Host) Close() error {
	h.refresher.Close() // A refresh that is cut short may lose the login.
	h.supervisor.Close()
	h.calls.wait()
	h.journal.Close()
	return h.db.Close()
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
	return Paths{h.supervisor.Config().Path, h.supervisor.Dirs(), h.options.StateDir}
}

// GatewaySettings is the `gateway` section of the configuration in force.
type GatewaySettings struct {
	Listen string
	// Delivery is "live" or "atomic".
	Delivery string
	// Token is the value of the variable TokenEnv.
	TokenEnv    string
	Token       string `json:"-"`
	RetryWindow time.Duration
	MaxCalls    int
}

// GatewaySettings returns what a gateway onto this host should do.
func (h *Host) GatewaySettings() GatewaySettings {
	g := h.supervisor.Config().Gateway
	settings := GatewaySettings{Listen: g.Listen, Delivery: g.Delivery, TokenEnv: g.TokenEnv, RetryWindow: g.RetryWindow, MaxCalls: g.MaxCalls}
	if g.TokenEnv != "" {
		settings.Token = strings.TrimSpace(h.options.Getenv(g.TokenEnv))
	}
	return settings
}
