package supervisor

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/internal/launch"
)

// maxNeighbours keeps a link into a folder such as /usr/bin from costing thousands more.
const maxNeighbours = 256

var errRefused = errors.New("is refused")

// program is one content of a plugin, held in the store.
type program struct {
	file   file
	hash   string
	folder string
	lock   *flock.Flock
}

// retain returns a hold of its own on the same copy.
func (p program) retain() (*program, error) {
	p.lock = flock.New(filepath.Join(p.folder, lockName))
	if err := p.lock.RLock(); err != nil {
		return nil, err
	}
	return &p, nil
}

func (p *program) release() {
	if p != nil {
		_ = p.lock.Close()
	}
}

func (p *program) copyPath() string { return filepath.Join(p.folder, filepath.Base(p.file.path)) }

func (p *program) isScript() bool {
	file, err := os.Open(p.copyPath())
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, _ = io.ReadFull(file, start[:])
	return string(start[:]) == "#!" || slices.Contains([]string{".bat", ".cmd"}, filepath.Ext(p.file.path))
}

// linkNeighbours lets the copy find the files that lie beside the original. Other plugins are left out.
func (p *program) linkNeighbours() {
	entries, _ := os.ReadDir(p.file.home)
	if len(entries) > maxNeighbours {
		return
	}
	shared := p.file.entry == p.file.path
	for _, entry := range entries {
		neighbour := filepath.Join(p.file.home, entry.Name())
		if _, isPlugin := launch.Find(neighbour); !shared || !isPlugin {
			_ = os.Symlink(neighbour, filepath.Join(p.folder, entry.Name())) // It may be there already.
		}
	}
}

// acquire returns the generation's program, copying it on first use or if the store was wiped.
func (g *Generation) acquire(ctx context.Context) (*program, error) {
	g.copying.Lock()
	defer g.copying.Unlock()
	old := g.held()
	if old != nil && identify(old.copyPath()) != "" {
		return old, nil
	}
	f, ok := inspect(g.file.entry)
	switch {
	case !ok:
		return nil, fmt.Errorf("%w: %s is no longer a program", errRefused, g.file.path)
	case f.unsafe != "":
		return nil, fmt.Errorf("%w: %s", errRefused, f.unsafe)
	}
	p, err := g.supervisor.store.hold(ctx, f)
	if err != nil {
		return nil, fmt.Errorf("cannot be copied to the state folder: %w", err)
	}
	old.release()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.program, g.record.SHA256 = p, p.hash
	return p, nil
}

// spec says how to run the generation's program, if it may run.
func (g *Generation) spec(ctx context.Context) (launch.Spec, error) {
	p, err := g.acquire(ctx)
	if err != nil {
		return launch.Spec{}, err
	}
	spec := launch.Spec{Path: p.copyPath(), Arg0: p.file.path, Dir: p.file.home, Log: g.log, Redact: g.supervisor.options.Redact}
	if home, err := os.Stat(spec.Dir); err != nil {
		spec.Dir = p.folder
	} else if othersCanWrite(home) { // The files beside the program are not copies.
		return spec, fmt.Errorf("%w: %s", errRefused, writableByOthers(spec.Dir))
	}
	pin := pinFor(g.config, g.Name())
	if pin.SHA256 == "" && p.isScript() && identify(p.file.path) == p.file.identity {
		spec.Path = p.file.path // A script can be overwritten as it runs, and finds its files by its own path.
		return spec, nil
	}
	p.linkNeighbours()
	if pin.SHA256 == "" {
		return spec, nil
	}
	hash, err := hashFile(spec.Path)
	if err == nil && hash != pin.SHA256 {
		err = fmt.Errorf("%w: %w", errRefused, g.config.Mismatch(pin, hash))
	}
	return spec, err
}

func pinFor(cfg *config.Config, name string) config.Pin {
	if i := slices.IndexFunc(cfg.Pins, func(pin config.Pin) bool { return launch.Name(pin.Plugin) == name }); i >= 0 {
		return cfg.Pins[i]
	}
	return config.Pin{}
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}
