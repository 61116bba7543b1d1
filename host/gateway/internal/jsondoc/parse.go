// Package jsondoc reads a client's request in one pass. Agents resend megabytes of history at
// every step, so each string is unescaped once, into one buffer, and never copied again.
package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/llmhost/llmhost/internal/jsontext"
)

// The limits of a document.
const (
	MaxDepth  = 128
	MaxValues = 2_000_000
)

// claimStep is how many values are read between claims.
const claimStep = 256

// node is one value, or one key. The nodes of a container follow it directly.
type node struct {
	kind Kind
	// from and to bound its JSON in the source, and textFrom and textTo a string's text.
	from, to         int32
	textFrom, textTo int32
	// next is the first node that is not a part of this one.
	next int32
}

type document struct {
	source []byte
	text   []byte
	nodes  []node
	err    error
}

// Parse checks that source is one JSON value and returns it. The source must not change until [Value.Release].
func Parse(source []byte) (Value, error) { return ParseWithin(source, func(int) bool { return true }) }

// ErrNoRoom says that a claim was refused.
var ErrNoRoom = errors.New("there is no room for more values")

// ParseWithin is [Parse] with a budget. It claims room for keys and values as it meets them.
func ParseWithin(source []byte, claim func(values int) bool) (Value, error) {
	if len(source) > math.MaxInt32/2 {
		return Value{}, errors.New("the JSON is too large")
	}
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	p := parser{claim: claim, document: &document{source: source, text: make([]byte, 0, len(source)), nodes: make([]node, 0, 32+min(len(source)/256, 4096))}}
	err := p.value(0)
	if p.skipSpace(); err == nil && p.at < len(source) {
		err = p.unexpected()
	}
	if err != nil {
		return Value{}, err
	}
	return Value{doc: p.document}, nil
}

type parser struct {
	*document
	at    int
	claim func(values int) bool
}

func offset(n int) int32 { return int32(n) } //nolint:gosec // Parse has checked the size.

func (p *parser) skipSpace() {
	for p.at < len(p.source) && (p.source[p.at] == ' ' || p.source[p.at] == '\n' || p.source[p.at] == '\t' || p.source[p.at] == '\r') {
		p.at++
	}
}

// peek returns the next byte that is not white space, or 0 at the end.
func (p *parser) peek() byte {
	if p.skipSpace(); p.at < len(p.source) {
		return p.source[p.at]
	}
	return 0
}

func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) unexpected() error {
	if p.at >= len(p.source) {
		return fmt.Errorf("the JSON ends too early, at byte %d", len(p.source))
	}
	return fmt.Errorf("the JSON is not valid at byte %d", p.at)
}

func (p *parser) value(depth int) (err error) {
	if len(p.nodes) >= MaxValues {
		return fmt.Errorf("the JSON has more than %d keys and values", MaxValues)
	}
	first, index := p.peek(), len(p.nodes)
	if (index+1)%claimStep == 0 && !p.claim(claimStep) {
		return ErrNoRoom
	}
	n := node{from: offset(p.at), textFrom: offset(len(p.text))}
	p.nodes = append(p.nodes, n)
	switch first {
	case '{':
		n.kind, err = Object, p.container(depth+1, '}')
	case '[':
		n.kind, err = Array, p.container(depth+1, ']')
	case '"':
		n.kind, err = String, p.string()
	case 't':
		n.kind, err = Bool, p.word("true")
	case 'f':
		n.kind, err = Bool, p.word("false")
	case 'n':
		n.kind, err = Null, p.word("null")
	default:
		n.kind, err = Number, p.number()
	}
	n.to, n.textTo, n.next = offset(p.at), offset(len(p.text)), offset(len(p.nodes))
	p.nodes[index] = n
	return err
}

func (p *parser) container(depth int, closing byte) error {
	if depth > MaxDepth {
		return fmt.Errorf("the JSON is nested deeper than %d levels", MaxDepth)
	}
	if p.at++; p.take(closing) {
		return nil
	}
	for {
		if closing == '}' {
			if p.peek() != '"' {
				return p.unexpected()
			}
			if err := p.value(depth); err != nil {
				return err
			}
			if !p.take(':') {
				return p.unexpected()
			}
		}
		if err := p.value(depth); err != nil {
			return err
		}
		if p.take(closing) {
			return nil
		}
		if !p.take(',') {
			return p.unexpected()
		}
	}
}

func (p *parser) string() error {
	text, length, ok := jsontext.AppendUnquoted(p.text, p.source[p.at:])
	if p.text, p.at = text, p.at+length; !ok {
		return p.unexpected()
	}
	return nil
}

func (p *parser) word(word string) error {
	if end := p.at + len(word); end > len(p.source) || string(p.source[p.at:end]) != word {
		return p.unexpected()
	}
	p.at += len(word)
	return nil
}

func (p *parser) number() error {
	p.accept("-")
	ok := p.accept("0") || p.digits()
	if ok && p.accept(".") {
		ok = p.digits()
	}
	if ok && p.accept("eE") {
		p.accept("+-")
		ok = p.digits()
	}
	if !ok {
		return p.unexpected()
	}
	return nil
}

func (p *parser) accept(oneOf string) bool {
	for i := range len(oneOf) {
		if p.at < len(p.source) && p.source[p.at] == oneOf[i] {
			p.at++
			return true
		}
	}
	return false
}

func (p *parser) digits() bool {
	start := p.at
	for p.at < len(p.source) && '0' <= p.source[p.at] && p.source[p.at] <= '9' {
		p.at++
	}
	return p.at > start
}
