// Package jsontext escapes and unescapes JSON strings, eight bytes at a time. Nearly
// all of a request is string, so these two loops decide what a large prompt costs.
package jsontext

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// specials sets the high bit of the word's first quote, backslash or control character.
// Bits after that one may be wrong.
func specials(word uint64) uint64 {
	return (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & highs
}

func isSpecial(c byte) bool { return c == '"' || c == '\\' || c < ' ' }

// copyPlain copies src to dst up to the first special byte, and returns the count.
// It may write up to seven bytes past that, and stops early if dst is full.
func copyPlain(dst, src []byte) int {
	n, limit := 0, min(len(dst), len(src))
	for ; n+8 <= limit; n += 8 {
		word := binary.LittleEndian.Uint64(src[n:])
		binary.LittleEndian.PutUint64(dst[n:], word)
		if found := specials(word); found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for ; n < limit && !isSpecial(src[n]); n++ {
		dst[n] = src[n]
	}
	return n
}

// AppendQuoted appends text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendQuoted(dst []byte, text string) []byte {
	return append(AppendEscaped(append(dst, '"'), text), '"')
}

// AppendEscaped is [AppendQuoted] without the quotes.
func AppendEscaped(dst []byte, text string) []byte {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	src := unsafe.Slice(unsafe.StringData(text), len(text)) //nolint:gosec // It is only read.
	for len(src) > 0 {
		dst = slices.Grow(dst, len(src))
		n := copyPlain(dst[len(dst):cap(dst)], src)
		if dst = dst[:len(dst)+n]; n == len(src) {
			break
		}
		switch c := src[n]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, '\\', 'n')
		case '\t':
			dst = append(dst, '\\', 't')
		case '\r':
			dst = append(dst, '\\', 'r')
		default:
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
		src = src[n+1:]
	}
	return dst
}

// AppendUnquoted appends the text of the JSON string that src starts with, and returns the
// length of that string. If it is not valid, the length is that of the part before the mistake.
func AppendUnquoted(dst, src []byte) (_ []byte, length int, ok bool) {
	for at := 1; ; {
		dst = slices.Grow(dst, 1)
		n := copyPlain(dst[len(dst):cap(dst)], src[at:])
		dst, at = dst[:len(dst)+n], at+n
		switch {
		case at == len(src) || src[at] < ' ':
			return dst, at, false
		case src[at] == '"':
			return dst, at + 1, true
		case src[at] != '\\': // dst was full.
		case at+1 < len(src) && unescaped[src[at+1]] != 0:
			dst, at = append(dst, unescaped[src[at+1]]), at+2
		default:
			r, size := codePoint(src[at:])
			if size == 0 {
				return dst, at, false
			}
			dst, at = utf8.AppendRune(dst, r), at+size
		}
	}
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// codePoint reads a \u escape, or a pair of them. Half a pair becomes U+FFFD when it is appended.
func codePoint(src []byte) (r rune, size int) {
	if r = codeUnit(src); r < 0 {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, codeUnit(src[6:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func codeUnit(src []byte) rune {
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return -1
	}
	unit, err := strconv.ParseUint(string(src[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}
