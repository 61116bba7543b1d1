package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const (
	demoKeyEnv   = "DEMO_KEY"
	sceneTimeout = 30 * time.Second
	// readingPace is the pause between words when someone is watching.
	readingPace = 70 * time.Millisecond
)

// stage is where scenes are played: a folder and a host's options that hold nothing of the user's.
type stage struct {
	console *terminal.Console
	options host.Options
}

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch calls survive faults, with no key",
		Long:  "Run the real plugins against the mock provider. Your configuration, keys and state are not used.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context()) },
	}
}

func (a *app) demo(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "llmhost-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// The whole show is the demo's output, so all of it goes to stdout.
	s := stage{terminal.New(a.stdout, a.stdout), a.hostOptions()}
	s.options.ConfigFile, s.options.StateDir, s.options.Getenv = filepath.Join(dir, "llmhost.yaml"), dir, demoEnvironment
	s.options.Journal = false
	if err := s.addOwnPluginsFolder(filepath.Join(dir, "plugins")); err != nil {
		return err
	}

	all := scenes()
	for i, scene := range all {
		s.console.Say(terminal.Bold, fmt.Sprintf("%d. %s", i+1, scene.title))
		s.console.Say(terminal.Dim, scene.story+"\n")
		if err := s.play(ctx, scene); err != nil {
			if ctx.Err() != nil || terminal.ReaderGone(err) {
				return err
			}
			a.console.Say(terminal.Bad, fmt.Sprintf("llmhost: scene %d did not go as told: %v", i+1, err))
			return exitFailed
		}
		s.console.Say(terminal.Plain, "")
	}
	s.console.Say(terminal.Good, fmt.Sprintf("All %d scenes went as told. To script faults of your own, see `llmhost mock --help`.", len(all)))
	return nil
}

// addOwnPluginsFolder gives the scenes a folder to drop plugins into.
func (s *stage) addOwnPluginsFolder(dir string) error {
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(s.options.ConfigFile, nil, 0o600)); err != nil {
		return err
	}
	h, err := host.Open(s.options)
	if err != nil {
		return err
	}
	s.options.PluginDirs, s.options.Lazy = []string{dir}, false
	for _, usual := range h.Paths().PluginDirs {
		if _, err := os.Stat(usual); err == nil {
			s.options.PluginDirs = append(s.options.PluginDirs, usual)
		}
	}
	return h.Close()
}

// demoConfig points two shipped routes at the mock provider, beside the mock's own.
func demoConfig(url string) string {
	return mockConfig(url) + fmt.Sprintf(`  codebuddy: {baseURL: %[1]q, apiKeyEnv: %[2]s}
  deepseek: {baseURL: %[1]q, apiKeyEnv: %[2]s}
`, url, demoKeyEnv)
}

// demoEnvironment has only a made-up key, and the variables that say where plugins are.
func demoEnvironment(name string) string {
	switch name {
	case demoKeyEnv:
		return "made-up-demo-key"
	case "LLMHOST_PLUGINS_DIR", "HOME", "USERPROFILE", "XDG_DATA_HOME", "LOCALAPPDATA":
		return os.Getenv(name)
	default:
		return ""
	}
}

func (s stage) play(ctx context.Context, scene scene) error {
	ctx, cancel := context.WithTimeout(ctx, sceneTimeout)
	defer cancel()
	if s.console.Live() {
		for i := range scene.replies {
			scene.replies[i].Gap = readingPace
		}
	}
	provider := mock.Start(mock.Sequence(scene.replies...))
	defer provider.Close()
	if err := os.WriteFile(s.options.ConfigFile, []byte(demoConfig(provider.URL)), 0o600); err != nil {
		return err
	}
	h, err := host.Open(s.options)
	if err != nil {
		return err
	}
	defer h.Close()
	result, err := s.call(ctx, h, scene)
	if err != nil {
		return err
	}
	return scene.check(result, provider.Requests())
}

func (s stage) call(ctx context.Context, h *host.Host, scene scene) (host.Result, error) {
	v, shown, said := &textView{console: s.console, live: true}, "", ""
	request := &llm.Request{Model: scene.model, Messages: []llm.Message{llm.User(scene.title)}}
	result, err := h.Call(ctx, request, host.CallOptions{OnEvent: func(e host.Event) (err error) {
		if err := v.event(e); err != nil || scene.strike == nil || !e.Chunk.IsOutput() {
			return err
		}
		if shown += e.Chunk.Text; strings.HasSuffix(strings.TrimSpace(shown), scene.cue) {
			said, err = scene.strike(ctx, h)
		}
		return err
	}})
	if err != nil && result.Finish.Failure == nil {
		return result, err
	}
	if err = v.end(result); said != "" {
		s.console.Say(terminal.Dim, said)
	}
	return result, err
}

func (s scene) check(result host.Result, requests []mock.Request) error {
	var failures []llm.Code
	for _, attempt := range result.Attempts {
		if attempt.Failure != nil {
			failures = append(failures, attempt.Failure.Code())
		}
	}
	if !slices.Equal(failures, s.failures) {
		return fmt.Errorf("the failures were %v, not %v", failures, s.failures)
	}
	if len(requests) != len(s.replies) {
		return fmt.Errorf("the provider got %s, not %d", count(len(requests), "request"), len(s.replies))
	}
	if want := s.replies[len(s.replies)-1].Text; result.Message.Text() != want {
		return fmt.Errorf("the answer was %q, not %q", result.Message.Text(), want)
	}
	if s.strike != nil && len(s.failures) > 0 && result.Attempts[0].Failure.Origin() != llm.OriginPlugin {
		return fmt.Errorf("the plugin was not blamed for %w", result.Attempts[0].Failure)
	}
	for i, next := range requests[1:] {
		if waited := next.At.Sub(requests[i].At); waited < s.replies[i].RetryAfter {
			return fmt.Errorf("the retry came after %v, not %v", waited, s.replies[i].RetryAfter)
		}
	}
	return nil
}
