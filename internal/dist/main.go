// Dist builds the release archives and their SHA256SUMS. `make dist` runs it from the
// module's root; its arguments after the flags go to `go build`.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

type platform struct{ os, arch string }

type release struct {
	version    string
	modified   time.Time
	out        string
	buildFlags []string
}

func main() {
	out := flag.String("out", "dist", "the `folder` for the archives")
	version := flag.String("version", "", "the version in the archives' names")
	seconds := flag.Int64("time", 0, "the time of every entry, in `seconds` since 1970")
	platforms := flag.String("platforms", "", "a `list` such as \"linux/amd64 darwin/arm64\"")
	flag.Parse()
	r := release{version: *version, modified: time.Unix(*seconds, 0).UTC(), out: *out, buildFlags: flag.Args()}
	if err := r.make(*platforms); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func (r release) make(list string) error {
	if !regexp.MustCompile(`^[\w.+~-]+$`).MatchString(r.version) {
		return fmt.Errorf("the version %q cannot be part of a file's name; set VERSION to one such as v1.2.0", r.version)
	}
	platforms, err := parsePlatforms(list)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil { //nolint:gosec // Releases are for everyone.
		return err
	}
	// A failure below must not leave new archives beside old sums.
	sumsFile := filepath.Join(r.out, "SHA256SUMS")
	if err := os.Remove(sumsFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var sums []byte
	for _, p := range platforms {
		name, sum, err := r.archive(p)
		if err != nil {
			return fmt.Errorf("%s/%s: %w", p.os, p.arch, err)
		}
		fmt.Println(filepath.Join(r.out, name))
		sums = fmt.Appendf(sums, "%x  %s\n", sum, name)
	}
	return os.WriteFile(sumsFile, sums, 0o644) //nolint:gosec // Releases are for everyone.
}

func parsePlatforms(list string) ([]platform, error) {
	var platforms []platform
	for name := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		system, arch, _ := strings.Cut(name, "/")
		if system == "" || arch == "" {
			return nil, fmt.Errorf("%q is not a platform; write it as in linux/amd64", name)
		}
		platforms = append(platforms, platform{system, arch})
	}
	if len(platforms) == 0 {
		return nil, errors.New("PLATFORMS is empty; name one, such as linux/amd64")
	}
	return platforms, nil
}

// archive builds and packs one platform, and returns the archive's name and hash.
func (r release) archive(p platform) (name string, sum []byte, err error) {
	programs, err := os.MkdirTemp("", "llmhost-dist")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(programs)
	if err := r.build(p, programs, "./host/cmd/llmhost"); err != nil {
		return "", nil, err
	}
	if err := r.build(p, filepath.Join(programs, "plugins"), "./plugins/..."); err != nil {
		return "", nil, err
	}
	top := strings.Join([]string{"llmhost", r.version, p.os, p.arch}, "-")
	entries, err := contents(top, os.DirFS(programs), os.DirFS("."))
	if err != nil {
		return "", nil, err
	}
	name, write := top+".tar.gz", writeTar
	if p.os == "windows" {
		name, write = top+".zip", writeZip
	}
	sum, err = save(filepath.Join(r.out, name), write, entries, r.modified)
	return name, sum, err
}

func (r release) build(p platform, dir, packages string) error {
	args := append([]string{"build", "-o", dir + string(filepath.Separator)}, r.buildFlags...)
	cmd := exec.Command("go", append(args, packages)...)
	cmd.Env = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("go build %s: %w", packages, err)
	}
	return nil
}
