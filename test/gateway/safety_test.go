package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host/gateway"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestWithoutATokenOnlyLocalProgramsAreServed(t *testing.T) {
	s, d := serve(t, mock.Sequence(good)), doors[0]
	for header, status := range map[string]int{
		"Origin: https://page.example": http.StatusForbidden, "Origin: null": http.StatusForbidden, "Origin: http://localhost:3000": http.StatusForbidden,
		"Host: page.example": http.StatusForbidden, "Host: 127.0.0.1.page.example": http.StatusForbidden,
		"Origin: " + s.URL: http.StatusOK, "Host: localhost:4141": http.StatusOK, "Host: [::1]": http.StatusOK,
	} {
		s.Post(d.path, d.body("chat/m"), header).expect(t, status)
	}
}

func TestTheTokenIsNeededAndNeverGoesUpstream(t *testing.T) {
	s := serveWith(t, mock.Sequence(good), "", gateway.Options{Token: "the-token"})
	d := doors[2]
	s.Post(d.path, d.body("messages/m")).expect(t, http.StatusUnauthorized, "authentication_error")
	s.Post(d.path, d.body("messages/m"), "Authorization: Bearer the-toke").expect(t, http.StatusUnauthorized)
	s.do(s.request(http.MethodGet, "/v1/models", nil)).expect(t, http.StatusUnauthorized)
	s.do(s.request(http.MethodGet, "/healthz", nil)).expect(t, http.StatusOK)
	s.Post(d.path, d.body("messages/m"), "Authorization: bearer the-token").expect(t, http.StatusOK)
	s.Post(d.path+"?beta=true", d.body("messages/m"), "X-Api-Key: the-token", "Host: gateway.example").expect(t, http.StatusOK)
	for _, request := range s.Provider.Requests() {
		if seen := fmt.Sprint(request.Header); strings.Contains(seen, "the-token") || !strings.Contains(seen, providerKey) {
			t.Errorf("the provider got %s", seen)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEachLimitIsRefusedByName(t *testing.T) {
	s, path := serveWith(t, mock.Sequence(good), "", gateway.Options{ClientTimeout: 2 * time.Second}), doors[0].path
	s.Post(path, strings.Repeat("[", 100_000)).expect(t, http.StatusBadRequest, "deeper than 128")
	s.Post(path, `{"model":`).expect(t, http.StatusBadRequest, "ends too early")
	s.Post(path, `{"model":"chat/m","messages":[{"role":7}]}`).expect(t, http.StatusBadRequest, "messages[0].role")
	s.Post(path, "{}", "Content-Encoding: gzip").expect(t, http.StatusUnsupportedMediaType)
	s.Post(path, doors[0].body("chat/m"), "X-Llmhost-Delivery: soon").expect(t, http.StatusBadRequest, "live or atomic")
	s.Post(path, doors[0].body("nobody/m\r\nX-Evil: 1")).expect(t, http.StatusNotFound, "NO_ADAPTER")
	s.Post("/v1/embeddings", "{}").expect(t, http.StatusNotFound, "no endpoint")
	s.do(s.request(http.MethodGet, path, nil)).expect(t, http.StatusMethodNotAllowed)

	announced := s.request(http.MethodPost, path, io.LimitReader(endless{}, 65<<20), "Expect: 100-continue")
	announced.ContentLength = 65 << 20
	s.Client.Transport.(*http.Transport).ExpectContinueTimeout = time.Minute
	s.do(announced).expect(t, http.StatusRequestEntityTooLarge, "64 MiB")

	silent, writer := io.Pipe()
	defer writer.Close()
	go func() { _, _ = writer.Write([]byte("{")) }()
	s.do(s.request(http.MethodPost, path, silent)).expect(t, http.StatusRequestTimeout)
	if n := len(s.Provider.Requests()); n != 0 {
		t.Errorf("%d requests reached the provider", n)
	}
}

func TestCountingTokensAsksNoProvider(t *testing.T) {
	s := serve(t, mock.Sequence(good))
	body := fmt.Sprintf(`{"model":"m","messages":[{"role":"user","content":%q}]}`, strings.Repeat("four", 100)+"答案")
	s.Post("/v1/messages/count_tokens", body).expect(t, http.StatusOK, `{"input_tokens":106}`)
	if n := len(s.Provider.Requests()); n != 0 {
		t.Errorf("%d requests reached the provider", n)
	}
}
