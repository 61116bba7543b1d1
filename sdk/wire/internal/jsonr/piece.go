package jsonr

import (
	"bytes"
	"strconv"
	"unicode/utf16"

	"github.com/go-faster/jx"
)

const (
	escapeBytes = len(`\ud83d`)
	firstHigh   = 0xD800
	firstLow    = 0xDC00
)

// Piece is a delta of text. A server that counts in UTF-16 may cut a character in
// two, so a piece can start or end with half of a surrogate pair. See [Joiner].
type Piece struct {
	// Text is what stands between the halves.
	Text      string
	low, high rune
}

// Empty reports whether the piece has neither text nor half a character.
func (p *Piece) Empty() bool { return *p == Piece{} }

// Read is [Text] for a piece.
func (p *Piece) Read(d *jx.Decoder) error {
	if d.Next() != jx.String {
		return Text(d, &p.Text)
	}
	quoted, err := d.Raw()
	if err != nil {
		return err
	}
	inner := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(inner, '\\') < 0 {
		p.Text += string(inner)
		return nil
	}
	if p.low = half(inner, 0, firstLow); p.low != 0 {
		inner = inner[escapeBytes:]
	}
	if p.high = half(inner, len(inner)-escapeBytes, firstHigh); p.high != 0 {
		inner = inner[:len(inner)-escapeBytes]
	}
	if p.low != 0 || p.high != 0 {
		quoted = []byte(`"` + string(inner) + `"`)
	}
	return Text(jx.DecodeBytes(quoted), &p.Text)
}

// half returns the surrogate that is escaped at this offset, if it is of the same kind as first, or 0.
func half(escaped []byte, at int, first rune) rune {
	if at < 0 || at+escapeBytes > len(escaped) || string(escaped[at:at+2]) != `\u` {
		return 0
	}
	if backslashes := at - len(bytes.TrimRight(escaped[:at], `\`)); backslashes%2 == 1 {
		return 0
	}
	code, _ := strconv.ParseUint(string(escaped[at+2:at+escapeBytes]), 16, 16) // jx has checked the digits.
	if r := rune(code); first <= r && r < first+firstLow-firstHigh {
		return r
	}
	return 0
}

// Joiner puts the pieces of one text together. A half without its other half becomes U+FFFD.
type Joiner struct{ high rune }

// Join returns the whole characters that the piece adds.
func (j *Joiner) Join(p *Piece) string {
	if p.Empty() {
		return ""
	}
	text := p.Text
	if j.high != 0 || p.low != 0 {
		text = string(utf16.DecodeRune(j.high, p.low)) + text
	}
	j.high = p.high
	return text
}

// Rest returns what is still held back when the text ends.
func (j *Joiner) Rest() string {
	if j.high == 0 {
		return ""
	}
	return "\uFFFD"
}
