package terminal

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	ctrlC      = "\x03"
	// clearTyped is Ctrl-E and Ctrl-U.
	clearTyped = "\x05\x15"
	// maxInline is the longest paste, in bytes, that is put in the line as it is.
	maxInline = 500
)

// keys stands between the keyboard and the line editor, which would take Ctrl-C for
// the end of the input, and each line of a paste for a message.
type keys struct {
	source  *bufio.Reader
	onKey   func()
	pending strings.Reader
	// folded holds pairs of a label and the text that it stands for.
	folded []string
}

func (k *keys) Read(p []byte) (int, error) {
	for k.pending.Len() == 0 {
		key, err := k.next()
		if err != nil {
			return 0, err
		}
		k.onKey()
		k.pending.Reset(key)
	}
	return k.pending.Read(p)
}

func (k *keys) next() (string, error) {
	if k.skip(pasteStart) {
		return k.paste()
	}
	if k.skip(ctrlC) {
		return clearTyped, nil
	}
	b, err := k.source.ReadByte()
	return string([]byte{b}), err
}

// skip consumes sequence if it comes next. It waits for no byte past the first that differs.
func (k *keys) skip(sequence string) bool {
	for n := 1; n <= len(sequence); n++ {
		if ahead, _ := k.source.Peek(n); string(ahead) != sequence[:n] {
			return false
		}
	}
	_, err := k.source.Discard(len(sequence))
	return err == nil
}

func (k *keys) paste() (string, error) {
	var pasted []byte
	for !bytes.HasSuffix(pasted, []byte(pasteEnd)) {
		b, err := k.source.ReadByte()
		if err != nil {
			return "", err
		}
		pasted = append(pasted, b)
	}
	text := strings.TrimSuffix(string(pasted), pasteEnd)
	return k.fold(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), nil
}

// fold returns text if one line can show it, and otherwise a label that stands for it.
func (k *keys) fold(text string) string {
	if len(text) <= maxInline && !strings.ContainsFunc(text, func(r rune) bool { return isControl(r) || r == utf8.RuneError }) {
		return text
	}
	size := fmt.Sprint(utf8.RuneCountInString(text), " characters")
	if breaks := strings.Count(strings.TrimSuffix(text, "\n"), "\n"); breaks > 0 {
		size = fmt.Sprint(breaks+1, " lines")
	}
	label := fmt.Sprintf("[paste %d: %s]", len(k.folded)/2+1, size)
	k.folded = append(k.folded, label, text)
	return label
}

func (k *keys) unfold(line string) string { return strings.NewReplacer(k.folded...).Replace(line) }
