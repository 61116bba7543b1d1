package host

import (
	"context"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/host/internal/credentials"
	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/sdk/llm"
)

// account is one way to call a route: a key from a variable, or a stored login.
type account struct {
	credentials.Login
	stored bool
	// problem is why it cannot be used.
	problem *llm.Failure
}

// accountsOf lists a route's accounts, variables first. They are good even with an error, which is the store's.
func (h *Host) accountsOf(route supervisor.Route) ([]account, error) {
	var accounts []account
	for _, name := range route.KeyEnv() {
		value := h.options.Getenv(name)
		key := strings.TrimSpace(value)
		if value != "" && !slices.ContainsFunc(accounts, func(a account) bool { return a.Secret == key }) {
			accounts = append(accounts, account{Login: credentials.Login{Route: route.Name, ID: name, Secret: key}, problem: checkKey(key, name)})
		}
	}
	logins, err := h.logins.Logins()
	for _, login := range logins {
		if login.Route == route.Name && login.BaseURL == boundURL(route) {
			accounts = append(accounts, account{Login: login, stored: true, problem: h.refusals.of(login)})
		}
	}
	return accounts, err
}

// boundURL is the address to which a route's logins are bound, so that none follows a changed baseURL.
func boundURL(route supervisor.Route) string {
	if !route.Redirected() {
		return ""
	}
	return strings.TrimRight(route.BaseURL, "/")
}

func checkKey(key, source string) *llm.Failure {
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r < '!' || r > '~' }) {
		return hostFailure(llm.CodeInvalidCredential, "the key in %s is blank, or has characters that cannot go in a header", source)
	}
	return nil
}

func hostFailure(code llm.Code, format string, args ...any) *llm.Failure {
	return llm.Failf(code, format, args...).WithOrigin(llm.OriginHost)
}

// usableAccounts is empty, without a failure, for a route that needs no key.
func (h *Host) usableAccounts(route supervisor.Route) ([]account, *llm.Failure) {
	all, err := h.accountsOf(route)
	usable := slices.DeleteFunc(slices.Clone(all), func(a account) bool { return a.problem != nil })
	variables := route.KeyEnv()
	switch {
	case len(usable) == 0 && len(all) > 0:
		return nil, all[0].problem
	case len(all) == 0 && len(variables) > 0 && err != nil:
		return nil, hostFailure(llm.CodeMissingCredential, "the route %q has no key in %s, and %v", route.Name, strings.Join(variables, " or "), err)
	case len(all) == 0 && len(variables) > 0:
		return nil, hostFailure(llm.CodeMissingCredential, "the route %q has no key: set %s, or run `llmhost login %[1]s`", route.Name, strings.Join(variables, " or "))
	case err != nil:
		h.warnStore.Do(func() { h.log.Warn("stored accounts are left out", "error", err) })
	}
	return usable, nil
}

// credential takes one snapshot of the account that should serve: the preferred one if it
// is there. It also returns the ids of all that could.
func (h *Host) credential(ctx context.Context, route supervisor.Route, model, preferred string) (llm.Credential, []string, *llm.Failure) {
	accounts, failure := h.usableAccounts(route)
	for len(accounts) > 0 {
		ids := make([]string, len(accounts))
		for i := range accounts {
			ids[i] = accounts[i].ID
		}
		i := slices.Index(ids, preferred)
		if i < 0 {
			i = h.rotation.Pick(route.Name, model, ids)
		}
		login := accounts[i].Login
		h.conceal(login.Credential())
		if login.Due() {
			login, failure = h.refresh(ctx, login)
		} else {
			failure = nil
		}
		if failure == nil {
			return login.Credential(), ids, nil
		}
		if failure.Code() != llm.CodeMissingCredential {
			break
		}
		accounts = slices.Delete(accounts, i, i+1) // Signed out, but another may do.
	}
	return llm.Credential{}, nil, failure
}

// conceal has a credential's secrets redacted. Its fields are opaque, so a telling name or a long value decides.
func (h *Host) conceal(c llm.Credential) {
	h.secrets.Add(c.Secret)
	for name, value := range c.Fields {
		named := slices.ContainsFunc([]string{"token", "secret", "key", "password", "refresh"}, func(word string) bool {
			return strings.Contains(strings.ToLower(name), word)
		})
		if named || len(value) >= 32 && !strings.Contains(value, "://") {
			h.secrets.Add(value)
		}
	}
}

// spendsAccount reports whether a failure is the account's and not the route's.
func spendsAccount(failure *llm.Failure, outputBegan bool) bool {
	return !outputBegan && (failure.Code() == llm.CodeQuota || failure.Code() == llm.CodeRateLimit)
}

// noteOutcome rests the attempt's account if it is spent, for all calls, and wakes it if it answered.
func (p *Prepared) noteOutcome(failure *llm.Failure) {
	switch {
	case len(p.accounts) < 2:
	case failure == nil:
		p.host.rotation.Wake(p.target.route, p.target.model, p.credential.ID)
	case spendsAccount(failure, p.outputBegan.Load()):
		p.host.rotation.Cool(p.target.route, p.target.model, p.credential.ID, failure.RetryAfter())
	}
}
