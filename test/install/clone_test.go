//go:build install && unix

package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	oldVersion = "v1.0.0-cloned"
	newVersion = "v2.0.0-cloned"
)

// clone has what is committed in the checkout.
type clone string

func (c clone) make(t *testing.T, args ...string) {
	t.Helper()
	tool(t, string(c), "make", args...)
}

// The subtests share one clone, because linking the programs is what takes time.
func TestMakeInstallFromAClone(t *testing.T) {
	t.Parallel()
	origin, err := filepath.Abs(checkout)
	must(t, err)
	dir := folder(t)
	tool(t, dir, "git", "clone", "--quiet", "file://"+origin, ".")
	tool(t, dir, "git", "tag", "--force", "--no-sign", oldVersion)
	c := clone(dir)

	t.Run("runs outside the checkout, with the tag's version", c.testRuns)
	t.Run("understands every way to name a prefix", c.testPrefixes)
	t.Run("uninstall leaves what is not its own", c.testUninstall)
	t.Run("upgrades a running gateway", c.testUpgrade)
}

func (c clone) testRuns(t *testing.T) {
	prefix := filepath.Join(folder(t), "it's here")
	c.make(t, "install", "PREFIX="+prefix)
	expectModes(t, prefix, map[string]os.FileMode{"bin/llmhost": 0o755, "libexec/llmhost": 0o755, "libexec/llmhost/llm-retry": 0o755})
	version := strings.TrimSpace(tool(t, string(c), "git", "describe", "--tags"))
	newUser(t, filepath.Join(prefix, "bin")).expectWorking(t, version, filepath.Join(prefix, "libexec", "llmhost"))
}

func (c clone) testPrefixes(t *testing.T) {
	home, stage, prefix := folder(t), folder(t), folder(t)
	for want, args := range map[string][]string{
		filepath.Join(home, "x"):         {"PREFIX=~/x"},
		filepath.Join(string(c), "-out"): {"PREFIX=-out"},
		filepath.Join(stage, prefix):     {"PREFIX=" + prefix, "DESTDIR=" + stage},
	} {
		// Building is skipped, since with another home Go would have no caches.
		cmd := exec.CommandContext(t.Context(), "make", append([]string{"--old-file=build", "install", "HOME=" + home}, args...)...)
		cmd.Dir = string(c)
		stdout(t, cmd)
		expectModes(t, want, map[string]os.FileMode{"bin/llmhost": 0o755, "libexec/llmhost/codebuddy": 0o755})
	}
}

func (c clone) testUninstall(t *testing.T) {
	prefix := folder(t)
	c.make(t, "install", "PREFIX="+prefix)
	mine := filepath.Join(prefix, "libexec", "llmhost", "mine")
	must(t, os.WriteFile(mine, nil, 0o600))
	c.make(t, "uninstall", "PREFIX="+prefix)
	if got := tool(t, prefix, "find", ".", "-type", "f"); got != "./libexec/llmhost/mine\n" {
		t.Errorf("the files left are %q", got)
	}
	must(t, os.Remove(mine))
	c.make(t, "uninstall", "PREFIX="+prefix)
	if got := tool(t, prefix, "find", ".", "-name", "llmhost"); got != "" {
		t.Errorf("%q is left", got)
	}
}
