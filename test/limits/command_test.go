//go:build chaos && linux

package limits_test

import (
	"cmp"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
)

// expectExit runs a command to its end. Its memory is not logged: a child's count begins at this process's peak.
func expectExit(t *testing.T, cmd *exec.Cmd, succeeds bool, text string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if (err == nil) != succeeds || !strings.Contains(string(output), text) {
		t.Errorf("got %v and %.400s, want %q", err, output, text)
	}
}

func TestTheConfigurationIsBounded(t *testing.T) {
	t.Parallel()
	// The plugin is absent, so any setting will do for it.
	setting := func(value string) string { return "providers: {r: {plugin: absent, x: " + value + "}}\n" }
	deep := func(levels int) string { return setting(strings.Repeat("[", levels-2) + strings.Repeat("]", levels-2)) }
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]" }
	bomb := "[&a0 [0]"
	for i := range 20 {
		bomb += fmt.Sprintf(", &a%d %s", i+1, list(fmt.Sprint("*a", i), 9))
	}
	copies := func(n int) string {
		return setting("[&a " + strings.Repeat("x", 64*kib) + ", " + list("*a", n-1) + "]")
	}
	for name, test := range map[string]struct{ config, refusal string }{
		"1 MiB":          {"#" + strings.Repeat("x", mib-1), ""},
		"64 MiB":         {"#" + strings.Repeat("x", 64*mib), "larger than 1 MiB"},
		"32 levels":      {deep(32), ""},
		"33 levels":      {deep(33), "32 levels"},
		"500,000 levels": {deep(500_000), "depth"},
		"99,990 values":  {setting(list("0", 99_990)), ""},
		"500,000 values": {setting(list("0", 500_000)), "100000 values"},
		"alias bomb":     {setting(bomb + "]"), "100000 values"},
		"63 copies":      {copies(63), ""},
		"50,000 copies":  {copies(50_000), "4 MiB of text"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := capped(t, 384*mib, test.config, "run", "-m", "misfit/ok", "hi")
			expectExit(t, cmd, test.refusal == "", cmp.Or(test.refusal, "whole"))
		})
	}
}

func TestInputIsBounded(t *testing.T) {
	t.Parallel()
	run := func(stdin io.Reader, args ...string) *exec.Cmd {
		cmd := capped(t, 512*mib, "", append([]string{"run", "-m", "misfit/ok"}, args...)...)
		cmd.Stdin = stdin
		return cmd
	}
	expectExit(t, run(io.LimitReader(endless('a'), 64*mib)), true, "whole")
	expectExit(t, run(endless('a')), false, "64 MiB")
	expectExit(t, run(endless(' '), "--request", "-"), false, "64 MiB")
}
