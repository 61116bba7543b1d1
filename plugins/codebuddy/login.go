package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

// stillWaiting is the business code of a login that the user has not yet approved.
const stillWaiting = "11217"

// Login has the user approve a sign-in in the browser.
func (a *adapter) Login(ctx context.Context, show func(llm.LoginPrompt)) (llm.Credential, error) {
	root, err := provider.ParseBaseURL(a.settings.BaseURL)
	if err != nil {
		return llm.Credential{}, err
	}
	user := account{llm.Credential{Fields: map[string]string{fieldRoot: a.settings.BaseURL}}, root}
	var started envelope[struct {
		State   string `json:"state"`
		AuthURL string `json:"authUrl"`
	}]
	start := user.loginRequest("v2/plugin/auth/state", "platform", environments()[a.settings.Environment].platform)
	start.Method = http.MethodPost
	if err := a.client.JSON(ctx, start, &started); err != nil {
		return llm.Credential{}, fmt.Errorf("starting the login: %w", err)
	}
	state := started.data.State
	if state == "" || started.data.AuthURL == "" {
		return llm.Credential{}, llm.Failf(llm.CodeMalformedResponse, "the start of the login lacks its state or its address")
	}
	show(llm.LoginPrompt{Message: "Open this address and sign in to CodeBuddy.", URL: started.data.AuthURL})

	granted, err := a.awaitTokens(ctx, user.loginRequest("v2/plugin/auth/token", "state", state))
	if err != nil {
		return llm.Credential{}, err
	}
	user.Credential = granted.applyTo(user.Credential, time.Now())

	// The tokens are handed out only once, so from here on nothing fails the login.
	var who envelope[identity]
	if err := a.client.JSON(ctx, user.loginRequest("v2/plugin/login/account", "state", state), &who); err != nil {
		show(llm.LoginPrompt{Message: "Signed in, but the account's details could not be read. If calls are refused, log in again. " + err.Error()})
	}
	return who.data.applyTo(user.Credential), nil
}

// loginRequest is a request with one parameter that says which headers it cannot have yet.
func (a account) loginRequest(path, key, value string) provider.Request {
	query := a.root.Query()
	query.Set(key, value)
	a.root = new(*a.root)
	a.root.RawQuery = query.Encode()
	request := a.request(path)
	request.Header.Set("X-No-User-Id", "true")
	request.Header.Set("X-No-Enterprise-Id", "true")
	if a.Secret == "" {
		request.Header.Set("X-No-Authorization", "true")
	}
	return request
}

// awaitTokens polls through faults of the network and of HTTP. Only the gateway's own refusal ends it early.
func (a *adapter) awaitTokens(ctx context.Context, poll provider.Request) (tokens, error) {
	deadline := time.Now().Add(a.loginPatience)
	for {
		var reply envelope[tokens]
		err := a.client.JSON(ctx, poll, &reply)
		waiting := reply.reported != nil && reply.reported.Code == stillWaiting
		switch late := time.Now().After(deadline); {
		case err == nil && reply.data.access() != "":
			return reply.data, nil
		case reply.reported != nil && !waiting:
			return tokens{}, refusedLogin(err)
		case late && (waiting || err == nil):
			return tokens{}, llm.Failf(llm.CodeTimeout, "the login was not approved within %v", a.loginPatience)
		case late:
			return tokens{}, llm.Failf(llm.CodeTimeout, "the login did not end within %v; the last poll gave %v", a.loginPatience, err)
		}
		select {
		case <-ctx.Done():
			return tokens{}, llm.Failf(llm.CodeAborted, "the login was cancelled")
		case <-time.After(a.pollInterval):
		}
	}
}

func refusedLogin(err error) error {
	if f, ok := errors.AsType[*llm.Failure](err); ok {
		err = f.WithCode(llm.CodeAuth)
	}
	return fmt.Errorf("the login was refused: %w", err)
}

type identity struct {
	UID        scalar `json:"uid"`
	Nickname   scalar `json:"nickname"`
	Enterprise scalar `json:"enterpriseId"`
	Department scalar `json:"departmentFullName"`
}

// applyTo names a new credential. One person's personal and enterprise accounts get different names.
func (i identity) applyTo(c llm.Credential) llm.Credential {
	setField(c.Fields, fieldUID, string(i.UID))
	setField(c.Fields, fieldEnterprise, string(i.Enterprise))
	setField(c.Fields, fieldDepartment, string(i.Department))
	c.ID = cmp.Or(string(i.UID), fmt.Sprintf("account-%.4x", sha256.Sum256([]byte(c.Secret))))
	if i.Enterprise != "" {
		c.ID += "@" + string(i.Enterprise)
	}
	if i.Nickname != "" {
		c.ID = fmt.Sprintf("%s (%s)", i.Nickname, c.ID)
	}
	c.ID = strings.Join(strings.FieldsFunc(c.ID, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
	return c
}
