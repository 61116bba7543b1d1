package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
)

// tokens is the reply to a login or a refresh, in either of its spellings. Only the
// access token is sure to be there.
type tokens struct {
	Access              string `json:"accessToken"`
	AccessSnake         string `json:"access_token"`
	Refresh             string `json:"refreshToken"`
	RefreshSnake        string `json:"refresh_token"`
	Seconds             scalar `json:"expiresIn"`
	SecondsSnake        scalar `json:"expires_in"`
	RefreshSeconds      scalar `json:"refreshExpiresIn"`
	RefreshSecondsSnake scalar `json:"refresh_expires_in"`
	Domain              string `json:"domain"`
}

func (t tokens) access() string { return cmp.Or(t.Access, t.AccessSnake) }

// applyTo returns a copy of c with the new values, and its old ones for what the reply omits.
func (t tokens) applyTo(c llm.Credential, now time.Time) llm.Credential {
	c.Secret, c.Fields = t.access(), maps.Clone(c.Fields)
	setField(c.Fields, fieldDomain, t.Domain)
	setField(c.Fields, fieldRefreshToken, cmp.Or(t.Refresh, t.RefreshSnake))
	if life := lifetime(cmp.Or(t.Seconds, t.SecondsSnake)); life > 0 {
		c.Expires = now.Add(life)
	}
	if life := lifetime(cmp.Or(t.RefreshSeconds, t.RefreshSecondsSnake)); life > 0 {
		c.Fields[fieldRefreshExpires] = now.Add(life).UTC().Format(time.RFC3339)
	}
	return c
}

func setField(fields map[string]string, key, value string) {
	if value != "" {
		fields[key] = value
	}
}

func lifetime(seconds scalar) time.Duration {
	life, _ := time.ParseDuration(string(seconds) + "s") // One that cannot be read counts as omitted.
	return life
}

// Refresh trades the refresh token for a new access token, at the account's own root.
func (a *adapter) Refresh(ctx context.Context, old llm.Credential) (llm.Credential, error) {
	token := old.Fields[fieldRefreshToken]
	expires, err := time.Parse(time.RFC3339, old.Fields[fieldRefreshExpires])
	if token == "" || err == nil && time.Now().After(expires) {
		return llm.Credential{}, sdk.Refuse(llm.CodeMissingCredential, "its refresh token has expired")
	}
	account, err := a.account(old)
	if err != nil {
		return llm.Credential{}, err
	}
	post := account.request("v2/plugin/auth/token/refresh")
	post.Method = http.MethodPost
	setText(post.Header, "X-Refresh-Token", token)
	var reply envelope[tokens]
	if err := a.client.JSON(ctx, post, &reply); err != nil {
		return llm.Credential{}, a.refreshFailure(old, err)
	}
	if reply.data.access() == "" {
		return llm.Credential{}, llm.Failf(llm.CodeTransport, "the reply to the refresh of %s has no access token", old.ID)
	}
	return reply.data.applyTo(old, time.Now()), nil
}

// refreshFailure sends the user to a new login only if the gateway itself said no.
func (a *adapter) refreshFailure(old llm.Credential, err error) error {
	f, ok := errors.AsType[*llm.Failure](err)
	switch {
	case !ok || f.Code() == llm.CodeAborted:
		return err
	case mayPass(f):
		return f.WithCode(llm.CodeTransport).WithMessage("the login of " + old.ID + " could not be refreshed: " + f.Message())
	default:
		return f.WithCode(llm.CodeMissingCredential).
			WithMessage("CodeBuddy refused the refresh: " + f.Message())
	}
}

func mayPass(f *llm.Failure) bool {
	switch f.Code() {
	case llm.CodeTransport, llm.CodeTimeout, llm.CodeRateLimit, llm.CodeMalformedResponse:
		return true
	default:
		return f.Status() == http.StatusRequestTimeout || f.Status() == http.StatusTooManyRequests || f.Status() >= http.StatusInternalServerError
	}
}
