//go:build unix

package host_test

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/llm"
)

func (f *fixture) watch() *fixture {
	f.t.Helper()
	f.options.Lazy = false
	return f.open()
}

func (f *fixture) serves(model, want string) {
	f.t.Helper()
	eventually(f.t, model+" answers "+want, func() bool {
		result, _ := f.call(model)
		return result.Message.Text() == want
	})
}

func (f *fixture) reports(words string) {
	f.t.Helper()
	eventually(f.t, "the host reports "+words, func() bool {
		return strings.Contains(fmt.Sprint(f.Problems(f.t.Context())), words) && strings.Contains(f.logged.String(), words)
	})
}

func (f *fixture) copies() int {
	copies, _ := filepath.Glob(filepath.Join(f.options.StateDir, "cache", "plugins", "*", "misfit"))
	return len(copies)
}

func TestANewFileServesHoweverItCame(t *testing.T) {
	f := setUp(t, "").watch()
	path, elsewhere := filepath.Join(f.dir, "misfit"), filepath.Join(t.TempDir(), "build")
	write := func(path, version string, mode os.FileMode) {
		must(t, os.WriteFile(path, misfitBinary(t, "version="+version), mode))
	}
	must(t, os.WriteFile(filepath.Join(f.dir, "notes.txt"), []byte("no program"), 0o600))
	f.misfit("hangs", "mode=silent")

	write(path, "dropped", 0o700)
	f.serves("misfit/version", "dropped")
	write(path, "overwritten", 0o700)
	f.serves("misfit/version", "overwritten")

	write(elsewhere, "renamed", 0o600)
	must(t, os.Rename(elsewhere, path))
	f.reports("not an executable file")
	equal(t, "before the run bit", f.answer("misfit/version"), "overwritten")
	must(t, os.Chmod(path, 0o700))
	f.serves("misfit/version", "renamed")

	write(elsewhere, "linked", 0o700)
	must(t, errors.Join(os.Remove(path), os.Symlink(elsewhere, path)))
	f.serves("misfit/version", "linked")
	write(elsewhere, "behind-the-link", 0o700)
	f.serves("misfit/version", "behind-the-link")
	eventually(t, "unused copies are removed", func() bool { return f.copies() == 1 })

	pid := f.plugin("misfit").PID
	must(t, os.Remove(path))
	eventually(t, "the removed plugin ends", func() bool { return !alive(pid) })
}

