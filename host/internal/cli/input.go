package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/llmhost/llmhost/host/internal/cli/terminal"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// maxInput is half of what a plugin's message may be, which leaves room for both a request and stdin.
	maxInput = 64 << 20
	// stdinPatience is how long stdin may stay open before the user is told what is holding up the call.
	stdinPatience = 3 * time.Second
)

// question is the part of run's arguments that makes the request.
type question struct {
	model, system, requestFile string
	words                      []string
}

func (a *app) request(ctx context.Context, q question) (*llm.Request, error) {
	return awaitInput(ctx, a.console, func() (*llm.Request, error) { return q.read(a.stdin) })
}

// awaitInput reads in the background, because a read cannot be cancelled.
func awaitInput[T any](ctx context.Context, console *terminal.Console, read func() (T, error)) (T, error) {
	var input, none T
	done := make(chan error, 1)
	go func() {
		var err error
		input, err = read()
		done <- err
	}()
	for slow := time.After(stdinPatience); ; {
		select {
		case err := <-done:
			return input, err
		case <-ctx.Done():
			return none, ctx.Err()
		case <-slow:
			console.Say(terminal.Dim, "Waiting for the end of the input. If none is meant, close stdin with </dev/null.")
		}
	}
}

func (q question) read(stdin *os.File) (*llm.Request, error) {
	prompt := strings.Join(q.words, " ")
	if !utf8.ValidString(prompt) || !utf8.ValidString(q.system) {
		return nil, errors.New("the prompt or --system is not UTF-8 text")
	}
	req, err := readRequest(q.requestFile, stdin)
	if err != nil {
		return nil, err
	}
	if q.requestFile != "-" && !terminal.IsTerminal(stdin) {
		piped, err := readText(stdin)
		if err != nil {
			return nil, fmt.Errorf("stdin: %w", err)
		}
		if prompt != "" && len(piped) > 0 {
			prompt += "\n\n"
		}
		prompt += string(piped)
	}
	if strings.TrimSpace(prompt) != "" {
		req.Messages = append(req.Messages, llm.User(prompt))
	} else if q.requestFile == "" {
		return nil, errors.New("there is no prompt: give one as an argument, on stdin or with --request")
	}
	// Before --system shifts the messages, so that an error counts them as the file does.
	if err := req.Validate(); err != nil {
		return nil, fmt.Errorf("--request %s: %w", q.requestFile, err)
	}
	if q.system != "" {
		req.Messages = slices.Insert(req.Messages, 0, llm.System(q.system))
	}
	if q.model != "" {
		req.Model = q.model
	}
	return req, nil
}

func readRequest(path string, stdin io.Reader) (*llm.Request, error) {
	if path == "" {
		return &llm.Request{}, nil
	}
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("--request: %w", err)
		}
		defer file.Close()
		source = file
	}
	req, err := decodeRequest(source)
	if err != nil {
		return nil, fmt.Errorf("--request %s: %w", path, err)
	}
	return req, nil
}

func decodeRequest(source io.Reader) (*llm.Request, error) {
	data, err := readText(source)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	var req llm.Request
	if err := decoder.Decode(&req); err != nil {
		return nil, explainJSON(err, data)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the request's closing brace")
	}
	return &req, nil
}

func explainJSON(err error, data []byte) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(e.Offset), e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %s cannot be a JSON %s", line(e.Offset), cmp.Or(e.Field, "the request"), e.Value)
	}
	if key, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		// The decoder gives no place, and a name that stands twice may be right in one of them.
		if bytes.Count(data, []byte(key)) != 1 {
			return fmt.Errorf("unknown field %s", key)
		}
		return fmt.Errorf("line %d: unknown field %s", line(int64(bytes.Index(data, []byte(key)))), key)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("ends before the request's closing brace")
	}
	if errors.Is(err, io.EOF) {
		return errors.New("is empty")
	}
	return err
}

func readText(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxInput+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxInput:
		return nil, fmt.Errorf("is over the limit of %d MiB", maxInput>>20)
	case !utf8.Valid(data):
		return nil, errors.New("is not UTF-8 text")
	}
	return data, nil
}
