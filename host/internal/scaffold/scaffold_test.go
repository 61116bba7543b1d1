package scaffold_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/host/internal/scaffold"
)

func TestRefusesWhatIsNotAPlainName(t *testing.T) {
	for _, name := range []string{"", ".", "..", "a/b", `a\b`, "a.py", "a b", "-a", "1a", `a"`, "a\n", strings.Repeat("a", 65)} {
		if _, err := scaffold.New(name, "go"); err == nil || !strings.Contains(err.Error(), "plain name") {
			t.Errorf("New(%q): %v", name, err)
		}
	}
}

func TestAnUnknownLanguageNamesTheKnownOnes(t *testing.T) {
	if _, err := scaffold.New("acme", "cobol"); err == nil || !strings.Contains(err.Error(), "go, python, node") {
		t.Errorf("got %v", err)
	}
}

func TestWritesARenamedProjectButNeverOverAnother(t *testing.T) {
	for _, language := range scaffold.Languages() {
		t.Run(language, func(t *testing.T) {
			project, err := scaffold.New("my-llm", language)
			if err != nil {
				t.Fatal(err)
			}
			dir := t.TempDir()
			if err := project.Write(dir); err != nil {
				t.Fatal(err)
			}
			for name, want := range map[string]string{
				"README.md": "MY_LLM_API_KEY", "proto/plugin.proto": "service PluginService", "proto/health.proto": "service Health",
			} {
				if text, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(text), want) {
					t.Errorf("%s lacks %q (%v)", name, want, err)
				}
			}
			files := os.DirFS(dir)
			names, _ := fs.Glob(files, "*")
			for _, name := range names {
				if text, _ := fs.ReadFile(files, name); strings.Contains(name+string(text), language+"-chat") {
					t.Errorf("%s has the example's name", name)
				}
			}
			if err := project.Write(dir); err == nil || !strings.Contains(err.Error(), "not empty") {
				t.Errorf("a second Write: %v", err)
			}
		})
	}
}
