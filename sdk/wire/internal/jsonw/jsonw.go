// Package jsonw writes a request's JSON into one buffer, without copying its text twice.
package jsonw

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/internal/jsontext"
	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Writer places commas itself, and keeps the first error for [Writer.Bytes].
type Writer struct {
	out  jx.Writer
	keys []string // of the objects that are open
	err  error
}

// New returns a writer with room for the request.
func New(request *llm.Request) *Writer {
	size := 1024
	for i := range request.Messages {
		size += 64 + blocksSize(request.Messages[i].Blocks)
	}
	for _, t := range request.Tools {
		size += 128 + textSize(t.Description) + len(t.Schema)
	}
	return &Writer{out: jx.Writer{Buf: make([]byte, 0, size)}}
}

// textSize allows for the escapes of source code. Denser text makes the buffer grow.
func textSize(text string) int { return len(text) + len(text)/6 }

func blocksSize(blocks []llm.Block) (size int) {
	for i := range blocks {
		b := &blocks[i]
		size += 128 + textSize(b.Text)
		if b.Media != nil {
			size += base64.StdEncoding.EncodedLen(len(b.Media.Data)) + len(b.Media.URL)
		}
		if b.ToolCall != nil {
			size += textSize(b.ToolCall.Arguments)
		}
		if b.ToolResult != nil {
			size += blocksSize(b.ToolResult.Blocks)
		}
		if b.Replay != nil {
			size += len(b.Replay.Data)
		}
	}
	return size
}

// Bytes returns what was written, or the first refusal.
func (w *Writer) Bytes() ([]byte, error) {
	if w.err != nil {
		return nil, w.err
	}
	return w.out.Buf, nil
}

// Refuse records that the request cannot be sent.
func (w *Writer) Refuse(code llm.Code, format string, args ...any) {
	if w.err == nil {
		w.err = sdk.Refuse(code, format, args...)
	}
}

func (w *Writer) value() *jx.Writer {
	if n := len(w.out.Buf); n > 0 && !strings.ContainsRune("{[:", rune(w.out.Buf[n-1])) {
		w.out.Comma()
	}
	return &w.out
}

// Object writes an object: what fields writes, then the members of extra, a JSON
// object or nothing, whose keys are still free.
func (w *Writer) Object(extra []byte, fields func()) {
	first := len(w.keys)
	w.value().ObjStart()
	fields()
	if len(extra) > 0 {
		w.merge(extra, w.keys[first:])
	}
	w.out.ObjEnd()
	w.keys = w.keys[:first]
}

func (w *Writer) merge(extra []byte, own []string) {
	merged := make(map[string]bool)
	err := jx.DecodeBytes(extra).Obj(func(d *jx.Decoder, key string) error {
		raw, err := d.Raw()
		if err == nil && !merged[key] && !slices.Contains(own, key) {
			merged[key] = true
			w.Key(key).Raw(raw)
		}
		return err
	})
	if err != nil {
		w.Refuse(llm.CodeInvalidRequest, "extra.json is not a JSON object")
	}
}

// Array writes an array of what items writes.
func (w *Writer) Array(items func()) {
	w.value().ArrStart()
	items()
	w.out.ArrEnd()
}

// Key starts a member of the open object. Write its value next.
func (w *Writer) Key(key string) *Writer {
	w.keys = append(w.keys, key)
	w.value().FieldStart(key)
	return w
}

// String writes a string. Bytes that are not UTF-8 become U+FFFD.
func (w *Writer) String(text string) { w.out.Buf = jsontext.AppendQuoted(w.value().Buf, text) }

// Append extends the string that was written last.
func (w *Writer) Append(text string) {
	w.out.Buf = append(jsontext.AppendEscaped(w.out.Buf[:len(w.out.Buf)-1], text), '"')
}

// URL writes the address of media: its own, or its data as a data URL.
func (w *Writer) URL(media *llm.Media) {
	if media.URL != "" {
		w.String(media.URL)
		return
	}
	w.Base64("data:"+media.Type+";base64,", media.Data)
}

// Base64 writes a string: prefix, then data, which is encoded straight into the buffer.
func (w *Writer) Base64(prefix string, data []byte) {
	w.String(prefix)
	w.out.Buf = append(base64.StdEncoding.AppendEncode(w.out.Buf[:len(w.out.Buf)-1], data), '"')
}

// Strings writes an array of strings.
func (w *Writer) Strings(texts []string) {
	w.Array(func() {
		for _, text := range texts {
			w.String(text)
		}
	})
}

// Raw writes a value that is JSON already.
func (w *Writer) Raw(value []byte) { w.value().Raw(value) }

// Bool writes true or false.
func (w *Writer) Bool(value bool) { w.value().Bool(value) }

// Int writes a whole number.
func (w *Writer) Int(value int) { w.value().Int(value) }

// Float writes a number.
func (w *Writer) Float(value float64) { w.value().Float64(value) }

// Null writes null.
func (w *Writer) Null() { w.value().Null() }
