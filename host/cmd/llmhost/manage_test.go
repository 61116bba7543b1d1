//go:build unix

package main_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// pluginScript writes a shell script below the user's home.
func (u *user) pluginScript(name, body string) string {
	must(u.tb, os.MkdirAll(filepath.Dir(filepath.Join(u.home, name)), 0o700))
	path := u.write(name, "#!/bin/sh\n"+body+"\n")
	must(u.tb, os.Chmod(path, 0o777))
	return path
}

// ownPluginsFolder names a plugins folder that does not exist yet.
func (u *user) ownPluginsFolder() string {
	dir := filepath.Join(u.home, "data", "plugins")
	u.env = append(u.env, "LLMHOST_PLUGINS_DIR="+dir)
	return dir
}

// filesBelow lists what is in dir, with the modes of the files.
func filesBelow(tb testing.TB, dir string) string {
	var entries []string
	must(tb, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() && path != dir {
			entries = append(entries, path[len(dir)+1:]+"/")
		} else if err == nil && path != dir {
			entries = append(entries, path[len(dir)+1:]+" "+info.Mode().String())
		}
		return err
	}))
	return strings.Join(entries, ", ")
}

func TestCheckPrintsALineForEachRule(t *testing.T) {
	u := newUser(t)
	u.run("plugins", "check", programs.Path("llm-deepseek"), "--route", "mine", "--model", "m", "--settings", `{"thinking":"disabled"}`).
		expect(t, 0, "pass handshake", "pass fault-429", "skip recover not a recovery plugin", "0 failed, 1 skipped")
}

func TestCheckGivesTheMendAndDisarmsThePluginsText(t *testing.T) {
	u := newUser(t)
	got := u.run("plugins", "check", u.pluginScript("bad", "echo '"+hostile+"' >&2; exit 3"))
	got.expect(t, 1, "FAIL handshake", "exit status 3", "title", "mend: Listen on a socket", "1 failed")
	equal(t, false, strings.ContainsAny(got.stdout, "\x1b\a\u009b\u202e"))
}

func TestCheckRefusesWrongUsage(t *testing.T) {
	u, plugin := newUser(t), programs.Path("llm-deepseek")
	u.run("plugins", "check", plugin, "--settings", "[]").expect(t, 2, "not a JSON object")
	u.run("plugins", "check", plugin, "--settings", `{"baseURL":"`+u.provider.URL+`"}`).expect(t, 2, "its own mock")
	u.run("plugins", "check", filepath.Join(u.home, "absent")).expect(t, 2, "no such file")
	u.run("plugins", "check", u.write("notes", "text")).expect(t, 1, "chmod +x")
	equal(t, 0, len(u.provider.Requests()))
}

func TestInstallReplacesEarlierVersionsOfAnyShape(t *testing.T) {
	u := newUser(t)
	dir, run := u.ownPluginsFolder(), "exec "+programs.Path("llm-retry")
	u.run("plugins", "install", u.write("mine.sh", "#!/bin/sh\n"+run)).expect(t, 0, "Installed mine as "+dir)
	equal(t, "mine.sh -rwxr-xr-x", filesBelow(t, dir))

	folder := filepath.Dir(u.pluginScript("mine/mine.sh", ". ./first"))
	u.write("mine/first", run)
	u.run("plugins", "check", folder).expect(t, 0, "pass recover")
	u.run("plugins", "install", folder+"/").expect(t, 0)
	equal(t, "mine/, mine/first -rw-r--r--, mine/mine.sh -rwxr-xr-x", filesBelow(t, dir))

	u.pluginScript("mine/mine.sh", run)
	must(t, os.Remove(filepath.Join(folder, "first")))
	u.run("plugins", "install", folder).expect(t, 0)
	u.run("plugins", "install", filepath.Join(dir, "mine")).expect(t, 0)
	equal(t, "mine/, mine/mine.sh -rwxr-xr-x", filesBelow(t, dir))

	u.run("plugins", "install", u.pluginScript("v4/mine", run)).expect(t, 0)
	equal(t, "mine -rwxr-xr-x", filesBelow(t, dir))
}

func TestARefusedInstallChangesNothing(t *testing.T) {
	u := newUser(t)
	dir, broken := u.ownPluginsFolder(), u.pluginScript("llm-retry", "exit 3")
	u.run("plugins", "install", broken).expect(t, 1, "FAIL handshake", "was not installed")
	_, err := os.Stat(filepath.Dir(dir))
	equal(t, true, os.IsNotExist(err))

	u.run("plugins", "install", programs.Path("llm-retry")).expect(t, 0)
	u.run("plugins", "install", broken).expect(t, 1)
	u.run("plugins", "install", filepath.Dir(u.pluginScript("data/data", "exit"))).expect(t, 2, "the plugins folder is inside it")
	equal(t, "llm-retry -rwxr-xr-x", filesBelow(t, dir))
	u.run("plugins", "check", filepath.Join(dir, "llm-retry")).expect(t, 0)
}

func TestRemoveDeletesOnlyAPluginInThePluginsFolder(t *testing.T) {
	u := newUser(t)
	dir, outside := u.ownPluginsFolder(), u.pluginScript("data/outside", "exit")
	u.pluginScript("data/plugins/file.py", "exit")
	u.pluginScript("data/plugins/folder/folder.js", "exit")
	u.write("data/plugins/notes", "text")
	must(t, os.Symlink(outside, filepath.Join(dir, "link")))
	for _, name := range []string{"../outside", outside, ".", "..", "", "notes"} {
		u.run("plugins", "remove", name).expect(t, 2, "there is no plugin named")
	}
	for _, name := range []string{"file", "folder", "link"} {
		u.run("plugins", "remove", name).expect(t, 0, "Removed "+filepath.Join(dir, name))
	}
	equal(t, "outside -rwxrwxrwx, plugins/, plugins/notes -rw-------", filesBelow(t, filepath.Dir(dir)))
}
