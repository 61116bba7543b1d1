package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

// entry is a file or folder in an archive. It takes neither owner nor mode from the
// disk, because the host refuses plugins that other users own or can write to.
type entry struct {
	name string
	mode fs.FileMode
	data []byte
}

// contents puts all the programs, and the checkout's manual, into the folder top.
func contents(top string, programs, checkout fs.FS) ([]entry, error) {
	var entries []entry
	add := func(files fs.FS, root string, mode fs.FileMode) error {
		return fs.WalkDir(files, root, func(name string, d fs.DirEntry, err error) error {
			hidden := name != root && strings.HasPrefix(path.Base(name), ".")
			switch {
			case err != nil:
				return err
			case hidden && d.IsDir():
				return fs.SkipDir
			case hidden:
				return nil
			case d.IsDir():
				entries = append(entries, entry{name: path.Join(top, name) + "/", mode: fs.ModeDir | 0o755})
				return nil
			}
			data, err := fs.ReadFile(files, name)
			entries = append(entries, entry{path.Join(top, name), mode, data})
			return err
		})
	}
	err := errors.Join(add(programs, ".", 0o755), add(checkout, "README.md", 0o644), add(checkout, "docs", 0o644))
	return entries, err
}

type format func(w io.Writer, entries []entry, modified time.Time) error

// save writes a whole archive or none, and returns its SHA-256.
func save(name string, write format, entries []entry, modified time.Time) ([]byte, error) {
	file, err := os.Create(name + ".part")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	if err := errors.Join(write(io.MultiWriter(file, hash), entries, modified), file.Close()); err != nil {
		return nil, err
	}
	return hash.Sum(nil), os.Rename(file.Name(), name)
}

func writeTar(w io.Writer, entries []entry, modified time.Time) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, e := range entries {
		// A name that ends in a slash makes a folder.
		header := &tar.Header{Name: e.name, Mode: int64(e.mode.Perm()), Size: int64(len(e.data)), ModTime: modified}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(e.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, entries []entry, modified time.Time) error {
	archive := zip.NewWriter(w)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(e.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(e.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
