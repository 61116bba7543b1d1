//go:build examples

package examples_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestScriptExamplesServe(t *testing.T) {
	for _, name := range []string{"python-chat", "node-chat"} {
		t.Run(name, func(t *testing.T) {
			folder, err := filepath.Abs(filepath.Join("..", "..", "examples", name))
			if err != nil {
				t.Fatal(err)
			}
			link := filepath.Join(t.TempDir(), name)
			if err := os.Symlink(folder, link); err != nil {
				t.Fatal(err)
			}
			tryAdapter(t, link)
		})
	}
}

func TestPythonProjectServes(t *testing.T) { tryAdapter(t, scaffold(t, "python")) }

func TestNodeProjectServes(t *testing.T) {
	project := scaffold(t, "node")
	run(t, project, "npm", "ci", "--omit=dev", "--prefer-offline", "--no-audit", "--ignore-scripts")
	tryAdapter(t, project)
}
