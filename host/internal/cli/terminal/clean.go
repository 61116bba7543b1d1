package terminal

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Clean makes foreign text safe to show. Line feeds and tabs stay, carriage
// returns go, and other controls become visible signs, which disarms an escape
// sequence however it is split between calls.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || !isControl(r):
			return r
		case r == '\r':
			return -1
		case r < ' ':
			return '␀' + r
		default:
			return unicode.ReplacementChar
		}
	}, text)
}

// Line is [Clean] for text that must stay on one line or in one cell of a table.
func Line(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }

// EscapeJSON escapes the controls that JSON allows in a string. The value stays the same.
func EscapeJSON(data []byte) []byte {
	raw := func(r rune) bool { return r > ' ' && isControl(r) }
	if !strings.ContainsFunc(string(data), raw) {
		return data
	}
	escaped := slices.Grow([]byte(nil), len(data))
	for _, r := range string(data) {
		if raw(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}

// isControl covers C0, DEL, C1, and the bidirectional embeddings, overrides and isolates.
func isControl(r rune) bool {
	return unicode.IsControl(r) || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}
