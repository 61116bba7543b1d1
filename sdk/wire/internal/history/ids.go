package history

import (
	"crypto/sha256"
	"encoding/base32"
	"strconv"
	"strings"
)

const madeUpLength = len("call_") + 9

// IDRule says which tool call ids a provider takes. The zero value takes any but the empty one.
type IDRule struct {
	// MaxLength is 0 for no limit. Ids as short as the made-up ones always fit.
	MaxLength int
	// Plain allows only letters, digits, "_" and "-", and no "_" at the end.
	Plain bool
	// Nine allows only exactly nine letters and digits, as Mistral does.
	Nine bool
}

func (r IDRule) allows(id string) bool {
	switch {
	case r.Nine:
		return len(id) == 9 && !strings.ContainsFunc(id, func(c rune) bool { return !isAlphanumeric(c) })
	case id == "", r.MaxLength > 0 && len(id) > max(r.MaxLength, madeUpLength):
		return false
	default:
		return !r.Plain || !strings.HasSuffix(id, "_") && !strings.ContainsFunc(id, func(c rune) bool { return !isAlphanumeric(c) && c != '_' && c != '-' })
	}
}

func isAlphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// idSet hands out the ids of one conversation.
type idSet struct {
	rule IDRule
	// uses counts how often each id was asked for or given.
	uses map[string]int
}

// assign keeps an id that is allowed and new. It replaces any other with a hash of
// the id and of how often it came before, so the same history always gets the same ids.
func (s *idSet) assign(original string) string {
	if s.uses == nil {
		s.uses = make(map[string]int)
	}
	id := original
	for !s.rule.allows(id) || s.uses[id] > 0 {
		sum := sha256.Sum256([]byte(strconv.Itoa(s.uses[original]) + ":" + original))
		s.uses[original]++
		if id = base32.StdEncoding.EncodeToString(sum[:])[:9]; !s.rule.Nine {
			id = "call_" + id
		}
	}
	s.uses[id]++
	return id
}
