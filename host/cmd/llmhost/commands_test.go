package main_test

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPluginsShowsKeysAndWherePolicyCameFrom(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("plugins").expect(t, 0, "running adapter deepseek, p", "llm-deepseek gets the key in TEST_KEY",
		"initialDelayMs config 1", "maxRetries default 5", "Not live: deepseek (DEEPSEEK_API_KEY)")
	u.run("plugins", "--json").expect(t, 0, `"name":"llm-retry"`, `"apiKeyEnv":["TEST_KEY"]`, `"initialDelayMs":{"value":1,"from":"config"}`)
}

func TestModelsListsWhatItCanAndNamesTheRest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("models").expect(t, 0, "WINDOW", "p/deepseek-flash")
	got := u.run("models", "--json", "p", "nobody")
	got.expect(t, 1, "nobody: NO_ADAPTER")
	list := decode[struct {
		Models []struct{ ContextWindow int }
	}](t, got.stdout)
	if len(list.Models) == 0 || list.Models[0].ContextWindow == 0 {
		t.Errorf("no window in %s", got.stdout)
	}
}

func TestDoctorFindsProblemsWithoutAskingAProvider(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("doctor").expect(t, 0, "Live routes p", "Nothing is wrong")
	u.env = append(u.env, "TEST_KEY=")
	u.install("llm-deepseek")
	u.run("doctor").expect(t, 2, "set TEST_KEY", "no recovery plugin", "no route is live")
	u.configure("providers:\n  deepseek:\n    baseUrll: x\n")
	u.run("doctor").expect(t, 2, "llmhost.yaml:3", "baseUrll")
	equal(t, 0, len(u.provider.Requests()))
}

func TestCompletionOffersRoutesThenModels(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("completion", "bash").expect(t, 0, "__start_llmhost")
	u.run("__complete", "run", "-m", "").expect(t, 0, "p/")
	u.run("__complete", "run", "-m", "p/").expect(t, 0, "p/deepseek-flash")
}

func TestVersionFlagAndCommandAgree(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	got := u.run("version")
	got.expect(t, 0, "llmhost ", "(go1.")
	equal(t, got.stdout, u.run("--version").stdout)
}

func TestMockPrintsAConfigurationThatWorks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	cmd := u.command("mock", "--faults", "429,ok", "--retry-after", "5ms", "--text", "all of it", "--gap", "0")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	wait := u.start(cmd)
	var config strings.Builder
	for lines := bufio.NewScanner(stdout); !strings.Contains(config.String(), "baseURL") && lines.Scan(); {
		config.WriteString(lines.Text() + "\n")
	}
	u.configure(config.String())
	u.run("run", "hi").expect(t, 0, "RATE_LIMIT", "all of it")
	must(t, cmd.Process.Kill())
	equal(t, "request 1: 429\nrequest 2: ok\n", wait().stderr)
}

func TestDemoUsesNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.configure("not: [valid")
	u.install("llm-deepseek", "llm-retry", "codebuddy")
	u.run("demo").expect(t, 0, "Retry 1 of 2", "deepseek/mock, 1 attempt, HTTP 400", "TRANSPORT", "RATE_LIMIT", "llm-deepseek died", "QUOTA", "scenes went as told")
	if _, err := os.Stat(filepath.Join(u.home, "state")); err == nil {
		t.Error("the demo made the user's state folder")
	}
}

func TestDemoFailsWhenASceneDoes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.install("llm-deepseek")
	u.run("demo").expect(t, 1, "scene 1 did not go as told")
}
