package plugintest_test

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/plugintest"
)

var programs *testbuild.Programs

func TestMain(m *testing.M) {
	var err error
	if programs, err = testbuild.Build("plugins/llm-deepseek", "plugins/llm-retry", "examples/echo", "internal/misfit"); err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		programs.Remove()
		os.Exit(status)
	}))
}

// misfit makes a copy of the misbehaving plugin with these options.
func misfit(t *testing.T, options string) string {
	t.Helper()
	program, err := os.ReadFile(programs.Path("misfit"))
	path := filepath.Join(t.TempDir(), testbuild.Executable("misfit"))
	if err == nil {
		err = os.WriteFile(path, append(program, "\n#misfit "+options...), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// expect checks which rules have a status, and that the first of them says phrase.
func expect(t *testing.T, report plugintest.Report, status plugintest.Status, rules, phrase string) {
	t.Helper()
	var names, details []string
	for _, result := range report.Results {
		if result.Status == status {
			names, details = append(names, result.Rule), append(details, result.Detail)
		}
		if (result.Status == plugintest.Fail) != (result.Mend != "") {
			t.Errorf("a mend belongs with a failure: %+v", result)
		}
	}
	if diff := cmp.Diff(rules, strings.Join(names, " ")); diff != "" {
		t.Errorf("rules that %s, -want +got:\n%s%q", status, diff, details)
	} else if phrase != "" && !strings.Contains(details[0], phrase) {
		t.Errorf("%q is missing from %q", phrase, details[0])
	}
}

func TestRunsAsSubtests(t *testing.T) {
	plugintest.Test(t, programs.Path("llm-deepseek"), plugintest.Options{Timeout: time.Minute})
}

func TestGoodPluginsPassEveryRuleThatApplies(t *testing.T) {
	for name, want := range map[string]struct {
		status plugintest.Status
		rules  string
	}{
		"llm-deepseek": {plugintest.Skip, "recover"},
		"llm-retry":    {plugintest.Pass, "handshake health describe recover exit"},
		"echo":         {plugintest.Pass, "handshake health describe configure unknown-key exit"},
	} {
		t.Run(name, func(t *testing.T) {
			report := plugintest.Check(t.Context(), programs.Path(name), plugintest.Options{Timeout: time.Minute})
			expect(t, report, plugintest.Fail, "", "")
			expect(t, report, want.status, want.rules, "")
		})
	}
}

func TestBrokenPluginsFailOnTheRightLine(t *testing.T) {
	const relay = "mode=relay&flaw="
	cases := map[string]struct{ rules, phrase string }{
		"mode=silent":               {"handshake", "no handshake"},
		"mode=exit":                 {"handshake", "libfoo.so is missing"},
		"mode=handshake&line=hello": {"handshake", `"hello"`},
		"mode=raw&route=a/b":        {"describe", "slash"},
		relay + "none":              {},
		relay + "any-key":           {"unknown-key", "accepted"},
		relay + "grammar":           {"grammar large-request concurrency fault-empty", "after the finish"},
		relay + "cut":               {"fault-cut fault-half-tool-call", "as a whole answer"},
		relay + "deaf":              {"cancel", "still open"},
		relay + "small":             {"large-request", "ResourceExhausted"},
		relay + "serial":            {"concurrency", "1 of 32"},
		relay + "code":              {"fault-402", "SERVER, not QUOTA"},
		relay + "delay":             {"fault-429", "2ms"},
		relay + "retries":           {"fault-503", "2 requests"},
		relay + "leaks":             {"secret", "the key is in"},
		relay + "crashes":           {"fault-bad-json", "cannot parse an event"},
		relay + "outlives":          {"exit", "did not exit"},
		relay + "policy":            {"configure unknown-key", "jitterRatio"},

		"mode=recovery&fault=stall&marker=" + filepath.Join(t.TempDir(), "once"): {"recover", "took over"},
	}
	// All are written first, because a fork during a write makes the file busy.
	paths := map[string]string{}
	for options := range cases {
		paths[options] = misfit(t, options)
	}
	try := func(options string, timeout time.Duration) {
		name, _, _ := strings.Cut(options, "&marker")
		t.Run(name, func(t *testing.T) {
			report, want := plugintest.Check(t.Context(), paths[options], plugintest.Options{Timeout: timeout}), cases[options]
			expect(t, report, plugintest.Fail, want.rules, want.phrase)
			if report.OK() != (want.rules == "") {
				t.Errorf("OK() = %v", report.OK())
			}
		})
	}
	// These wait out a deadline, beside the rest, for which none should ever pass.
	stuck := []string{"mode=silent", relay + "deaf", relay + "serial"}
	var waiting sync.WaitGroup
	for _, options := range stuck {
		waiting.Go(func() { try(options, 15*time.Second) })
	}
	for options := range cases {
		if !slices.Contains(stuck, options) {
			try(options, time.Minute)
		}
	}
	waiting.Wait()
}

func TestAsksOnlyAnAdapterThatIsPointedAtTheMock(t *testing.T) {
	for _, c := range []struct {
		path    string
		options plugintest.Options
		reason  string
	}{
		{programs.Path("echo"), plugintest.Options{}, "does not accept baseURL"},
		{misfit(t, "mode=raw"), plugintest.Options{}, "does not accept baseURL"},
		{misfit(t, "mode=relay&flaw=any-key"), plugintest.Options{}, "may ignore baseURL"},
		{programs.Path("llm-deepseek"), plugintest.Options{SkipProvider: true}, "left out"},
	} {
		report := plugintest.Check(t.Context(), c.path, c.options)
		report.Results = report.Results[5:7]
		expect(t, report, plugintest.Skip, "grammar tool-call", c.reason)
	}
}

func TestSettingsReachThePlugin(t *testing.T) {
	report := plugintest.Check(t.Context(), programs.Path("llm-deepseek"), plugintest.Options{Route: "mine", Settings: `{"thinking":"maybe"}`})
	expect(t, report, plugintest.Fail, "grammar", `thinking of the route "mine"`)
}

func TestStopsWhenItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report := plugintest.Check(ctx, programs.Path("echo"), plugintest.Options{Progress: func(plugintest.Result) { cancel() }})
	expect(t, report, plugintest.Pass, "handshake", "")
	expect(t, report, plugintest.Fail, "health", "canceled")
	expect(t, report, plugintest.Skip, "", "")
}
