// Package credentials keeps logins on disk, and decides which of a route's accounts serves.
package credentials

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

const formatVersion = 1

// Login is a stored credential.
type Login struct {
	Route string `json:"route"`
	// BaseURL is the route's own address at the time, or "". The login goes to no other.
	BaseURL string            `json:"baseURL,omitempty"`
	ID      string            `json:"id"`
	Secret  string            `json:"secret"`
	Fields  map[string]string `json:"fields,omitempty"`
	Expires time.Time         `json:"expires,omitzero"`
	// Refreshed is when the secret came from a refresh, if it did.
	Refreshed time.Time `json:"refreshed,omitzero"`
}

// Credential is the login as an adapter gets it.
func (l Login) Credential() llm.Credential {
	return llm.Credential{ID: l.ID, Secret: l.Secret, Fields: l.Fields, Expires: l.Expires}
}

func (l Login) is(other Login) bool { return l.Route == other.Route && l.ID == other.ID }

type document struct {
	Version int     `json:"version"`
	Logins  []Login `json:"accounts"`
}

// Store is the file of logins. Several processes may use it at once.
type Store struct {
	path string

	mu     sync.Mutex
	read   fs.FileInfo
	logins []Login
	// unsaved holds refreshed logins that could not be written, by the secret that each replaces.
	unsaved map[string]Login
}

// NewStore returns the store in a state folder. Nothing is created before the first login.
func NewStore(stateDir string) *Store {
	return &Store{path: filepath.Join(stateDir, "credentials.json"), unsaved: make(map[string]Login)}
}

// Logins returns all logins, which the caller must not change. The file is read only if it has changed.
func (s *Store) Logins() ([]Login, error) {
	info, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && s.read != nil && os.SameFile(info, s.read) && info.ModTime().Equal(s.read.ModTime()) && info.Size() == s.read.Size() {
		return s.logins, nil
	}
	logins, err := s.load()
	if err == nil {
		s.read, s.logins = info, logins
	}
	return logins, err
}

// load is called with s.mu held. Its errors quote nothing of the file.
func (s *Store) load() ([]Login, error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the stored accounts: %w", err)
	}
	var stored document
	err = json.Unmarshal(data, &stored)
	switch {
	case stored.Version > formatVersion:
		return nil, fmt.Errorf("%s has the format version %d, which needs a newer llmhost", s.path, stored.Version)
	case err != nil || stored.Version < 1 || slices.ContainsFunc(stored.Logins, func(l Login) bool { return l.Route == "" || l.Secret == "" }):
		return nil, fmt.Errorf("%s is damaged, and is left as it is; mend it, or move it away and log in again", s.path)
	}
	for i, login := range stored.Logins {
		if fresh, ok := s.unsaved[login.Secret]; ok {
			stored.Logins[i] = fresh
		}
	}
	return stored.Logins, nil
}

func (s *Store) reload() ([]Login, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read = nil
	return s.load()
}

// update changes the file under its lock. A file that cannot be read is never overwritten.
func (s *Store) update(ctx context.Context, change func([]Login) []Login) error {
	unlock, err := lock(ctx, s.path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	logins, err := s.reload()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(document{formatVersion, change(logins)}, "", "  ")
	if err != nil {
		return err
	}
	if err := replaceFile(s.path, append(data, '\n')); err != nil {
		return fmt.Errorf("store the accounts: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read = nil
	clear(s.unsaved)
	return nil
}

// Check reports whether the file can be read, so that a login need not fail at its last step.
func (s *Store) Check() error {
	_, err := s.reload()
	return err
}

// Save stores a login, in place of the route's earlier one with that id.
func (s *Store) Save(ctx context.Context, login Login) error {
	return s.update(ctx, func(logins []Login) []Login {
		if i := slices.IndexFunc(logins, login.is); i >= 0 {
			logins[i] = login
			return logins
		}
		return append(logins, login)
	})
}

// Remove deletes the route's login with this id, or all of them for "". It returns their ids.
func (s *Store) Remove(ctx context.Context, route, id string) (removed []string, err error) {
	err = s.update(ctx, func(logins []Login) []Login {
		return slices.DeleteFunc(logins, func(l Login) bool {
			matches := l.Route == route && (id == "" || l.ID == id)
			if matches {
				removed = append(removed, l.ID)
			}
			return matches
		})
	})
	return removed, err
}
