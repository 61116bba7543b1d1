package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/llmhost/llmhost/sdk"
	"github.com/llmhost/llmhost/sdk/llm"
	"github.com/llmhost/llmhost/sdk/provider"
)

// The keys of a login's [llm.Credential.Fields]. The host redacts the values of those with "token" in them.
const (
	fieldRoot           = "root"
	fieldDomain         = "domain"
	fieldUID            = "uid"
	fieldEnterprise     = "enterpriseId"
	fieldDepartment     = "department"
	fieldRefreshToken   = "refresh_token"
	fieldRefreshExpires = "refreshExpires"
)

// account is the one source of a request's root, token and identity, so that those
// of two accounts never mix.
type account struct {
	llm.Credential
	root *url.URL
}

// account finds where a credential is valid: a login at the root that issued it, a key at the route's.
func (a *adapter) account(credential llm.Credential) (account, error) {
	address := cmp.Or(credential.Fields[fieldRoot], a.settings.BaseURL)
	if credential.Secret == "" && isVendorRoot(address) {
		return account{}, sdk.Refuse(llm.CodeMissingCredential, "CodeBuddy needs an account: run `llmhost login %s`, or give the route a key such as %s", a.route, keyVariable)
	}
	root, err := provider.ParseBaseURL(address)
	if err != nil {
		return account{}, sdk.Refuse(llm.CodeInvalidCredential, "the address stored with %s is not valid: run `llmhost login %s`", credential.ID, a.route)
	}
	return account{credential, root}, nil
}

// request returns a GET in the account's name.
func (a account) request(path ...string) provider.Request {
	header := provider.Bearer(a.Secret)
	setText(header, "X-Domain", a.Fields[fieldDomain])
	setText(header, "X-User-Id", a.Fields[fieldUID])
	setText(header, "X-Enterprise-Id", a.Fields[fieldEnterprise])
	setText(header, "X-Tenant-Id", a.Fields[fieldEnterprise])
	return provider.Request{
		URL:        a.root.JoinPath(path...).String(),
		Header:     header,
		Secrets:    []string{a.Secret, a.Fields[fieldRefreshToken]},
		Classifier: provider.Classifier{First: businessCode, Delay: statedDelay, Explain: explain},
	}
}

// setText sets a header to any text, percent-encoding what is not printable ASCII. An
// empty one is not sent, but still keeps a client's header of that name from being forwarded.
func setText(header http.Header, name, text string) {
	if text == "" {
		header[http.CanonicalHeaderKey(name)] = nil
		return
	}
	var value strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' {
			fmt.Fprintf(&value, "%%%02X", c)
		} else {
			value.WriteByte(c)
		}
	}
	header.Set(name, value.String())
}