func TestAPluginFindsTheFilesBesideIt(t *testing.T) {
	f := setUp(t, "")
	folder := filepath.Join(f.dir, "bundle")
	must(t, errors.Join(os.Mkdir(folder, 0o700),
		os.WriteFile(filepath.Join(folder, "engine"), misfitBinary(t, "version=bundled"), 0o700),
		os.WriteFile(filepath.Join(folder, "bundle.sh"), []byte("#!/bin/sh\nexec \"$(dirname \"$0\")/engine\"\n"), 0o700)))
	equal(t, "a script in place", f.watch().answer("misfit/version"), "bundled")

	must(t, os.WriteFile(filepath.Join(folder, "bundle.sh"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	f.reports("does not replace")
	must(t, syscall.Kill(f.plugin("bundle").PID, syscall.SIGKILL))
	f.serves("misfit/version", "bundled") // From the copy, now.
}

func TestABadChangeChangesNothing(t *testing.T) {
	const good = "providers: {misfit: {greeting: '!'}}"
	f := setUp(t, good).misfit("misfit", "version=1").watch()
	pid := f.plugin("misfit").PID
	for words, change := range map[string]func(){
		"does not replace":  func() { f.place("misfit", misfitBinary(t, "")[:100_000], 0o700) },
		"libfoo.so":         func() { f.misfit("misfit", "mode=exit") },
		"lacks a role":      func() { f.misfit("misfit", "mode=recovery") },
		"takes no settings": func() { f.misfit("misfit", "mode=raw") },
		"not valid YAML":    func() { f.configure("providers: {") },
		"greting":           func() { f.configure("providers: {misfit: {greting: '?'}}") },
		"other users":       func() { f.place("misfit", misfitBinary(t, "version=2"), 0o777) },
	} {
		change()
		wantText(t, fmt.Sprint(f.Reload(t.Context())), words)
		equal(t, "after "+words, f.answer("misfit/version"), "1!")

		f.misfit("misfit", "version=1").configure(good)
		must(t, f.Reload(t.Context()))
	}
	equal(t, "the process", f.plugin("misfit").PID, pid)
}

func TestARenameLeavesNoGap(t *testing.T) {
	f := setUp(t, "").misfit("adapter-1.2", "").watch()
	must(t, os.Rename(filepath.Join(f.dir, "adapter-1.2"), filepath.Join(f.dir, "adapter-1.3")))
	eventually(t, "the new name serves", func() bool {
		result, err := f.call("misfit/ok")
		must(t, err)
		return result.Attempts[0].Plugin == "adapter-1.3"
	})
}

func TestARouteStaysWithItsIncumbent(t *testing.T) {
	f := setUp(t, "").misfit("old", "version=old").watch()
	f.misfit("a-rival", "version=rival").reports("stays with old")
	equal(t, "the answer", f.answer("misfit/version"), "old")
	f.configure("providers: {misfit: {plugin: a-rival}}")
	f.serves("misfit/version", "rival")
}

func TestAPreparedCallKeepsItsGenerationAndPolicy(t *testing.T) {
	f := setUp(t, "").misfit("misfit", "version=1&retries=1").watch()
	request := ask("misfit/version", "")
	prepared, err := f.Prepare(t.Context(), request)
	must(t, err)
	old := f.plugin("misfit").PID

	f.misfit("misfit", "version=2&retries=2").configure("providers: {misfit: {greeting: '!'}}")
	f.serves("misfit/version", "2!")
	policy, _ := prepared.Policy()
	equal(t, "maxRetries", policy.MaxRetries, 1)
	equal(t, "the old generation", f.Plugins(t.Context())[1].State, host.PluginDraining)

	chunks, err := prepared.Stream(request)
	must(t, err)
	text := ""
	for chunk, err := range chunks {
		must(t, err)
		text += chunk.Text
	}
	equal(t, "the answer", text, "1")
	eventually(t, "the old generation ends", func() bool { return !alive(old) })
}

func TestADrainHasADeadline(t *testing.T) {
	f := setUp(t, "").misfit("misfit", "version=1")
	f.options.DrainTimeout = 50 * time.Millisecond
	_, err := f.watch().Call(t.Context(), ask("misfit/hang", ""), host.CallOptions{OnEvent: func(e host.Event) error {
		if e.Chunk.IsOutput() {
			f.misfit("misfit", "version=2")
		}
		return nil
	}})
	_ = wantFailure(t, err, llm.CodeTransport, "was replaced")
}

func TestAPinAndItsFileChangeInEitherOrder(t *testing.T) {
	pin := func(version string) string {
		return fmt.Sprintf("plugins: {misfit: {sha256: '%x'}}\nproviders: {p: {plugin: misfit}}", sha256.Sum256(misfitBinary(t, "version="+version)))
	}
	f := setUp(t, pin("1")).misfit("misfit", "version=0").watch()
	_, err := f.call("p/version")
	_ = wantFailure(t, err, llm.CodeNoAdapter, "plugins.misfit.sha256")
	f.misfit("misfit", "version=1").serves("p/version", "1")

	f.misfit("misfit", "version=2").reports("does not replace")
	equal(t, "with the old pin", f.answer("p/version"), "1")
	f.configure(pin("2"))
	f.serves("p/version", "2")

	f.configure(pin("3"))
	wantText(t, fmt.Sprint(f.Reload(t.Context())), "sha256")
	f.misfit("misfit", "version=3").serves("p/version", "3")
}

func TestAFolderThatOthersCanWriteIsRefused(t *testing.T) {
	f := setUp(t, "providers: {p: {plugin: misfit}}", "misfit")
	must(t, os.Chmod(f.dir, 0o777))
	_, err := f.watch().call("p/ok")
	_ = wantFailure(t, err, llm.CodeNoAdapter, "other users can write", f.dir)
	must(t, os.Chmod(f.dir, 0o755))
	f.serves("p/ok", "whole")
}

func TestACrashLoopBacksOffAndHealsByItself(t *testing.T) {
	t.Parallel()
	f := setUp(t, "providers: {p: {plugin: flaky}}")
	mended := filepath.Join(t.TempDir(), "mended")
	script := fmt.Sprintf("#!/bin/sh\n[ -e %s ] && exec %s\necho disk is full >&2\nexit 1\n", mended, programs.Path("misfit"))
	must(t, os.WriteFile(filepath.Join(f.dir, "flaky"), []byte(script), 0o700))
	f.watch()
	for range 200 {
		_, err := f.call("p/ok")
		_ = wantFailure(t, err, llm.CodeTransport, "disk is full")
	}
	equal(t, "far fewer starts than calls", f.plugin("flaky").Restarts < 20, true)
	must(t, os.WriteFile(mended, nil, 0o600))
	eventually(t, "it runs again", func() bool { return f.plugin("flaky").State == host.PluginRunning })
}

func TestAVersionThatOnlyCrashesGivesWayToTheLastGoodOne(t *testing.T) {
	f := setUp(t, "").misfit("misfit", "version=good").watch()
	equal(t, "before", f.answer("misfit/version"), "good")
	f.misfit("misfit", "version=bad&always=exit")
	eventually(t, "the bad version serves", func() bool { return f.plugin("misfit").Version == "bad" })
	f.serves("misfit/version", "good")
	f.reports("serves again")
}

func TestARequestThatKillsItsAdapterFailsAlone(t *testing.T) {
	f := setUp(t, "providers: {misfit: {retryPolicy: {backoff: {initialDelayMs: 50}}}}", "misfit", "llm-retry").watch()
	var others sync.WaitGroup
	for range 50 {
		others.Go(func() {
			if _, err := f.Call(t.Context(), ask("misfit/slow", "2s"), host.CallOptions{}); err != nil {
				t.Error(err)
			}
		})
	}
	eventually(t, "all stream", func() bool { return f.plugin("misfit").Calls == 50 })
	_, err := f.call("misfit/exit")
	_ = wantFailure(t, err, llm.CodeTransport, "exit status 3")
	others.Wait()
}

func TestTwentyUpgradesUnderLoadLoseNoCallAndLeaveNothing(t *testing.T) {
	f := setUp(t, "").misfit("misfit", "version=0").watch()
	descriptors := func() int {
		open, _ := os.ReadDir("/dev/fd")
		return len(open)
	}
	f.answer("misfit/ok")
	baseline := descriptors()

	var done atomic.Bool
	var streams sync.WaitGroup
	for range 100 {
		streams.Go(func() {
			for !done.Load() { // There is no retry plugin, so one failed attempt would show.
				result, err := f.Call(t.Context(), ask("misfit/slow", "300ms"), host.CallOptions{})
				if err != nil || result.Message.Text() != strings.Repeat(result.Attempts[0].PluginVersion+".", 10) {
					t.Errorf("got %q, %v", result.Message.Text(), err)
					return
				}
			}
		})
	}
	var pids []int
	for version := 1; version <= 20; version++ {
		pids = append(pids, f.plugin("misfit").PID)
		must(t, f.misfit("misfit", fmt.Sprint("version=", version)).Reload(t.Context()))
		equal(t, "the version", f.answer("misfit/version"), fmt.Sprint(version))
	}
	done.Store(true)
	streams.Wait()
	for _, pid := range pids {
		eventually(t, "an old process ends", func() bool { return !alive(pid) })
	}
	eventually(t, "descriptors and copies are back", func() bool { return descriptors() <= baseline && f.copies() == 1 })
}

func TestTheHostAttachesToAPluginUnderADebugger(t *testing.T) {
	plugin := exec.CommandContext(t.Context(), programs.Path("misfit"), "--debug")
	plugin.Cancel = func() error { return plugin.Process.Signal(os.Interrupt) }
	stdout, err := plugin.StdoutPipe()
	must(t, errors.Join(err, plugin.Start()))
	t.Cleanup(func() { _ = plugin.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)

	f := setUp(t, "")
	f.env["LLMHOST_ATTACH"] = strings.Trim(strings.TrimPrefix(line, "LLMHOST_ATTACH="), "'\n")
	for range 2 {
		equal(t, "the answer", f.watch().answer("misfit/ok"), "whole")
		must(t, f.Close())
	}
}
