package main

import (
	"context"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	started = `{"code":0,"msg":"OK","data":{"state":"s&1","authUrl":"https://sign.invalid/in"}}`
	waiting = `{"code":11217,"msg":"waiting"}`
	granted = `{"code":0,"data":{"access_token":"access","refreshToken":"again","expiresIn":"3600","domain":"d"}}`
)

func TestLoginPollsThroughFaults(t *testing.T) {
	g := startGateway(t, reply{body: started}, reply{body: waiting}, reply{status: 502}, reply{status: hangUp}, reply{body: granted},
		reply{body: `{"code":0,"data":{"uid":42,"nickname":"小\n明","enterpriseId":""}}`})
	var shown string
	got, err := g.adapter(t, "").Login(t.Context(), func(p llm.LoginPrompt) { shown += p.URL })
	if err != nil || shown != "https://sign.invalid/in" || time.Until(got.Expires).Round(time.Hour) != time.Hour {
		t.Fatal(err, shown, got.Expires)
	}
	want := llm.Credential{ID: "小 明 (42)", Secret: "access", Expires: got.Expires,
		Fields: map[string]string{fieldRoot: g.url, fieldDomain: "d", fieldUID: "42", fieldRefreshToken: "again"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	wantIn(t, g.requests()[0], "POST /v2/plugin/auth/state?platform=CLI", "X-No-Authorization: true")
	wantIn(t, g.requests()[5], "GET /v2/plugin/login/account?state=s%261", "Bearer access", "X-Domain: d")
}

func TestLoginKeepsItsTokensWhenTheLookupFails(t *testing.T) {
	g := startGateway(t, reply{body: started}, reply{body: granted}, reply{status: 500})
	var last string
	got, err := g.adapter(t, "").Login(t.Context(), func(p llm.LoginPrompt) { last = p.Message })
	if err != nil || got.ID == "" || got.Secret != "access" || got.Fields[fieldRefreshToken] != "again" {
		t.Fatal(got, err)
	}
	wantIn(t, last, "could not be read")
}

func TestLoginEndsOnRefusalDeadlineOrCancellation(t *testing.T) {
	ignore := func(llm.LoginPrompt) {}
	_, err := startGateway(t, reply{body: started}, reply{body: `{"code":9,"msg":"denied"}`}).adapter(t, "").Login(t.Context(), ignore)
	wantFailure(t, err, llm.CodeAuth, "denied")

	a := startGateway(t, reply{body: started}, reply{body: waiting}).adapter(t, "")
	a.loginPatience = -1
	_, err = a.Login(t.Context(), ignore)
	wantFailure(t, err, llm.CodeTimeout, "not approved")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = startGateway(t, reply{body: started}).adapter(t, "").Login(ctx, func(llm.LoginPrompt) { cancel() })
	wantFailure(t, err, llm.CodeAborted)
}

func (g *gateway) login() llm.Credential {
	return llm.Credential{ID: "me", Secret: "stale", Expires: time.Unix(1, 0),
		Fields: map[string]string{fieldRoot: g.url, fieldDomain: "d", fieldRefreshToken: "again"}}
}

func TestRefreshKeepsWhatTheReplyOmits(t *testing.T) {
	own := startGateway(t, reply{body: `{"code":0,"data":{"accessToken":"fresh","domain":"","expiresIn":null}}`})
	got, err := startGateway(t, reply{status: 500}).adapter(t, "").Refresh(t.Context(), own.login())
	want := own.login()
	want.Secret = "fresh"
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	wantIn(t, own.requests()[0], "POST /v2/plugin/auth/token/refresh", "X-Refresh-Token: again")
}

func TestOnlyARefusedOrExpiredRefreshAsksForALogin(t *testing.T) {
	for r, want := range map[reply]llm.Code{
		{status: hangUp}: llm.CodeTransport, {status: 408}: llm.CodeTransport, {status: 503}: llm.CodeTransport,
		{429, `{"code":6004}`}: llm.CodeTransport, {body: "<html>"}: llm.CodeTransport,
		{status: 401}: llm.CodeMissingCredential, {body: `{"code":9,"msg":"no"}`}: llm.CodeMissingCredential,
	} {
		g := startGateway(t, r)
		_, err := g.adapter(t, "").Refresh(t.Context(), g.login())
		wantFailure(t, err, want)
	}
	g := startGateway(t, reply{body: granted})
	expired := g.login()
	expired.Fields[fieldRefreshExpires] = "2001-01-01T00:00:00Z"
	_, err := g.adapter(t, "").Refresh(t.Context(), expired)
	wantFailure(t, err, llm.CodeMissingCredential, "expired")
}
