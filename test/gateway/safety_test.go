package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/llmhost/llmhost/host/gateway"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

func TestWithoutATokenOnlyLocalProgramsAreServed(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
	s := serve(t, mock.Sequence(good))
	body := fmt.Sprintf(`{"model":"m","messages":[{"role":"user","content":%q}]}`, strings.Repeat("four", 100)+"答案")
	s.Post("/v1/messages/count_tokens", body).expect(t, http.StatusOK, `{"input_tokens":106}`)
	if n := len(s.Provider.Requests()); n != 0 {
		t.Errorf("%d requests reached the provider", n)
	}
}

// postRaw announces a body of one length and sends one of another, and only then reads.
func (s *site) postRaw(announced, sent int64, header string) int {
	s.t.Helper()
	address := strings.TrimPrefix(s.URL, "http://")
	conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", address)
	check(s.t, err)
	defer conn.Close()
	check(s.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	head := fmt.Sprintf("POST /v1/messages HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n%s\r\n\r\n", address, announced, header)
	_, err = io.Copy(conn, io.MultiReader(strings.NewReader(head), io.LimitReader(endless{}, sent)))
	check(s.t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(s.t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	check(s.t, err)
	return response.StatusCode
}

func TestARefusalReachesAClientThatIsStillSending(t *testing.T) {
	t.Parallel()
	s := serveWith(t, mock.Sequence(good), "", gateway.Options{Token: "the-token"})
	if got := s.postRaw(100, 1, "X-Api-Key: wrong"); got != http.StatusUnauthorized {
		t.Errorf("a body that stalls got %d", got)
	}
	if got := s.postRaw(65<<20, 65<<20, "X-Api-Key: the-token"); got != http.StatusRequestEntityTooLarge {
		t.Errorf("a body that is too large got %d", got)
	}
}

func TestAServedRequestKeepsItsConnection(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(good))
	response, err := s.Client.Do(s.request(http.MethodPost, doors[0].path, strings.NewReader(doors[0].body("chat/m"))))
	check(t, err)
	defer response.Body.Close()
	if response.Close {
		t.Error("the connection is to be closed")
	}
}

func TestACredentialInAnUnusualPlaceNeverGoesUpstream(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(good))
	for i, route := range []string{"chat", "responses", "messages"} {
		s.Post(doors[i].path, `{"api_key":"the-token",`+doors[i].body(route + "/m")[1:], "Anthropic-Api-Key: the-token").expect(t, http.StatusOK)
		if seen := fmt.Sprint(s.Provider.Requests()[i].Header, s.LastBody()); strings.Contains(seen, "the-token") {
			t.Errorf("%s got %s", route, seen)
		}
	}
}

func TestASharedPathRefusesInTheClientsShape(t *testing.T) {
	t.Parallel()
	s := serve(t, mock.Sequence(good))
	s.Post("/v1/messages/batches", "{}", "Anthropic-Version: 2023-06-01").expect(t, http.StatusNotFound, `{"type":"error"`, "not_found_error")
}
