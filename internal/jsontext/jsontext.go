// Package jsontext escapes and unescapes JSON strings. Nearly all of a request
// is string, so these two loops decide what a large prompt costs.
package jsontext

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// The letters of the two-byte escapes, and the reverse.
var (
	escaped   = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
	unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
)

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
		if len(src) > readAhead {
			dst = slices.Grow(dst, len(src)+writeAhead)
			written, read := escapeBlocks(dst[len(dst):cap(dst)], src)
			dst, src = dst[:len(dst)+written], src[read:]
		}
		switch c := src[0]; {
		case escaped[c] != 0:
			dst = append(dst, '\\', escaped[c])
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		default:
			dst = append(dst, c)
		}
		src = src[1:]
	}
	return dst
}

// AppendUnquoted appends the text of the JSON string that src starts with, and returns the
// length of that string. If it is not valid, the length is that of the part before the mistake.
// It may write past the result, within the capacity of dst.
func AppendUnquoted(dst, src []byte) (_ []byte, length int, ok bool) {
	for at := 1; ; {
		if at+readAhead < len(src) && src[at] != '\\' { // Text that is all \u escapes gains nothing.
			written, read := unescapeBlocks(dst[len(dst):cap(dst)], src[at:])
			dst, at = dst[:len(dst)+written], at+read
		}
		switch {
		case at == len(src) || src[at] < ' ':
			return dst, at, false
		case src[at] == '"':
			return dst, at + 1, true
		case src[at] != '\\':
			dst, at = append(dst, src[at]), at+1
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
	var unit [2]byte
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return -1
	}
	if _, err := hex.Decode(unit[:], src[2:6]); err != nil {
		return -1
	}
	return rune(binary.BigEndian.Uint16(unit[:]))
}
