package config

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Error is a mistake in the configuration. Its message never repeats a value
// from the file that could be a secret.
type Error struct {
	File string
	// Line counts from 1, and is 0 if the mistake has no line.
	Line int
	// Key is the dotted path from the top of the file, or "".
	Key     string
	Message string
}

// Error is "file:line: key: message", without the parts that are unknown.
func (e *Error) Error() string {
	var parts []string
	if e.File != "" && e.Line > 0 {
		parts = append(parts, fmt.Sprintf("%s:%d", e.File, e.Line))
	} else if e.File != "" {
		parts = append(parts, e.File)
	}
	if strings.ContainsFunc(e.Key, unicode.IsControl) {
		parts = append(parts, strconv.Quote(e.Key))
	} else if e.Key != "" {
		parts = append(parts, e.Key)
	}
	return strings.Join(append(parts, e.Message), ": ")
}

// RouteError returns a mistake at a dotted key of a route, such as "models.0.id",
// or at the route itself if key is "". If the file lacks that key, the line is
// that of its nearest ancestor.
func (c *Config) RouteError(route, key, message string) *Error {
	err := &Error{File: c.Path, Key: joinKey(joinKey("providers", route), key), Message: message}
	if c.providers == nil {
		return err
	}
	err.Line = c.providers.line
	if entry := c.providers.child(route); entry != nil {
		err.Line = entry.nearest(key).line
	}
	return err
}

func joinKey(parent, name string) string {
	if parent == "" || name == "" {
		return parent + name
	}
	return parent + "." + name
}
