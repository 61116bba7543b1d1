package sdk

import (
	"crypto/rand"
	"io"
	"slices"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// maxBatchBytes keeps a batch of many deltas far below gRPC's message limit.
	maxBatchBytes = 1 << 20
	// aliveInterval keeps a large event, read in many pieces, from becoming a flood of empty batches.
	aliveInterval = 10 * time.Millisecond
)

// Writer turns what a provider says into chunks that keep the grammar: it numbers,
// opens and closes blocks, and sends usage once. It is not safe for concurrent use.
//
// Its methods return no error. If the host stops listening, the call's context ends.
type Writer struct {
	send       func([]llm.Chunk) error
	err        error
	batch      []llm.Chunk
	batchBytes int
	batching   bool
	lastSent   time.Time

	opened          int
	open            []*Block
	text, reasoning *Block
	usage           *llm.Usage
	finish          *llm.Finish
}

// Run calls stream with a new writer, and ends what it wrote with exactly one finish,
// which it returns. Send gets each batch and must not keep it. [Serve] uses Run for
// every attempt; use it to test an adapter or a decoder without a host.
func Run(send func([]llm.Chunk) error, stream func(out *Writer) error) *llm.Finish {
	w := &Writer{send: send}
	finish := w.outcome(stream(w))
	w.batching = true
	for finish.Failure == nil && len(w.open) > 0 {
		w.open[0].End()
	}
	if w.usage != nil {
		w.emit(llm.Chunk{Kind: llm.ChunkUsage, Usage: w.usage})
	}
	w.batch = append(w.batch, llm.Chunk{Kind: llm.ChunkFinish, Finish: finish})
	w.flush()
	return finish
}

func (w *Writer) outcome(err error) *llm.Finish {
	switch {
	case err != nil:
		return llm.Failed(asFailure(err))
	case w.finish == nil:
		return llm.Failed(llm.Failf(llm.CodePluginProtocol, "the adapter returned without calling Finish").WithOrigin(llm.OriginPlugin))
	default:
		return w.finish
	}
}

// Text adds to the answer's text, in a block that opens on first use.
func (w *Writer) Text(delta string) {
	if delta != "" {
		w.TextBlock().Write(delta)
	}
}

// Reasoning adds to the model's reasoning, in a block that opens on first use.
func (w *Writer) Reasoning(delta string) {
	if delta != "" {
		w.ReasoningBlock().Write(delta)
	}
}

// TextBlock returns the block that [Writer.Text] writes to, opening it if need be.
// End it to make the next text a block of its own.
func (w *Writer) TextBlock() *Block {
	if w.text == nil || w.text.ended {
		w.text = w.Open(llm.BlockText)
	}
	return w.text
}

// ReasoningBlock is [Writer.TextBlock] for reasoning.
func (w *Writer) ReasoningBlock() *Block {
	if w.reasoning == nil || w.reasoning.ended {
		w.reasoning = w.Open(llm.BlockReasoning)
	}
	return w.reasoning
}

// Open starts a text, reasoning or opaque block, for providers that mark their blocks.
func (w *Writer) Open(kind llm.BlockKind) *Block { return w.start(&llm.Block{Kind: kind}) }

// OpenToolCall starts a tool call, with any arguments that it already has. Write
// the rest of them to the block. A call without an ID gets a new one.
func (w *Writer) OpenToolCall(call llm.ToolCall) *Block {
	if call.ID == "" {
		call.ID = "call_" + rand.Text()
	}
	arguments := call.Arguments
	call.Arguments = ""
	b := w.start(&llm.Block{Kind: llm.BlockToolCall, ToolCall: &call})
	b.Write(arguments)
	return b
}

func (w *Writer) start(block *llm.Block) *Block {
	b := &Block{writer: w, index: w.opened, delta: block.Kind.Delta()}
	w.opened++
	w.open = append(w.open, b)
	w.emit(llm.Chunk{Kind: llm.ChunkBlockStart, Index: b.index, Block: block})
	return b
}

// Info passes on what the provider's response headers said.
func (w *Writer) Info(info llm.ResponseInfo) {
	w.emit(llm.Chunk{Kind: llm.ChunkResponseInfo, Info: &info})
}

// Usage sets the token counts. The last call wins.
func (w *Writer) Usage(usage llm.Usage) { w.usage = &usage }

// Finish declares the answer whole. It takes effect when the adapter returns nil,
// which also ends the blocks that are still open.
func (w *Writer) Finish(finish llm.Finish) { w.finish = &finish }

// Alive tells the host that the provider is still there, though it has nothing new.
func (w *Writer) Alive() {
	if len(w.batch) > 0 || time.Since(w.lastSent) >= aliveInterval {
		w.flush()
	}
}

// Batched wraps the provider's response body. From then on, all that is written
// between two reads travels as one message, just before the read that may block.
// Bytes that give no chunk, such as keep-alives, count as [Writer.Alive].
// Without it, each chunk is sent as it is written.
func (w *Writer) Batched(body io.Reader) io.Reader {
	w.batching = true
	return &batchedReader{writer: w, body: body}
}

type batchedReader struct {
	writer *Writer
	body   io.Reader
}

func (r *batchedReader) Read(p []byte) (int, error) {
	if r.writer.Alive(); r.writer.err != nil {
		return 0, r.writer.err
	}
	return r.body.Read(p)
}

func (w *Writer) emit(c llm.Chunk) {
	w.batch = append(w.batch, c)
	w.batchBytes += len(c.Text)
	if !w.batching || w.batchBytes >= maxBatchBytes {
		w.flush()
	}
}

func (w *Writer) flush() {
	if w.err == nil {
		w.err = w.send(w.batch)
	}
	clear(w.batch)
	w.batch, w.batchBytes, w.lastSent = w.batch[:0], 0, time.Now()
}

// Block is an open block of an answer.
type Block struct {
	// Replay is state that the provider wants back with this block. Set it before End.
	Replay *llm.Replay
	// Extra is an opaque block's content, or unmodelled fields. Set it before End.
	Extra *llm.Extra

	writer *Writer
	index  int
	delta  llm.ChunkKind
	ended  bool
}

// Index is the block's number, for [llm.BlockReplay].
func (b *Block) Index() int { return b.index }

// Write adds a piece of text, reasoning or arguments. Writing to a block that has
// ended or is opaque is a bug, and panics rather than lose the text.
func (b *Block) Write(delta string) {
	if delta == "" {
		return
	}
	if b.ended || b.delta == "" {
		panic("sdk: Write to a block that has ended or is opaque")
	}
	b.writer.emit(llm.Chunk{Kind: b.delta, Index: b.index, Text: delta})
}

// End closes the block. Further calls do nothing.
func (b *Block) End() {
	if b.ended {
		return
	}
	b.ended = true
	if w := b.writer; w.open[0] == b {
		w.open = w.open[1:]
	} else {
		w.open = slices.DeleteFunc(w.open, func(other *Block) bool { return other == b })
	}
	end := llm.Chunk{Kind: llm.ChunkBlockEnd, Index: b.index}
	if b.Replay != nil || b.Extra != nil {
		end.Block = &llm.Block{Replay: b.Replay, Extra: b.Extra}
	}
	b.writer.emit(end)
}
