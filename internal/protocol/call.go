package protocol

import (
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// Call stands for a StreamRequest under [Codec]. Agents resend their whole history with each,
// so its text is written and read here without a copy. The generated code does the rest.
type Call struct {
	Route      string
	Request    *llm.Request
	Credential llm.Credential
}

// Field numbers of plugin.proto, which can never change.
const (
	callRequest     field = 2
	requestMessages field = 2
	messageRole     field = 1
	messageBlocks   field = 2
	blockText       field = 1
	blockToolResult field = 6
	resultCallID    field = 1
	resultBlocks    field = 2
)

func (c *Call) marshal() (mem.BufferSlice, error) {
	settings := *c.Request
	settings.Messages = nil
	var w writer
	w.generated(&pb.StreamRequest{Route: c.Route, Credential: CredentialToProto(c.Credential)})
	request := w.open(callRequest)
	w.generated(RequestToProto(&settings))
	for _, m := range c.Request.Messages {
		message := w.open(requestMessages)
		if m.Extra == nil {
			w.number(messageRole, int32(roles.number(m.Role)))
			w.blocks(messageBlocks, m.Blocks)
		} else {
			w.generated(messageToProto(m))
		}
		w.close(message)
	}
	w.close(request)
	return w.buffers(), w.err
}

func (w *writer) blocks(in field, blocks []llm.Block) {
	for i := range blocks {
		b, block := &blocks[i], w.open(in)
		switch plain := b.Cache == "" && b.Replay == nil && b.Extra == nil; {
		case plain && b.Kind == llm.BlockText:
			w.text(blockText, b.Text)
		case plain && b.Kind == llm.BlockToolResult && !b.ToolResult.IsError:
			result := w.open(blockToolResult)
			w.text(resultCallID, b.ToolResult.CallID)
			w.blocks(resultBlocks, b.ToolResult.Blocks)
			w.close(result)
		default:
			w.generated(blockToProto(*b))
		}
		w.close(block)
	}
}

// unmarshal keeps data, which must not change afterwards. It trusts the host to send UTF-8.
func (c *Call) unmarshal(data []byte) error {
	var messages []llm.Message
	var settings []byte
	outer, err := sift(data, callRequest, func(request []byte) error {
		rest, err := sift(request, requestMessages, func(data []byte) error {
			message, err := readMessage(data)
			messages = append(messages, message)
			return err
		})
		settings = append(settings, rest...)
		return err
	})
	var call pb.StreamRequest
	if err == nil {
		err = proto.Unmarshal(append(appendHeader(outer, callRequest, len(settings)), settings...), &call)
	}
	*c = Call{call.GetRoute(), RequestFromProto(call.GetRequest()), CredentialFromProto(call.GetCredential())}
	c.Request.Messages = messages
	return err
}

func readMessage(data []byte) (llm.Message, error) {
	if message, ok := plainMessage(data); ok {
		return message, nil
	}
	var message pb.Message
	err := proto.Unmarshal(data, &message)
	return messageFromProto(&message), err
}

// plainMessage reads a role and blocks that hold only text, or a tool's result in text.
func plainMessage(data []byte) (m llm.Message, ok bool) {
	role, data := cutSmallNumber(data, messageRole)
	for m.Role = roles.name(pb.Role(Int32(role))); len(data) > 0; {
		var content []byte
		if content, data, ok = cutField(data, messageBlocks); !ok {
			return m, false
		}
		block, ok := plainText(content)
		if !ok {
			block, ok = plainResult(content)
		}
		if m.Blocks = append(m.Blocks, block); !ok {
			return m, false
		}
	}
	return m, true
}

func plainText(block []byte) (llm.Block, bool) {
	text, rest, ok := cutField(block, blockText)
	return llm.Text(shared(text)), ok && len(rest) == 0
}

func plainResult(block []byte) (llm.Block, bool) {
	data, rest, ok := cutField(block, blockToolResult)
	id, data, _ := cutField(data, resultCallID)
	result := &llm.ToolResult{CallID: shared(id)}
	for ok = ok && len(rest) == 0; ok && len(data) > 0; {
		var content []byte
		var text llm.Block
		content, data, _ = cutField(data, resultBlocks)
		text, ok = plainText(content)
		result.Blocks = append(result.Blocks, text)
	}
	return llm.Block{Kind: llm.BlockToolResult, ToolResult: result}, ok
}
