package protocol

import (
	"cmp"
	"fmt"
	"unsafe"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// field is a number up to 15, whose tag is one byte.
type field = protowire.Number

const (
	// lengthBytes is the room that is left for a length which is not known yet. A varint may be padded.
	lengthBytes = 5
	// lendFrom is the size from which a text costs more to copy than to pass by itself.
	lendFrom = 1 << 10
)

// writer makes a message out of bytes of its own, and of long texts that it only points to.
type writer struct {
	own       []byte
	lent      []loan
	lentBytes int
	err       error
}

// loan is a text that belongs at an offset of the writer's own bytes.
type loan struct {
	at   int
	text string
}

// mark is where a nested message's content starts: in the writer's own bytes, and in all.
type mark struct{ own, all int }

func (w *writer) open(f field) mark {
	w.own = append(protowire.AppendTag(w.own, f, protowire.BytesType), make([]byte, lengthBytes)...)
	return mark{len(w.own), len(w.own) + w.lentBytes}
}

func (w *writer) close(m mark) {
	size := len(w.own) + w.lentBytes - m.all
	for i := range lengthBytes {
		w.own[m.own-lengthBytes+i] = byte(size>>(7*i)&0x7f) | 0x80
	}
	w.own[m.own-1] &^= 0x80
}

func (w *writer) number(f field, n int32) {
	w.own = protowire.AppendVarint(protowire.AppendTag(w.own, f, protowire.VarintType), uint64(n)) //nolint:gosec // Protobuf extends the sign so.
}

func (w *writer) text(f field, text string) {
	text = Text(text)
	if w.own = appendHeader(w.own, f, len(text)); len(text) < lendFrom {
		w.own = append(w.own, text...)
		return
	}
	w.lent, w.lentBytes = append(w.lent, loan{len(w.own), text}), w.lentBytes+len(text)
}

// generated adds the fields of a message to the one that is open.
func (w *writer) generated(message proto.Message) {
	own, err := proto.MarshalOptions{}.MarshalAppend(w.own, message)
	if w.err = cmp.Or(w.err, err); err == nil {
		w.own = own
	}
}

func (w *writer) buffers() mem.BufferSlice {
	buffers, from := make(mem.BufferSlice, 0, 2*len(w.lent)+1), 0
	for _, l := range w.lent {
		text := unsafe.Slice(unsafe.StringData(l.text), len(l.text)) //nolint:gosec // gRPC only reads it.
		buffers, from = append(buffers, mem.SliceBuffer(w.own[from:l.at]), mem.SliceBuffer(text)), l.at
	}
	return append(buffers, mem.SliceBuffer(w.own[from:]))
}

func fieldSize(contentSize int) int { return 1 + protowire.SizeBytes(contentSize) }

func appendHeader(data []byte, f field, contentSize int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(data, f, protowire.BytesType), uint64(contentSize)) //nolint:gosec // A size is not negative.
}

// cutField takes a string or a message from the start of data, if that field is there and whole.
func cutField(data []byte, f field) (content, rest []byte, ok bool) {
	if len(data) == 0 || uint64(data[0]) != protowire.EncodeTag(f, protowire.BytesType) {
		return nil, data, false
	}
	content, size := protowire.ConsumeBytes(data[1:])
	if size < 0 {
		return nil, data, false
	}
	return content, data[1+size:], true
}

// cutSmallNumber takes a number below 128 from the start of data, if that field is there.
func cutSmallNumber(data []byte, f field) (n int, rest []byte) {
	if len(data) < 2 || uint64(data[0]) != protowire.EncodeTag(f, protowire.VarintType) || data[1] >= 0x80 {
		return 0, data
	}
	return int(data[1]), data[2:]
}

// sift gives take the content of each field f of a message, and returns a copy of the other fields.
func sift(data []byte, f field, take func(content []byte) error) (others []byte, err error) {
	for len(data) > 0 && err == nil {
		number, kind, size := protowire.ConsumeField(data)
		switch {
		case size < 0:
			return nil, protowire.ParseError(size)
		case !number.IsValid():
			return nil, fmt.Errorf("%d is no field number", number)
		case number == f && kind == protowire.BytesType:
			_, _, tagSize := protowire.ConsumeTag(data)
			content, _ := protowire.ConsumeBytes(data[tagSize:])
			err = take(content)
		default:
			others = append(others, data[:size]...)
		}
		data = data[size:]
	}
	return others, err
}

// shared is text without a copy, from a buffer that was made for this message alone.
func shared(text []byte) string {
	return unsafe.String(unsafe.SliceData(text), len(text)) //nolint:gosec // Nothing writes to that buffer.
}
