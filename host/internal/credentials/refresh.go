package credentials

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/llmhost/llmhost/sdk/llm"
)

// refreshMargin is how long before its expiry a login is refreshed.
const refreshMargin = time.Minute

// ErrRemoved says that the user logged out while a login was waiting for its refresh.
var ErrRemoved = errors.New("the account was removed")

// Due reports whether the login should be refreshed. A provider whose tokens
// live for less than the margin is still not asked at every call.
func (l Login) Due() bool {
	margin := refreshMargin
	if !l.Refreshed.IsZero() {
		margin = min(margin, l.Expires.Sub(l.Refreshed)/2)
	}
	return !l.Expires.IsZero() && time.Until(l.Expires) < margin
}

// Trade asks the provider for a new credential. It must have a deadline of its own.
type Trade func(llm.Credential) (llm.Credential, error)

// Refresher spends each refresh token once: one trade for all calls of this process,
// under a lock that other processes share.
type Refresher struct {
	Store *Store
	Log   hclog.Logger

	mu      sync.Mutex
	flights map[string]*flight
	flying  sync.WaitGroup
	closed  bool
}

type flight struct {
	done  chan struct{}
	login Login
	err   error
}

// Refresh returns the successor of a login that is due. The trade goes on if ctx
// ends, since a token that was spent and not stored would sign the user out.
func (r *Refresher) Refresh(ctx context.Context, stale Login, trade Trade) (Login, error) {
	key := fmt.Sprintf("%.8x", sha256.Sum256([]byte(stale.Route+"/"+stale.ID)))
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		return Login{}, context.Canceled
	}
	f := r.flights[key]
	if f == nil {
		f = &flight{done: make(chan struct{})}
		if r.flights == nil {
			r.flights = make(map[string]*flight)
		}
		r.flights[key] = f
		r.flying.Go(func() {
			f.login, f.err = r.refresh(context.WithoutCancel(ctx), key, stale, trade)
			r.mu.Lock()
			defer r.mu.Unlock()
			delete(r.flights, key)
			close(f.done)
		})
	}
	r.mu.Unlock()
	select {
	case <-f.done:
		return f.login, f.err
	case <-ctx.Done():
		return Login{}, ctx.Err()
	}
}

func (r *Refresher) refresh(ctx context.Context, key string, stale Login, trade Trade) (Login, error) {
	unlock, err := lock(ctx, r.Store.path+"."+key+".lock")
	if err != nil {
		return Login{}, err
	}
	defer unlock()

	logins, err := r.Store.reload()
	if err != nil {
		return Login{}, err
	}
	i := slices.IndexFunc(logins, stale.is)
	if i < 0 || logins[i].BaseURL != stale.BaseURL {
		return Login{}, ErrRemoved
	}
	old := logins[i]
	if !old.Due() || old.Refreshed.After(stale.Refreshed) && time.Now().Before(old.Expires) {
		return old, nil // Someone else was quicker.
	}

	credential, err := trade(old.Credential())
	if err != nil {
		return Login{}, err
	}
	fresh := old
	fresh.Secret, fresh.Expires, fresh.Refreshed = credential.Secret, credential.Expires, time.Now()
	if credential.Fields != nil {
		fresh.Fields = credential.Fields
	}
	if err := r.Store.replace(ctx, old, fresh); err != nil {
		r.Log.Warn("a refreshed login could not be stored, and lasts only while this process does", "route", old.Route, "error", err)
	}
	return fresh, nil
}

// replace writes fresh over old, unless the user has logged out or in meanwhile.
// If it cannot, it remembers fresh, so that this process does not spend old again.
func (s *Store) replace(ctx context.Context, old, fresh Login) error {
	err := s.update(ctx, func(logins []Login) []Login {
		if i := slices.IndexFunc(logins, old.is); i >= 0 && logins[i].Secret == old.Secret {
			logins[i] = fresh
		}
		return logins
	})
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		for stored, earlier := range s.unsaved {
			if earlier.is(old) {
				s.unsaved[stored] = fresh
			}
		}
		s.unsaved[old.Secret], s.read = fresh, nil
	}
	return err
}

// Close waits for the trades that are under way, and allows no more.
func (r *Refresher) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.flying.Wait()
}
