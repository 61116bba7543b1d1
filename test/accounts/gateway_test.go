package accounts_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const answer = "A whole answer."

// refusal is a business error.
type refusal struct {
	status, code int
	message      string
}

func noCredit() refusal   { return refusal{429, 14018, "no credits left"} }
func restricted() refusal { return refusal{403, 11140, "request illegal"} }

// account is what the gateway knows of a user.
type account struct {
	name string
	// key makes it an API key's account, with no sign-in.
	key string
	// shortLived makes the sign-in's token due for a refresh at once.
	shortLived bool
	// chatRefusal and refreshRefusal, if set, answer every such request.
	chatRefusal, refreshRefusal refusal

	chats, refreshes int
}

func (a *account) accessToken() string {
	return cmp.Or(a.key, fmt.Sprintf("access-%s-%s-%d", secretMark, a.name, a.refreshes))
}

func (a *account) refreshToken() string {
	return fmt.Sprintf("refresh-%s-%s-%d", secretMark, a.name, a.refreshes)
}

// gateway is one root of the service. A refresh ends both earlier tokens. The test
// fails if it is sent a token that is spent, another root's, or beside another's identity.
type gateway struct {
	*httptest.Server
	t *testing.T

	mu       sync.Mutex
	accounts map[string]*account
	// approved is the account whose tokens the next poll gets.
	approved      *account
	beforeRefresh func()
}

func newGateway(t *testing.T) *gateway {
	g := &gateway{t: t, accounts: map[string]*account{}, beforeRefresh: func() {}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v2/plugin/auth/state", g.start)
	mux.HandleFunc("GET /v2/plugin/auth/token", g.poll)
	mux.HandleFunc("GET /v2/plugin/login/account", g.identify)
	mux.HandleFunc("POST /v2/plugin/auth/token/refresh", g.refresh)
	mux.HandleFunc("POST /v2/chat/completions", g.chat)
	mux.HandleFunc("POST /chat/completions", g.chat)
	g.Server = httptest.NewServer(mux)
	t.Cleanup(g.Close)
	return g
}

// admit adds an account, and approves the next sign-in as that account.
func (g *gateway) admit(a account) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.accounts[a.name], g.approved = &a, &a
}

func (g *gateway) account(name string) account {
	g.mu.Lock()
	defer g.mu.Unlock()
	return *g.accounts[name]
}

func (g *gateway) onRefresh(hook func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.beforeRefresh = hook
}

func (g *gateway) start(w http.ResponseWriter, _ *http.Request) {
	succeed(w, `{"state":"s1","authUrl":"%s/approve?state=s1"}`, g.URL)
}

func (g *gateway) poll(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch a := g.approved; {
	case a == nil:
		refusal{200, 11217, "waiting"}.send(w, r)
	case a.shortLived:
		grant(w, a, 5)
	default:
		grant(w, a, 3600)
	}
	g.approved = nil
}

func (g *gateway) identify(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if a := g.holder(w, r, "Authorization", (*account).accessToken); a != nil {
		succeed(w, `{"uid":%q}`, a.name)
	}
}

func (g *gateway) refresh(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	hook := g.beforeRefresh
	g.mu.Unlock()
	hook()
	g.mu.Lock()
	defer g.mu.Unlock()
	if a := g.holder(w, r, "X-Refresh-Token", (*account).refreshToken); a != nil && !a.refreshRefusal.send(w, r) {
		a.refreshes++
		grant(w, a, 3600)
	}
}

func (g *gateway) chat(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	a := g.holder(w, r, "Authorization", (*account).accessToken)
	if a == nil {
		return
	}
	if user, domain := r.Header.Get("X-User-Id"), r.Header.Get("X-Domain"); a.key == "" && (user != a.name || domain != a.name+".test") {
		g.t.Errorf("the token of %s came with the user %q and the domain %q", a.name, user, domain)
	}
	if a.chats++; !a.chatRefusal.send(w, r) {
		mock.New(mock.Sequence(mock.Reply{Text: answer})).ServeHTTP(w, r)
	}
}

// holder finds whose token is in the header, or refuses the request. It needs g.mu.
func (g *gateway) holder(w http.ResponseWriter, r *http.Request, header string, token func(*account) string) *account {
	sent := strings.TrimPrefix(r.Header.Get(header), "Bearer ")
	for _, a := range g.accounts {
		if token(a) == sent {
			return a
		}
	}
	g.t.Errorf("%s got %q, which is spent or another root's", r.URL.Path, sent)
	refusal{401, 12153, "no such sign-in"}.send(w, r)
	return nil
}

// send reports whether there was a refusal. It quotes the request's tokens, as a careless provider may.
func (f refusal) send(w http.ResponseWriter, r *http.Request) bool {
	if f.status == 0 {
		return false
	}
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.status)
	fmt.Fprintf(w, `{"code":%d,"msg":%q}`, f.code, f.message+" "+r.Header.Get("Authorization")+" "+r.Header.Get("X-Refresh-Token"))
	return true
}

func grant(w http.ResponseWriter, a *account, seconds int) {
	succeed(w, `{"accessToken":%q,"refreshToken":%q,"expiresIn":%d,"refreshExpiresIn":86400,"domain":"%s.test"}`,
		a.accessToken(), a.refreshToken(), seconds, a.name)
}

func succeed(w http.ResponseWriter, dataFormat string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"code":0,"data":%s}`, fmt.Sprintf(dataFormat, args...))
}
