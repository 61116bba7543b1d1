package supervisor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// pollInterval is how often the files are looked at. Polling a few files is cheap, and
// unlike notifications it sees through links, mounts and folders that do not exist yet.
// A change counts once two looks agree, which passes over most half-written files.
const pollInterval = 200 * time.Millisecond

const renamePatience = 1500 * time.Millisecond

// reloader brings the catalog in line with the files. Nothing else swaps the catalog.
type reloader struct {
	*Supervisor
	wakeUp chan struct{}

	busy sync.Mutex // held for a whole pass, and guards what follows
	// seen is each plugin's file at the last look, and tried the last one that was acted on.
	seen, tried             map[string]file
	configSeen, configTried string
	pending                 map[string]*candidate

	rejections rejections
}

func newReloader(s *Supervisor, files []file) *reloader {
	r := &reloader{Supervisor: s, wakeUp: make(chan struct{}, 1), seen: byName(files), tried: byName(files)}
	r.pending = make(map[string]*candidate)
	return r
}

func byName(files []file) map[string]file {
	named := make(map[string]file, len(files))
	for _, f := range files {
		named[f.name] = f
	}
	return named
}

// Reload acts on the files as they are now, and tries again what was rejected. It returns
// what is still rejected, which has changed nothing.
func (s *Supervisor) Reload(ctx context.Context) error {
	done := make(chan struct{})
	if !s.spawn(func() { s.reloader.force(); close(done) }) {
		return ErrClosed
	}
	select {
	case <-done:
		return errors.Join(s.reloader.rejections.all()...)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Problems lists the rejected changes, and what is wrong with the plugins and routes in force.
func (s *Supervisor) Problems() []error {
	return append(s.reloader.rejections.all(), s.catalog.Load().problems()...)
}

func (r *reloader) wake() {
	select {
	case r.wakeUp <- struct{}{}:
	default:
	}
}

func (r *reloader) watch() {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-poll.C:
			r.pass(false)
		case <-r.wakeUp:
		}
		r.heal()
	}
}

// force tries the files as they are, and waits for the outcome without holding up the watcher.
func (r *reloader) force() {
	for _, trial := range r.pass(true) {
		<-trial.done
	}
	r.pass(false)
	r.busy.Lock()
	defer r.busy.Unlock()
	if r.rejections.of(configKey) != nil {
		r.checkConfig(true)
	}
}

// pass is one look at the files. It returns the candidates that are still on trial.
func (r *reloader) pass(force bool) []*candidate {
	r.busy.Lock()
	defer r.busy.Unlock()
	r.checkConfig(force)
	c := r.catalog.Load()
	files, err := scan(c.dirs, r.options.Attach)
	if r.reject(foldersKey, err); err != nil {
		return nil
	}

	before := r.seen
	r.seen = byName(files)
	changes := r.settle()
	for _, f := range files {
		failed := r.rejections.of(f.name) != nil || c.plugin(f.name) != nil && c.plugin(f.name).Status().Problem != nil
		if f != r.tried[f.name] && (force || f == before[f.name]) || force && failed {
			r.tried[f.name] = f
			r.try(f, changes)
		}
	}
	for name, f := range r.tried {
		_, isThere := r.seen[name]
		if _, wasThere := before[name]; !isThere && !wasThere && !r.awaitsNewcomer() {
			r.remove(f, changes)
		}
	}
	if len(changes) > 0 {
		r.swap(c.with(changes))
	}
	return slices.Collect(maps.Values(r.pending))
}

// awaitsNewcomer holds back a removal that may be half of a rename, so that the routes never go unserved.
func (r *reloader) awaitsNewcomer() bool {
	for name, trial := range r.pending {
		if r.catalog.Load().plugin(name) == nil && time.Since(trial.since) < renamePatience {
			return true
		}
	}
	return false
}

// remove drains a plugin whose file is gone. One that is only not a program, as
// before it gets its run bit, is a broken upgrade.
func (r *reloader) remove(f file, changes map[string]*Generation) {
	c := r.catalog.Load()
	if _, err := os.Lstat(f.entry); err == nil && slices.Contains(c.dirs, filepath.Dir(f.entry)) {
		r.reject(f.name, fmt.Errorf("%s is not an executable file, so the plugin stays as it was", f.path))
		return
	}
	r.discard(f.name, changes)
	delete(r.tried, f.name)
	r.reject(f.name, nil)
	changes[f.name] = nil
	r.retryConfig()
}

// swap puts the next catalog in force in one step, and drains what it leaves behind.
func (r *reloader) swap(next *catalog) {
	old := r.catalog.Swap(next)
	for _, g := range old.plugins {
		if next.plugin(g.Name()) == nil {
			g.log.Info("the plugin was removed")
		}
		if next.plugin(g.Name()) != g {
			r.retire(g)
		}
	}
	for _, g := range next.plugins {
		if status := g.Status(); old.plugin(g.Name()) != g && status.Description != nil {
			g.log.Info("a new generation serves", "version", status.Description.Version, "sha256", status.SHA256)
		}
	}
	known := old.problems()
	for _, problem := range next.problems() {
		if !slices.ContainsFunc(known, func(err error) bool { return err.Error() == problem.Error() }) {
			r.options.Log.Warn(r.options.Redact(problem.Error()))
		}
	}
}

// The subjects of rejections that are not plugins. No plugin's name has a slash.
const (
	configKey  = "/config"
	foldersKey = "/folders"
)

// reject notes, and logs once, why a change was not made. Nil clears the subject.
func (r *reloader) reject(subject string, err error) {
	if r.rejections.set(subject, err) && r.ctx.Err() == nil {
		r.options.Log.Warn("a change was rejected", "error", r.options.Redact(err.Error()))
	}
}

// rejections has a lock of its own, so that reading it never waits for a pass.
type rejections struct {
	mu        sync.Mutex
	bySubject map[string]error
}

func (r *rejections) set(subject string, err error) (isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		delete(r.bySubject, subject)
		return false
	}
	if r.bySubject == nil {
		r.bySubject = make(map[string]error)
	}
	old := r.bySubject[subject]
	r.bySubject[subject] = err
	return old == nil || old.Error() != err.Error()
}

func (r *rejections) of(subject string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bySubject[subject]
}

func (r *rejections) all() (errs []error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, subject := range slices.Sorted(maps.Keys(r.bySubject)) {
		errs = append(errs, r.bySubject[subject])
	}
	return errs
}
