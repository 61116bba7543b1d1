package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestArchivesTakeNoModeOwnerOrTimeFromTheDisk(t *testing.T) {
	loose := func(text string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(text), Mode: 0o666, ModTime: time.Now()}
	}
	entries, err := contents("top",
		fstest.MapFS{"llmhost": loose("host"), "plugins/retry": loose("retry")},
		fstest.MapFS{"README.md": loose("read"), "go.mod": loose(""), "docs/a.md": loose("a"), "docs/.a.md.swp": loose(""), "docs/.cache/b": loose("")})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"drwxr-xr-x 2001 top/ ",
		"-rwxr-xr-x 2001 top/llmhost host",
		"drwxr-xr-x 2001 top/plugins/ ",
		"-rwxr-xr-x 2001 top/plugins/retry retry",
		"-rw-r--r-- 2001 top/README.md read",
		"drwxr-xr-x 2001 top/docs/ ",
		"-rw-r--r-- 2001 top/docs/a.md a",
	}
	for name, c := range map[string]struct {
		write format
		list  func(*testing.T, []byte) []string
	}{"tar": {writeTar, listTar}, "zip": {writeZip, listZip}} {
		t.Run(name, func(t *testing.T) {
			var archive bytes.Buffer
			if err := c.write(&archive, entries, time.Date(2001, 6, 1, 0, 0, 0, 0, time.UTC)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, c.list(t, archive.Bytes())); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBadInputIsRefusedBeforeAnyBuild(t *testing.T) {
	for _, c := range []struct{ version, platforms, want string }{
		{"release/1", "linux/amd64", `"release/1" cannot be part of a file's name`},
		{"", "linux/amd64", "set VERSION"},
		{"v1", "linux/amd64 windows", `"windows" is not a platform`},
		{"v1", " ", "PLATFORMS is empty"},
	} {
		err := release{version: c.version, out: t.TempDir()}.make(c.platforms)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func listTar(t *testing.T, data []byte) (lines []string) {
	plain, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	archive := tar.NewReader(plain)
	for {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return lines
		} else if err != nil {
			t.Fatal(err)
		}
		if h.Uid != 0 || h.Gid != 0 || h.Uname+h.Gname != "" {
			t.Errorf("%s has an owner: %+v", h.Name, h)
		}
		lines = append(lines, describe(t, h.Name, h.FileInfo(), archive))
	}
}

func listZip(t *testing.T, data []byte) (lines []string) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.File {
		content, err := f.Open()
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, describe(t, f.Name, f.FileInfo(), content))
	}
	return lines
}

func describe(t *testing.T, name string, info fs.FileInfo, content io.Reader) string {
	text, err := io.ReadAll(content)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%v %d %s %s", info.Mode(), info.ModTime().Year(), name, text)
}
