//go:build install && unix

package install_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestArchiveRunsWhereverItIsUnpacked(t *testing.T) {
	t.Parallel()
	const version = "v1.2.3-packed"
	top := "llmhost-" + version + "-" + runtime.GOOS + "-" + runtime.GOARCH
	dist, unpacked, bin := folder(t), folder(t), folder(t)
	tool(t, checkout, "make", "dist", "DIST="+dist, "VERSION="+version, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	tool(t, unpacked, "tar", "-xzf", filepath.Join(dist, top+".tar.gz"))
	if got := tool(t, dist, "sha256sum", "-c", "SHA256SUMS"); got != top+".tar.gz: OK\n" {
		t.Errorf("sha256sum printed %q", got)
	}
	if got := tool(t, unpacked, "ls", "-A"); got != top+"\n" {
		t.Errorf("the archive holds %q, want one folder", got)
	}
	root := filepath.Join(unpacked, top)
	expectModes(t, root, map[string]os.FileMode{
		".": 0o755, "llmhost": 0o755, "plugins": 0o755, "plugins/llm-retry": 0o755, "README.md": 0o644, "docs/install.md": 0o644,
	})

	must(t, os.Symlink(filepath.Join(root, "llmhost"), filepath.Join(bin, "llmhost")))
	newUser(t, bin).expectWorking(t, version, filepath.Join(root, "plugins"))
}

func expectModes(t *testing.T, root string, modes map[string]os.FileMode) {
	t.Helper()
	for name, want := range modes {
		info, err := os.Stat(filepath.Join(root, name))
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
}
