package protocol

import (
	"bytes"

	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// Codec is gRPC's protobuf codec, with short cuts for the two messages of a stream: [Call]
// and [Batch]. The bytes are plain protobuf, so the other side need not know of it.
func Codec() encoding.CodecV2 { return codec{encoding.GetCodecV2(protocodec.Name)} }

type codec struct{ encoding.CodecV2 }

type shortCut interface {
	marshal() (mem.BufferSlice, error)
	unmarshal(data []byte) error
}

func (c codec) Marshal(message any) (mem.BufferSlice, error) {
	if m, ok := message.(shortCut); ok {
		return m.marshal()
	}
	return c.CodecV2.Marshal(message)
}

func (c codec) Unmarshal(data mem.BufferSlice, message any) error {
	m, ok := message.(shortCut)
	if !ok {
		return c.CodecV2.Unmarshal(data, message)
	}
	// gRPC reuses its buffers. Join copies them without clearing its own first.
	frames := make([][]byte, 0, 4)
	for _, frame := range data {
		frames = append(frames, frame.ReadOnlyData())
	}
	return m.unmarshal(bytes.Join(frames, nil))
}
