package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// trailerPatience is the wait for what may follow a whole answer, such as usage.
	trailerPatience = time.Second
	// drainPatience is the wait for the end of a body, which frees its connection for reuse.
	drainPatience = 20 * time.Millisecond
)

// Decoder turns the events of one wire format into calls of an [sdk.Writer].
// Its methods fail with an [*Error] for what the provider reported, and otherwise
// with an [*llm.Failure].
type Decoder interface {
	// Event takes the next event and says how far the stream has come.
	Event(Event) (Progress, error)
	// End is called once no event will follow, even if the connection broke. It calls
	// [sdk.Writer.Finish] if the answer is whole, and otherwise returns [ErrIncomplete].
	End() error
}

// Progress is how far a stream has come.
type Progress int

// The states of a stream.
const (
	Streaming Progress = iota // more is expected
	Trailing                  // the answer is whole; usage or a sentinel gets a second to follow
	Done                      // nothing more is read
)

// ErrIncomplete says that a stream ended too early. It becomes TRANSPORT.
var ErrIncomplete = errors.New("the stream ended before its terminal event")

// Malformed returns the failure for a whole event that does not parse.
func Malformed(data []byte, cause error) *llm.Failure {
	return llm.Failf(llm.CodeMalformedResponse, "an event does not parse (%v): %s", cause, data)
}

// Stream sends the request and passes the response's events to decoder, which
// writes to out. An error is an [*llm.Failure], ready for an adapter to return.
func (c *Client) Stream(ctx context.Context, request Request, decoder Decoder, out *sdk.Writer) error {
	x := newExchange(request)
	defer x.close()
	if err := x.open(ctx, c, "text/event-stream"); err != nil {
		if info := x.info(); info.Extra != nil { // Such as the rate limits that come with a 429.
			out.Info(info)
		}
		return x.failure(ctx, err)
	}
	body := out.Batched(x.body)
	if info := x.info(); info != (llm.ResponseInfo{}) {
		out.Info(info)
	}
	if err := Decode(body, &pacedDecoder{decoder, x.body}); err != nil {
		return x.failure(ctx, err)
	}
	x.body.patience = drainPatience
	_, _ = io.CopyN(io.Discard, x.body, maxErrorBytes) // At worst the connection is not reused.
	return nil
}

// pacedDecoder limits the wait for more events while the answer is whole.
type pacedDecoder struct {
	Decoder
	body *patientBody
}

func (d *pacedDecoder) Event(event Event) (Progress, error) {
	progress, err := d.Decoder.Event(event)
	if progress != Trailing {
		d.body.patience = 0
	} else if d.body.patience == 0 {
		d.body.patience = trailerPatience
	}
	return progress, err
}

// Decode is the part of [Client.Stream] that needs no network: it passes the server-sent
// events of body to decoder. Its errors are not yet classified or cleared of secrets.
func Decode(body io.Reader, decoder Decoder) error {
	events := newEventReader(body)
	progress := Streaming
	for {
		event, err := events.next()
		if err != nil {
			return endEarly(events, decoder, progress, err)
		}
		if progress, err = decoder.Event(event); err != nil {
			return err
		}
		if progress == Done {
			return end(events, decoder)
		}
	}
}

// end lets an error outside the framing of events overrule the decoder.
func end(events *eventReader, decoder Decoder) error {
	if e := FindError(events.stray); e != nil {
		return e
	}
	return decoder.End()
}

func endEarly(events *eventReader, decoder Decoder, progress Progress, cause error) error {
	if _, refused := errors.AsType[*llm.Failure](cause); refused {
		return cause
	}
	err := end(events, decoder)
	if err == nil && progress == Streaming && events.cutJSON {
		err = ErrIncomplete // The decoder would settle for what it has, but more was on its way.
	}
	switch {
	case !errors.Is(err, ErrIncomplete):
		return err
	case !errors.Is(cause, io.EOF):
		return fmt.Errorf("%w: %w", err, cause)
	case !events.framed && len(bytes.TrimSpace(events.stray)) > 0:
		return notEvents(events.stray)
	default:
		return err
	}
}

func notEvents(body []byte) *llm.Failure {
	return llm.Failf(llm.CodeMalformedResponse, "the response is not an event stream; check baseURL: %s", plainText(body))
}
