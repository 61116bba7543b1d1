package credentials

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	defaultCooldown = time.Minute
	// maxRemembered bounds both tables, since clients choose model names.
	maxRemembered = 1024
	sharePatience = 200 * time.Millisecond
)

// Cooldown is an account that rests, for one model.
type Cooldown struct {
	Route   string    `json:"route"`
	Model   string    `json:"model"`
	Account string    `json:"account"`
	Until   time.Time `json:"until"`
}

type seat struct{ route, model, account string }

// Rotation keeps each route and model on one account, which keeps prompt caches and
// encrypted reasoning valid, until that account has to rest.
//
// Cooldowns are also written to a cache file, so that the next command starts with
// an account that works. Losing that file costs one request, so its errors are ignored.
type Rotation struct {
	path string

	mu      sync.Mutex
	until   map[seat]time.Time
	current map[seat]string // the account is left out of its keys
}

// NewRotation returns a rotation that starts from the cooldowns of earlier processes.
func NewRotation(stateDir string) *Rotation {
	r := &Rotation{path: filepath.Join(stateDir, "cache", "cooldowns.json"), until: make(map[seat]time.Time), current: make(map[seat]string)}
	for _, c := range r.shared() {
		r.until[seat{c.Route, c.Model, c.Account}] = c.Until
	}
	return r
}

// Pick returns the index of the account that should serve: the current one or else the
// first that is free, and if all are resting the one that is free soonest.
func (r *Rotation) Pick(route, model string, accounts []string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, current := time.Now(), r.current[seat{route: route, model: model}]
	best, bestRest := 0, time.Duration(0)
	for i, account := range accounts {
		rest := max(r.until[seat{route, model, account}].Sub(now), 0)
		if i == 0 || rest < bestRest || rest == bestRest && account == current {
			best, bestRest = i, rest
		}
	}
	if accounts[best] != current {
		if len(r.current) >= maxRemembered {
			clear(r.current)
		}
		r.current[seat{route: route, model: model}] = accounts[best]
	}
	return best
}

// Cool rests an account for the provider's delay, or for a minute if it named none.
func (r *Rotation) Cool(route, model, account string, delay time.Duration) {
	if delay <= 0 {
		delay = defaultCooldown
	}
	now, key := time.Now(), seat{route, model, account}
	r.mu.Lock()
	maps.DeleteFunc(r.until, func(_ seat, until time.Time) bool { return until.Before(now) })
	_, resting := r.until[key]
	if resting || len(r.until) < maxRemembered {
		r.until[key] = now.Add(delay)
	}
	r.mu.Unlock()
	if !resting {
		r.share(Cooldown{route, model, account, now.Add(delay)})
	}
}

// Wake ends an account's rest for a model, because it has answered.
func (r *Rotation) Wake(route, model, account string) {
	r.mu.Lock()
	_, resting := r.until[seat{route, model, account}]
	delete(r.until, seat{route, model, account})
	r.mu.Unlock()
	if resting {
		r.share(Cooldown{Route: route, Model: model, Account: account})
	}
}

// Cooldowns lists the accounts that rest, the one that is free soonest first.
func (r *Rotation) Cooldowns() (cooldowns []Cooldown) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for s, until := range r.until {
		if until.After(time.Now()) {
			cooldowns = append(cooldowns, Cooldown{s.route, s.model, s.account, until})
		}
	}
	slices.SortFunc(cooldowns, func(a, b Cooldown) int { return a.Until.Compare(b.Until) })
	return cooldowns
}

func (r *Rotation) shared() (cooldowns []Cooldown) {
	if data, err := os.ReadFile(r.path); err != nil || json.Unmarshal(data, &cooldowns) != nil {
		return nil
	}
	return slices.DeleteFunc(cooldowns, func(c Cooldown) bool { return c.Until.Before(time.Now()) })
}

func (r *Rotation) share(news Cooldown) {
	ctx, cancel := context.WithTimeout(context.Background(), sharePatience)
	defer cancel()
	unlock, err := lock(ctx, r.path+".lock")
	if err != nil {
		return
	}
	defer unlock()
	cooldowns := slices.DeleteFunc(r.shared(), func(c Cooldown) bool {
		return c.Route == news.Route && c.Model == news.Model && c.Account == news.Account
	})
	if data, err := json.Marshal(append(cooldowns[:min(len(cooldowns), maxRemembered)], news)); err == nil {
		_ = replaceFile(r.path, data)
	}
}
