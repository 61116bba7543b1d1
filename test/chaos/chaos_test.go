//go:build chaos && linux

// Package chaos_test makes calls through the built gateway while the provider and the plugins fail.
package chaos_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/internal/testbuild"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const (
	concurrency = 100
	faultRate   = 0.3
	// leastAnswered is the share of the calls that could be answered, and had to be.
	leastAnswered = 0.995
)

var (
	callCount = flag.Int("calls", 10_000, "how many calls to make")
	seed      = flag.Uint64("seed", 1, "picks the calls, their faults and the order of disruptions")

	programs *testbuild.Programs
)

func plugins() []string { return []string{"llm-deepseek", "llm-pi-ai", "codebuddy", "llm-retry"} }

func TestMain(m *testing.M) {
	var err error
	if programs, err = testbuild.Build("host/cmd/llmhost", "plugins/..."); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	defer programs.Remove()
	m.Run()
}

func TestThePromiseHoldsUnderChaos(t *testing.T) {
	g := startGateway(t, "")
	g.make(g.plan(3*concurrency, 0))
	before := g.settle(nil)

	calls, chaos := g.plan(*callCount, faultRate, mock.Faults()...), g.disrupt()
	g.make(calls)
	disruptions := chaos.stop()
	after := g.settle(&before)

	wrong := violations(calls, disruptions)
	for _, violation := range wrong[:min(len(wrong), 20)] {
		t.Error(violation)
	}
	g.checkJournal(calls)
	due, answered := answerable(calls)
	if float64(answered) < leastAnswered*float64(due) || due == 0 {
		t.Errorf("only %d of %d atomic calls with retryable faults were answered", answered, due)
	}

	t.Logf("seed %d: %d calls, %d violations", *seed, len(calls), len(wrong))
	t.Logf("provider requests: %s", tally(slices.Concat(each(calls, (*call).met)...), mock.Fault.String))
	t.Logf("disruptions: %s", tally(disruptions, func(d disruption) string { return d.kind }))
	t.Logf("endings: %s", tally(calls, func(c *call) string { return cmp.Or(c.got.code, "answered") }))
	t.Logf("atomic, default retry count, only retryable faults: %d of %d answered (%.2f %%)", answered, due, 100*float64(answered)/float64(due))
	t.Logf("before: %v", before)
	t.Logf("after:  %v", after)
}

// The checks above are worth something only if they fail on a gateway that passes a cut stream off as whole.
func TestTheSuiteFailsWithoutTruncationDetection(t *testing.T) {
	g := startGateway(t, blindAdapter(t))
	calls := g.plan(3*concurrency, faultRate, mock.Cut)
	g.make(calls)
	wrong := violations(calls, nil)
	if len(wrong) == 0 || !strings.Contains(wrong[0], "a wrong answer") {
		t.Fatalf("want wrong answers, got %q", wrong)
	}
	t.Logf("%d violations in %d calls, such as %.200s", len(wrong), len(calls), wrong[0])
}

// blindAdapter builds an llm-deepseek that takes any end of a stream for a normal stop.
func blindAdapter(t *testing.T) (program string) {
	decoder, err := filepath.Abs("../../sdk/wire/chat/decode.go")
	must(t, err)
	source, err := os.ReadFile(decoder)
	must(t, err)
	dir := t.TempDir()
	blind := strings.Replace(string(source), "return provider.ErrIncomplete", "finish.Reason = llm.FinishStop", 1)
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{decoder: write(t, dir, "decode.go", blind)}})
	must(t, err)
	program = filepath.Join(dir, "llm-deepseek")
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", write(t, dir, "overlay.json", string(overlay)), "-o", program, "../../plugins/llm-deepseek")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

func each[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func tally[T any](items []T, kindOf func(T) string) string {
	kinds, text := each(items, kindOf), fmt.Sprint(len(items))
	slices.Sort(kinds)
	for len(kinds) > 0 {
		n, _ := slices.BinarySearch(kinds, kinds[0]+"\x00")
		text, kinds = fmt.Sprint(text, ", ", kinds[0], " ", n), kinds[n:]
	}
	return text
}

func write(t *testing.T, dir, name, content string) (path string) {
	path = filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
