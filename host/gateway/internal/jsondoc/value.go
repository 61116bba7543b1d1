package jsondoc

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// Kind is the type of a value. A member that is absent counts as Null.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "a string", "an array", "an object"}[k]
}

// Value is a part of a document. Its readers take null as the zero value. On a value of
// another type they return zero too, and leave an error, with its path, for [Value.Err].
type Value struct {
	doc *document
	at  int32
	// absent is set for a member that the object at this node lacks, and key names it.
	absent bool
	key    string
}

// Error is a mistake in a request.
type Error struct {
	// Path is like "messages[2].content".
	Path    string
	Message string
}

func (e *Error) Error() string { return strings.TrimPrefix(e.Path+": "+e.Message, ": ") }

// Err returns the document's first mistake, an [*Error], or nil.
func (v Value) Err() error { return v.doc.err }

// Fail notes a mistake at this value, unless there has been one.
func (v Value) Fail(format string, args ...any) {
	if v.doc.err == nil {
		v.doc.err = &Error{v.Path(), fmt.Sprintf(format, args...)}
	}
}

// Path says where the value is. It takes time in proportion to the document, so keep it for mistakes.
func (v Value) Path() string {
	var path strings.Builder
	for here := (Value{doc: v.doc}); here.at != v.at; {
		step := 1
		if here.Kind() == Object {
			step = 2
		}
		for i, at := 0, here.at+1; ; i++ {
			child := Value{doc: v.doc, at: at + offset(step-1)}
			if at = child.node().next; v.at < at {
				if step == 2 {
					fmt.Fprintf(&path, ".%.64s", v.doc.textAt(child.at-1))
				} else {
					fmt.Fprintf(&path, "[%d]", i)
				}
				here = child
				break
			}
		}
	}
	if v.absent {
		path.WriteString("." + v.key)
	}
	return strings.TrimPrefix(path.String(), ".")
}

func (v Value) node() *node { return &v.doc.nodes[v.at] }

// Kind is the value's type.
func (v Value) Kind() Kind {
	if v.absent {
		return Null
	}
	return v.node().kind
}

// Exists reports whether the value is there and not null.
func (v Value) Exists() bool { return v.Kind() != Null }

// Required is the value, and a mistake if it does not exist.
func (v Value) Required() Value {
	if !v.Exists() {
		v.Fail("is required")
	}
	return v
}

func (v Value) is(kind Kind) bool {
	if got := v.Kind(); got != kind && got != Null {
		v.Fail("must be %v, not %v", kind, got)
	}
	return v.Kind() == kind
}

// Raw is a copy of the value's JSON, or nil if it does not exist.
func (v Value) Raw() []byte { return bytes.Clone(v.source()) }

// Release lets go of the source, which may then be reused. What has been read stays valid; read nothing more.
func (v Value) Release() { v.doc.source, v.doc.nodes = nil, nil }

func (v Value) source() []byte {
	if !v.Exists() {
		return nil
	}
	n := v.node()
	return v.doc.source[n.from:n.to:n.to]
}

// Text reads a string. It shares the document's memory: clone what is kept beyond the request.
func (v Value) Text() string {
	if !v.is(String) {
		return ""
	}
	return v.doc.textAt(v.at)
}

func (d *document) textAt(at int32) string {
	text := d.text[d.nodes[at].textFrom:d.nodes[at].textTo]
	return unsafe.String(unsafe.SliceData(text), len(text)) //nolint:gosec // Nothing writes to the buffer after Parse.
}

// Bool reads true or false.
func (v Value) Bool() bool { return v.is(Bool) && v.source()[0] == 't' }

// Float reads a number, or nil if it does not exist.
func (v Value) Float() *float64 {
	if !v.is(Number) {
		return nil
	}
	n, err := strconv.ParseFloat(string(v.source()), 64)
	if err != nil {
		v.Fail("is out of range")
		return nil
	}
	return &n
}

// Count reads a whole number that is not negative.
func (v Value) Count() int {
	n := v.Float()
	if n == nil {
		return 0
	}
	if *n < 0 || *n > math.MaxInt32 || *n != math.Trunc(*n) {
		v.Fail("must be a whole number from 0 to %d", math.MaxInt32)
		return 0
	}
	return int(*n)
}

// Items ranges over an array.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.is(Array) {
			return
		}
		for at := v.at + 1; at < v.node().next && yield(Value{doc: v.doc, at: at}); {
			at = v.doc.nodes[at].next
		}
	}
}

// Members ranges over an object.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.is(Object) {
			return
		}
		for at := v.at + 1; at < v.node().next && yield(v.doc.textAt(at), Value{doc: v.doc, at: at + 1}); {
			at = v.doc.nodes[at+1].next
		}
	}
}

// Get returns an object's member. Of two with one key, the last counts.
func (v Value) Get(key string) Value {
	found := Value{doc: v.doc, at: v.at, absent: true, key: key}
	if v.absent {
		found.key = v.key
	}
	for name, member := range v.Members() {
		if name == key {
			found = member
		}
	}
	return found
}

// Rest returns an object of the members that exist and are not named, or nil if there are none.
func (v Value) Rest(known ...string) (object []byte) {
	for name, member := range v.Members() {
		if member.Exists() && !slices.Contains(known, name) {
			key := Value{doc: v.doc, at: member.at - 1}
			object = append(append(append(append(object, ','), key.source()...), ':'), member.source()...)
		}
	}
	if object == nil {
		return nil
	}
	object[0] = '{'
	return append(object, '}')
}
