package host

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/host/internal/credentials"
	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	refreshTimeout = 30 * time.Second
	// stillGood is how long a token must have left to serve although its refresh failed.
	stillGood = 10 * time.Second
	// refusalMemory keeps every call from asking again about a login that the provider has ended.
	refusalMemory = time.Minute
)

// refresh returns the successor of a login that is due. Only MISSING_CREDENTIAL means "log in again".
func (h *Host) refresh(ctx context.Context, stale credentials.Login) (credentials.Login, *llm.Failure) {
	fresh, err := h.refresher.Refresh(ctx, stale, func(old llm.Credential) (llm.Credential, error) { return h.trade(stale, old) })
	failure, isFailure := errors.AsType[*llm.Failure](err)
	switch {
	case err == nil:
		h.conceal(fresh.Credential())
		return fresh, nil
	case ctx.Err() != nil:
		return stale, supervisor.Aborted(ctx)
	case errors.Is(err, credentials.ErrRemoved):
		return stale, signedOut(stale, err.Error())
	case !isFailure:
		failure = hostFailure(llm.CodeTransport, "the login of %s could not be refreshed: %v", stale.ID, err)
	}
	if time.Until(stale.Expires) > stillGood {
		h.log.Warn("a login could not be refreshed, and serves until it expires", "route", stale.Route, "error", failure.Message())
		return stale, nil
	}
	if failure.Code() == llm.CodeAuth || failure.Code() == llm.CodeMissingCredential {
		failure = signedOut(stale, failure.Message()).WithStatus(failure.Status()).WithRequestID(failure.RequestID())
		h.refusals.add(stale, failure)
	}
	return stale, failure
}

func signedOut(login credentials.Login, why string) *llm.Failure {
	return hostFailure(llm.CodeMissingCredential, "the login of %s has ended (%s); run `llmhost login %s`", login.ID, why, login.Route)
}

// trade has a lease and a deadline of its own, because it outlives the call that needed it.
func (h *Host) trade(login credentials.Login, old llm.Credential) (llm.Credential, error) {
	ctx := h.supervisor.Context()
	lease, process, err := h.reach(ctx, login.Route)
	if err != nil {
		return llm.Credential{}, err
	}
	defer lease.Release()
	if boundURL(lease.Route) != login.BaseURL {
		return llm.Credential{}, credentials.ErrRemoved
	}
	h.conceal(old)
	rpc, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	response, err := process.Refresh(rpc, &pb.RefreshRequest{Route: login.Route, Credential: protocol.CredentialToProto(old)})
	switch {
	case status.Code(err) == codes.Unimplemented:
		return llm.Credential{}, lease.Owner.Failure(llm.CodeMissingCredential, "cannot refresh it")
	case status.Code(err) == codes.DeadlineExceeded:
		return llm.Credential{}, llm.Failf(llm.CodeTransport, "the refresh of a login got no answer within %v", refreshTimeout)
	case err != nil:
		return llm.Credential{}, h.presentable(lease.Owner.CallFailure(ctx, process, err))
	case response.GetFailure() != nil:
		return llm.Credential{}, h.presentable(protocol.FailureFromProto(response.GetFailure()))
	case response.GetCredential().GetSecret() == "":
		return llm.Credential{}, lease.Owner.Failure(llm.CodePluginProtocol, "answered Refresh without a secret")
	}
	return protocol.CredentialFromProto(response.GetCredential()), nil
}

// refusals remembers, by secret, the logins whose refresh was refused.
type refusals struct {
	mu       sync.Mutex
	bySecret map[string]refusal
}

type refusal struct {
	failure *llm.Failure
	until   time.Time
}

func (r *refusals) add(login credentials.Login, failure *llm.Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bySecret == nil {
		r.bySecret = make(map[string]refusal)
	}
	maps.DeleteFunc(r.bySecret, func(_ string, old refusal) bool { return time.Now().After(old.until) })
	r.bySecret[login.Secret] = refusal{failure, time.Now().Add(refusalMemory)}
}

func (r *refusals) of(login credentials.Login) *llm.Failure {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.bySecret[login.Secret]; time.Now().Before(known.until) {
		return known.failure
	}
	return nil
}
