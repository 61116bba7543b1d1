package launch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
)

const (
	maxLineBytes = 64 << 10
	keptLines    = 8
	keptRunes    = 300
)

// output logs what a plugin prints, and keeps the last lines for its obituary.
type output struct {
	log    hclog.Logger
	redact func(string) string

	mu   sync.Mutex
	tail []string
	// crashing is set by a Go panic, whose first lines tell more than its last.
	crashing bool
}

// writer returns a sink for one stream, which splits it into lines.
func (o *output) writer() io.Writer { return &lineWriter{output: o} }

func (o *output) line(text string) {
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	level, message, fields := parseLine(text)
	message = o.redact(message)
	var args []any
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		args = append(args, o.redact(key), o.redact(unquote(fields[key])))
	}
	o.log.Log(level, message, args...)
	if level >= hclog.Info {
		o.keep(message)
	}
}

func (o *output) keep(line string) {
	if runes := []rune(line); len(runes) > keptRunes {
		line = string(runes[:keptRunes]) + "…"
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
		o.crashing, o.tail = true, nil
	}
	switch {
	case len(o.tail) < keptLines:
		o.tail = append(o.tail, line)
	case !o.crashing:
		o.tail = append(o.tail[1:], line)
	}
}

// lastWords is a clause to append to a sentence about the process, or "".
func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.tail) == 0 {
		return ""
	}
	return "; it last wrote: " + strings.Join(o.tail, " | ")
}

// parseLine reads a line of hclog's JSON. Any other line is a message at the level info.
func parseLine(text string) (hclog.Level, string, map[string]json.RawMessage) {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &fields) != nil || fields["@message"] == nil {
		return hclog.Info, text, nil
	}
	level, message := hclog.LevelFromString(unquote(fields["@level"])), unquote(fields["@message"])
	maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool { return strings.HasPrefix(key, "@") })
	return min(cmp.Or(level, hclog.Info), hclog.Error), message, fields
}

func unquote(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

type lineWriter struct {
	output  *output
	pending []byte
}

// Write drops a line over maxLineBytes whole, since a cut could leave half a secret unredacted.
func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if len(w.pending) <= maxLineBytes {
			w.pending = append(w.pending, piece...)
		}
		if piece[len(piece)-1] != '\n' {
			break
		}
		if len(w.pending) > maxLineBytes {
			w.output.line("(a line of over 64 KiB was dropped)")
		} else {
			w.output.line(string(w.pending))
		}
		w.pending = w.pending[:0]
	}
	return len(p), nil
}
