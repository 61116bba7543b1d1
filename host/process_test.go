//go:build unix

package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// alive counts a zombie as dead, since a container may have nobody to reap it.
func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func TestAKilledAdapterRestartsOnceForAllWhoWait(t *testing.T) {
	const calls = 20
	var replies []mock.Reply
	for range calls {
		replies = append(replies, whole.Spoil(mock.Stall))
	}
	f, provider := withProvider(t, quick, append(replies, whole)...)
	f.open()
	var running sync.WaitGroup
	for range calls {
		running.Go(func() {
			if result, err := f.call("p/m"); err != nil || result.Message.Text() != whole.Text {
				t.Errorf("got %q, %v", result.Message.Text(), err)
			}
		})
	}
	must(t, provider.Wait(t.Context(), calls))
	must(t, syscall.Kill(f.plugin("llm-deepseek").PID, syscall.SIGKILL))
	running.Wait()
	equal(t, "restarts", f.plugin("llm-deepseek").Restarts, 1)
}

func TestOnlyWhatIsNeededStarts(t *testing.T) {
	f := setUp(t, "", "misfit", "llm-retry", "llm-deepseek").open()
	f.answer("misfit/ok")
	must(t, f.Close())

	f.open().answer("misfit/ok")
	for _, plugin := range f.Plugins(t.Context()) {
		equal(t, plugin.Name+" runs", plugin.State == host.PluginRunning, plugin.Name == "misfit")
	}
}

func TestAPluginGetsNoStrayVariablesAndMayBeNoisy(t *testing.T) {
	t.Setenv("SOME_API_KEY", secret)
	t.Setenv("HTTPS_PROXY", "http://127.0.0.1:1")
	f := setUp(t, "", "misfit").open()
	environment := f.answer("misfit/environment")
	equal(t, "a key is in it", strings.Contains(environment, secret), false)
	wantText(t, environment, "PATH=", "HTTPS_PROXY=")
	equal(t, "after a megabyte on stdout", f.answer("misfit/noisy"), "whole")
}

func TestCloseLeavesNoProcessOrSocketEvenOfAFrozenWrapper(t *testing.T) {
	f := setUp(t, "")
	pidFile := filepath.Join(t.TempDir(), "pid")
	script := fmt.Sprintf("#!/bin/sh\nsleep 600 &\necho $! >%s\nexec %s\n", pidFile, programs.Path("misfit"))
	must(t, os.WriteFile(filepath.Join(f.dir, "wrapper.sh"), []byte(script), 0o700))
	deep := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	must(t, os.Mkdir(deep, 0o700))
	t.Setenv("TMPDIR", deep) // Too long for a socket's path.

	_, socketDir, _ := strings.Cut(f.open().answer("misfit/environment"), "PLUGIN_UNIX_SOCKET_DIR=")
	socketDir, _, _ = strings.Cut(socketDir, "\n")
	info, err := os.Stat(socketDir)
	must(t, err)
	equal(t, "the socket folder's mode", info.Mode().Perm(), 0o700)

	pid := f.plugin("wrapper").PID
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	must(t, f.Close())
	equal(t, "the plugin lives", alive(pid), false)
	_, err = os.Stat(socketDir)
	equal(t, "the socket folder is gone", os.IsNotExist(err), true)

	written, err := os.ReadFile(pidFile)
	must(t, err)
	grandchild, err := strconv.Atoi(strings.TrimSpace(string(written)))
	must(t, err)
	eventually(t, "the wrapper's child ends", func() bool { return !alive(grandchild) })
}

func TestAFailedFirstStartIsNotTheLast(t *testing.T) {
	f := setUp(t, "")
	script := fmt.Sprintf("#!/bin/sh\nmkdir %s/once && exit 1\nexec %s\n", t.TempDir(), programs.Path("misfit"))
	must(t, os.WriteFile(filepath.Join(f.dir, "flaky"), []byte(script), 0o700))
	equal(t, "the default model's answer", f.open().answer("misfit"), "whole")
}
