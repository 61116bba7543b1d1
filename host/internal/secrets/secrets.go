// Package secrets keeps keys and tokens out of text that comes back from plugins.
package secrets

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// minLength spares placeholder keys such as "none", which would mangle ordinary words.
const minLength = 6

// Set holds every secret that the host has handed out. The zero value is ready to use.
type Set struct {
	mu sync.RWMutex
	// forms is sorted longest first, so that one secret inside another leaves no remainder.
	forms []string
}

// Add notes a secret, as it is and as a URL or JSON would spell it.
func (s *Set) Add(secret string) {
	s.mu.RLock()
	known := slices.Contains(s.forms, secret)
	s.mu.RUnlock()
	if known || len(secret) < minLength {
		return
	}
	inJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forms = append(s.forms, secret, url.QueryEscape(secret), inJSON, strings.ReplaceAll(inJSON, "/", `\/`))
	slices.SortFunc(s.forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.forms = slices.Compact(s.forms)
}

// Redact replaces each secret in text.
func (s *Set) Redact(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, form := range s.forms {
		text = strings.ReplaceAll(text, form, "[redacted]")
	}
	return text
}
