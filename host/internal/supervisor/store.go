package supervisor

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockName      = ".lock"
	lockPoll      = 2 * time.Millisecond
	sweepPatience = 250 * time.Millisecond
)

// store keeps private copies of plugins, named by content, so that the original can be
// overwritten while it runs. Several hosts share it: each holds a shared lock on the
// copies that it uses, and on the whole store while it adds one.
type store struct{ copies, records string }

func newStore(stateDir string) store {
	return store{filepath.Join(stateDir, "cache", "plugins"), filepath.Join(stateDir, "cache", "descriptions")}
}

// record spares a short-lived host from hashing a file, and from starting it just to
// ask what it is. Losing one costs only time, so errors are ignored.
type record struct {
	Entry       string
	Identity    string
	SHA256      string
	Description *Description
	// Failed marks a file that did not start.
	Failed bool
}

func (s store) recordPath(entry string) string {
	return filepath.Join(s.records, fmt.Sprintf("%x.json", sha256.Sum256([]byte(entry))))
}

func (s store) record(f file) record {
	if r := readRecord(s.recordPath(f.entry)); f.attach == "" && r.Identity == f.identity {
		return r
	}
	return record{}
}

// readRecord needs no lock: half a file is no valid JSON.
func readRecord(path string) (r record) {
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &r) != nil {
		return record{}
	}
	return r
}

func (s store) remember(r record) {
	if data, err := json.Marshal(r); err == nil && os.MkdirAll(s.records, 0o700) == nil {
		_ = os.WriteFile(s.recordPath(r.Entry), data, 0o600)
	}
}

// folder is where a content's copy lives. The home is part of its name, since the files beside it differ.
func (s store) folder(f file, hash string) string {
	return filepath.Join(s.copies, fmt.Sprintf("%s-%.4x", hash, sha256.Sum256([]byte(f.home))))
}

// hold returns the locked copy of f, making it if it is not there.
func (s store) hold(ctx context.Context, f file) (*program, error) {
	if err := os.MkdirAll(s.copies, 0o700); err != nil {
		return nil, err
	}
	adding := flock.New(filepath.Join(s.copies, lockName))
	if _, err := adding.TryRLockContext(ctx, lockPoll); err != nil {
		return nil, err
	}
	defer adding.Close()

	hash := s.record(f).SHA256
	if hash == "" || identify(filepath.Join(s.folder(f, hash), filepath.Base(f.path))) == "" {
		var err error
		if hash, err = s.add(f); err != nil {
			return nil, err
		}
	}
	return program{file: f, hash: hash, folder: s.folder(f, hash)}.retain()
}

func (s store) add(f file) (hash string, err error) {
	source, err := os.Open(f.path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	draft, err := os.CreateTemp(s.copies, "draft")
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())

	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(draft, sum), source)
	// Without Sync, a power cut could leave a hollow copy under a name that vouches for it.
	if err := errors.Join(err, draft.Chmod(0o700), draft.Sync(), draft.Close()); err != nil {
		return "", err
	}
	if identify(f.path) != f.identity {
		return "", errors.New("it changed while it was being read")
	}
	hash = hex.EncodeToString(sum.Sum(nil))
	folder := s.folder(f, hash)
	target := filepath.Join(folder, filepath.Base(f.path))
	if identify(target) != "" {
		return hash, nil
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	return hash, os.Rename(draft.Name(), target)
}

// sweep removes the copies that no host holds and whose originals have changed or gone.
func (s store) sweep() {
	ctx, cancel := context.WithTimeout(context.Background(), sweepPatience)
	defer cancel()
	sweeping := flock.New(filepath.Join(s.copies, lockName))
	if _, err := sweeping.TryLockContext(ctx, lockPoll); err != nil {
		return
	}
	defer sweeping.Close()

	current := map[string]bool{sweeping.Path(): true}
	records, _ := os.ReadDir(s.records)
	for _, entry := range records {
		path := filepath.Join(s.records, entry.Name())
		r := readRecord(path)
		if f, ok := inspect(r.Entry); ok && f.identity == r.Identity {
			current[s.folder(f, r.SHA256)] = true
		} else {
			_ = os.Remove(path)
		}
	}
	copies, _ := os.ReadDir(s.copies)
	for _, entry := range copies {
		if path := filepath.Join(s.copies, entry.Name()); !current[path] && (!entry.IsDir() || !isHeld(path)) {
			_ = os.RemoveAll(path)
		}
	}
}

func isHeld(folder string) bool {
	lock := flock.New(filepath.Join(folder, lockName))
	defer lock.Close()
	free, _ := lock.TryLock()
	return !free
}
