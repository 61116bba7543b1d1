package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func homeAt(dir string) env {
	return env{"HOME": dir, "USERPROFILE": dir, "APPDATA": dir, "LOCALAPPDATA": dir}
}

func TestTheFileIsTheFirstThatIsNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, ".", "defaultModel: working")
	write(t, "llmhost", "defaultModel: working")
	expect := func(path string, e env, want string) {
		t.Helper()
		if c, err := Load(path, e.get); err != nil || c.DefaultModel != want || c.Gateway.Listen != DefaultListen {
			t.Errorf("got %+v, %v; want %q", c, err, want)
		}
	}
	expect("", env{"XDG_CONFIG_HOME": ".", "APPDATA": "."}, "")
	e := homeAt(t.TempDir())
	expect("", e, "")
	write(t, configHome(e.get), "defaultModel: usual")
	expect("", e, "usual")
	e["LLMHOST_CONFIG"] = write(t, t.TempDir(), "defaultModel: variable")
	expect("", e, "variable")
	expect(write(t, t.TempDir(), "defaultModel: flag"), e, "flag")

	for _, unreadable := range []string{"absent.yaml", t.TempDir()} {
		if _, err := Load("", env{"LLMHOST_CONFIG": unreadable}.get); err == nil {
			t.Errorf("%s was accepted", unreadable)
		}
	}
}

func TestPluginDirsAreTheFirstThatAreNamed(t *testing.T) {
	home, beside := t.TempDir(), t.TempDir()
	e := homeAt(home)
	expect := func(text string, flag []string, wantExplicit bool, want ...string) {
		t.Helper()
		c, err := Load(write(t, beside, text), e.get)
		if err != nil {
			t.Fatal(err)
		}
		if dirs, explicit := c.PluginDirs(flag, e.get); explicit != wantExplicit || !cmp.Equal(want, dirs) {
			t.Errorf("got %v, %v; want %v, %v", dirs, explicit, want, wantExplicit)
		}
	}
	bin, err := programDir()
	if err != nil {
		t.Fatal(err)
	}
	expect("", nil, false, filepath.Join(dataHome(e.get), "plugins"), filepath.Join(bin, "plugins"), filepath.Join(bin, "../libexec/llmhost"))
	expect("pluginsDir: p", nil, true, filepath.Join(beside, "p"))
	expect("pluginsDir: ~/p", nil, true, filepath.Join(home, "p"))
	separator := string(os.PathListSeparator)
	e["LLMHOST_PLUGINS_DIR"] = separator + home + separator + beside + separator + home
	expect("pluginsDir: p", nil, true, home, beside)
	t.Chdir(home)
	expect("pluginsDir: p", []string{"f"}, true, filepath.Join(home, "f"))
}

func TestStateDirFollowsTheSystem(t *testing.T) {
	home := t.TempDir()
	e := env{"HOME": home, "XDG": filepath.Join(home, "xdg"), "WIN": filepath.Join(home, "win")}
	for goos, want := range map[string]string{"linux": "xdg", "darwin": "Library/Application Support", "windows": "win"} {
		if got := (userDir{"XDG", ".state", "WIN"}).find(goos, e.get); got != filepath.Join(home, want, "llmhost") {
			t.Errorf("%s: got %s", goos, got)
		}
	}
	if got, err := StateDir(env{"LLMHOST_STATE_DIR": home, "HOME": "/elsewhere"}.get); err != nil || got != home {
		t.Errorf("named: got %q, %v", got, err)
	}
	if got, err := StateDir(env{}.get); err == nil {
		t.Errorf("without a home: got %q", got)
	}
}
