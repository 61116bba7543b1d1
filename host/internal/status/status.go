// Package status is the gateway's read-only page and the JSON behind it, which
// `llmhost plugins` prints too. The gateway decides who may see them.
package status

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/journal"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var files embed.FS

// contentPolicy allows only the page's own files, and with Trusted Types no text can become markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// refusal is the body of any answer but 200. The gateway's own refusals have this shape too.
type refusal struct {
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

// Server answers the page's requests for data.
type Server struct {
	host  *host.Host
	spans map[string]*span
}

// New returns a server that tells of h.
func New(h *host.Host) *Server { return &Server{h, newSpans()} }

// ServeRunning answers with [Running].
func (s *Server) ServeRunning(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, Describe(s.host))
}

// ServeTraffic answers with the [Traffic] of the query's span.
func (s *Server) ServeTraffic(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.URL.Query().Get("span"), "1h")
	span := s.spans[name]
	if span == nil {
		refuse(w, http.StatusBadRequest, fmt.Sprintf("the span %.40q is not 1h, 24h or 7d", name))
		return
	}
	traffic, err := span.read(r.Context(), s.host.Journal())
	writeRecord(w, traffic, err)
}

// ServeCall answers with the [journal.Timeline] of the query's id, a call's or a provider's request's.
func (s *Server) ServeCall(w http.ResponseWriter, r *http.Request) {
	id := strings.TrimSpace(r.URL.Query().Get("id"))
	if id == "" {
		refuse(w, http.StatusBadRequest, "id must be a call id or a request id")
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	timeline, err := s.host.Journal().Timeline(ctx, id)
	writeRecord(w, timeline, err)
}

// WritePage writes the page under any status, since it can ask for a token. It holds no data.
func WritePage(w http.ResponseWriter, status int) { writeFile(w, status, "index.html") }

// ServeAsset answers with the script, style sheet or icon that the path ends in.
func ServeAsset(w http.ResponseWriter, r *http.Request) {
	writeFile(w, http.StatusOK, path.Base(r.URL.Path))
}

func writeFile(w http.ResponseWriter, status int, name string) {
	content, err := files.ReadFile("page/" + name)
	if err != nil {
		refuse(w, http.StatusNotFound, fmt.Sprintf("the status page has no file %.100q", name))
		return
	}
	// Not package mime, which believes the system's tables.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	write(w, status, types[path.Ext(name)]+"; charset=utf-8", content)
}

func writeRecord[T any](w http.ResponseWriter, record T, err error) {
	switch {
	case errors.Is(err, journal.ErrNotFound):
		refuse(w, http.StatusNotFound, err.Error())
	case errors.Is(err, context.DeadlineExceeded):
		refuse(w, http.StatusServiceUnavailable, fmt.Sprint("the journal did not answer within ", patience))
	case err != nil:
		refuse(w, http.StatusServiceUnavailable, "the journal cannot be read: "+err.Error())
	default:
		writeJSON(w, http.StatusOK, record)
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	var body refusal
	body.Error.Message = message
	writeJSON(w, status, body)
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	body, err := json.Marshal(value)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	write(w, status, "application/json", body)
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(body) //nolint:gosec // It is JSON or an embedded file, and a client that has left needs no answer.
}
