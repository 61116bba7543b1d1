package provider

import (
	"bytes"
	"io"

	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// MaxEventBytes limits one event. A larger one fails as MALFORMED_RESPONSE.
	MaxEventBytes = 32 << 20
	// readBytes is small because each of thousands of open streams holds it. A stream
	// that fills its buffer has a backlog, and gets a larger one for larger batches.
	readBytes    = 1 << 10
	maxReadBytes = 16 << 10
)

// Event is one server-sent event with data. Its bytes are valid until the next one.
type Event struct {
	Name []byte
	Data []byte
}

// eventReader parses server-sent events, reusing its buffers.
type eventReader struct {
	body    io.Reader
	err     error
	buffer  []byte
	filled  bool // the last read filled the buffer
	unread  []byte
	partial []byte // the start of a line that spans reads
	afterCR bool
	begun   bool

	name, data []byte
	framed     bool   // the body has shown itself to be an event stream
	cutJSON    bool   // the body ended inside an event that may have held content
	stray      []byte // what is not part of any event, such as a bare JSON error
}

func newEventReader(body io.Reader) *eventReader {
	return &eventReader{body: body, buffer: make([]byte, readBytes)}
}

// next returns the next whole event. One that lacks its blank line is discarded.
func (r *eventReader) next() (Event, error) {
	r.name, r.data = r.name[:0], r.data[:0]
	for {
		line, err := r.line()
		if !r.begun {
			line, r.begun = trimBOM(line), true
		}
		switch {
		case err != nil:
			if !startsField(line) {
				r.keepStray(line)
			}
			r.cutJSON = bytes.Contains(r.data, []byte("{")) || startsField(line) && bytes.Contains(line, []byte("{"))
			return Event{}, err
		case len(line) > 0:
			r.field(line)
			if !r.framed && len(r.stray) >= maxErrorBytes {
				return Event{}, notEvents(dropCutWord(r.stray))
			}
		case len(bytes.TrimSpace(r.data)) > 0:
			return Event{Name: r.name, Data: r.data[:len(r.data)-1]}, nil
		default:
			r.name, r.data = r.name[:0], r.data[:0]
		}
	}
}

func (r *eventReader) field(line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "data":
		r.data, r.framed = append(append(r.data, value...), '\n'), true
	case "event":
		r.name, r.framed = append(r.name[:0], value...), true
	case "", "id", "retry":
	default:
		r.keepStray(line)
	}
}

func (r *eventReader) keepStray(line []byte) {
	if room := maxErrorBytes - len(r.stray); len(line) < room {
		r.stray = append(append(r.stray, line...), '\n')
	} else if room > 0 {
		r.stray = append(r.stray, dropCutWord(line[:room])...)
		r.stray = append(r.stray, bytes.Repeat([]byte(" "), maxErrorBytes-len(r.stray))...)
	}
}

// startsField reports whether a line that was cut could have belonged to an event stream.
func startsField(line []byte) bool {
	for _, start := range [...]string{"data:", "event:", "id:", "retry:", ":", bom} {
		if n := min(len(line), len(start)); string(line[:n]) == start[:n] {
			return true
		}
	}
	return false
}

// line returns the next line without its CR, LF or CRLF. With an error it returns the unfinished one.
func (r *eventReader) line() ([]byte, error) {
	r.partial = r.partial[:0]
	for {
		if len(r.unread) == 0 {
			if r.err != nil {
				return r.partial, r.err
			}
			r.read()
			continue
		}
		if r.afterCR && r.unread[0] == '\n' {
			r.unread = r.unread[1:]
		}
		piece, whole := r.cutLine()
		if len(r.data)+len(r.partial)+len(piece) > MaxEventBytes {
			return nil, llm.Failf(llm.CodeMalformedResponse, "an event is larger than %d MiB", MaxEventBytes>>20)
		}
		if whole && len(r.partial) == 0 {
			return piece, nil
		}
		if r.partial = append(r.partial, piece...); whole {
			return r.partial, nil
		}
	}
}

func (r *eventReader) read() {
	if r.filled && len(r.buffer) < maxReadBytes {
		r.buffer = make([]byte, 4*len(r.buffer))
	}
	n, err := r.body.Read(r.buffer)
	r.unread, r.filled, r.err = r.buffer[:n], n == len(r.buffer), err
}

// cutLine takes the unread bytes up to the first line ending, or all if there is none.
func (r *eventReader) cutLine() (piece []byte, whole bool) {
	piece, rest, whole := bytes.Cut(r.unread, []byte("\n"))
	cr := bytes.IndexByte(piece, '\r')
	if r.afterCR = cr >= 0; r.afterCR {
		piece, rest, whole = piece[:cr], r.unread[cr+1:], true
	}
	r.unread = rest
	return piece, whole
}

const bom = "\xef\xbb\xbf"

func trimBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte(bom)) }
