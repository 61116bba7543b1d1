package mock

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// maxBody is above the largest request that a host can pass to an adapter.
const maxBody = 256 << 20

// Provider is the faulty provider as an [http.Handler]. It keeps nothing of a
// request, so it suits long runs. [Start] gives one that listens and records.
type Provider struct {
	script    Script
	responses atomic.Int64
	answers   atomic.Int64
}

// New returns a provider that replies as script says.
func New(script Script) *Provider { return &Provider{script: script} }

// ServeHTTP answers one request. Every response has an X-Request-Id.
func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Request-Id", "mock-"+strconv.FormatInt(p.responses.Add(1), 10))
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/models") {
		_, _ = io.WriteString(w, `{"object":"list","data":[{"id":"`+Model+`","object":"model","created":0,"owned_by":"llmhost"}],`+
			`"models":[{"name":"models/`+Model+`","supportedGenerationMethods":["generateContent"]}]}`)
		return
	}
	wire, ok := wireAt(r.URL.Path)
	if !ok || r.Method != http.MethodPost {
		x := exchange{w: w, wire: chatWire()}
		x.refuse(apiError{http.StatusNotFound, "not_found", "There is no " + r.Method + " " + r.URL.Path + "."})
		return
	}
	x := exchange{w: w, wire: wire}
	var err error
	if x.req, err = readRequest(w, r); err != nil {
		x.refuse(unreadable(err))
		return
	}
	x.req.Number = int(p.answers.Add(1))
	x.reply = p.script(x.req)
	x.play()
}

func readRequest(w http.ResponseWriter, r *http.Request) (Request, error) {
	req := Request{At: time.Now(), Path: r.URL.Path, Header: r.Header, Closed: r.Context().Done()}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return req, err
	}
	var fields struct {
		Model  string `json:"model"`
		Stream bool   `json:"stream"`
	}
	err = json.Unmarshal(body, &fields)
	req.Body, req.Model, req.Stream = body, fields.Model, fields.Stream
	if model, stream, ok := geminiCall(req.Path); ok {
		req.Model, req.Stream = model, stream
	}
	return req, err
}

func unreadable(err error) apiError {
	status := http.StatusBadRequest
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		status = http.StatusRequestEntityTooLarge
	}
	return apiError{status, "invalid_request_error", "The request cannot be read: " + err.Error()}
}
