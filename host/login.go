package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/host/internal/credentials"
	"github.com/llmhost/llmhost/host/internal/supervisor"
	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// ErrNoLogin says that a route's plugin has no login. Use [Host.SaveKey].
var ErrNoLogin = errors.New("the route has no login, and takes a key")

// Login has the route's plugin sign a user in, and stores the account. Show gets what the user must do.
func (h *Host) Login(ctx context.Context, route string, show func(llm.LoginPrompt)) (AccountInfo, error) {
	if err := h.logins.Check(); err != nil {
		return AccountInfo{}, err
	}
	lease, process, err := h.reach(ctx, route)
	if err != nil {
		return AccountInfo{}, err
	}
	defer lease.Release()
	rpc, cancel := context.WithCancel(ctx)
	defer cancel()

	stream, err := process.Login(rpc, &pb.LoginRequest{Route: route})
	for err == nil {
		var step *pb.LoginResponse
		switch step, err = stream.Recv(); {
		case step.GetPrompt() != nil:
			show(llm.LoginPrompt{Message: step.GetPrompt().GetMessage(), URL: step.GetPrompt().GetUrl()})
		case step.GetFailure() != nil:
			return AccountInfo{}, h.presentable(protocol.FailureFromProto(step.GetFailure()))
		case step.GetCredential().GetSecret() != "":
			// The provider hands the tokens out once, so a late Ctrl-C must not lose them.
			return h.store(context.WithoutCancel(ctx), lease.Route, protocol.CredentialFromProto(step.GetCredential()))
		}
	}
	switch {
	case status.Code(err) == codes.Unimplemented:
		return AccountInfo{}, ErrNoLogin
	case errors.Is(err, io.EOF):
		return AccountInfo{}, lease.Owner.Failure(llm.CodePluginProtocol, "ended the login without a credential")
	default:
		return AccountInfo{}, h.presentable(lease.Owner.CallFailure(ctx, process, err))
	}
}

// SaveKey stores a key as an account of the route. It does not try the key.
func (h *Host) SaveKey(ctx context.Context, route, key string) (AccountInfo, error) {
	key = strings.TrimSpace(key)
	if failure := checkKey(key, "the input"); failure != nil {
		return AccountInfo{}, failure
	}
	lease, _, err := h.reach(ctx, route)
	if err != nil {
		return AccountInfo{}, err
	}
	defer lease.Release()
	return h.store(ctx, lease.Route, llm.Credential{Secret: key})
}

func (h *Host) store(ctx context.Context, route supervisor.Route, c llm.Credential) (AccountInfo, error) {
	h.conceal(c)
	login := credentials.Login{
		Route: route.Name, BaseURL: boundURL(route), Secret: c.Secret, Fields: c.Fields, Expires: c.Expires,
		ID: cmp.Or(c.ID, fmt.Sprintf("key-%.4x", sha256.Sum256([]byte(c.Secret)))),
	}
	if err := h.logins.Save(ctx, login); err != nil {
		return AccountInfo{}, err
	}
	return h.accountInfo(account{Login: login, stored: true}), nil
}

// Logout removes a stored account of the route, or all of them if id is "". It returns their ids.
func (h *Host) Logout(ctx context.Context, route, id string) (removed []string, err error) {
	return h.logins.Remove(ctx, route, id)
}

// AccountState says whether an account can serve.
type AccountState string

// The states of an account.
const (
	AccountReady    AccountState = "ready"
	AccountCooling  AccountState = "cooling"  // it is passed over for some model
	AccountExpired  AccountState = "expired"  // its next use refreshes it, if the provider agrees
	AccountUnusable AccountState = "unusable" // see its Problem
)

// AccountInfo describes an account, without its secret.
type AccountInfo struct {
	Route string
	// ID is the name of a key variable, unless the account is Stored.
	ID     string
	Stored bool
	State  AccountState
	// Expires is zero for an account that does not.
	Expires   time.Time
	Cooldowns []Cooldown
	Problem   error
}

// Cooldown says until when an account is passed over for a model.
type Cooldown struct {
	Model string
	Until time.Time
}

// Accounts lists the keys and logins of all routes. The list is good even with an
// error, which says why the stored ones are missing.
func (h *Host) Accounts(ctx context.Context) ([]AccountInfo, error) {
	var infos []AccountInfo
	for _, route := range h.supervisor.Routes(ctx) {
		accounts, _ := h.accountsOf(route) // The store's error comes again below.
		infos = append(infos, protocol.Each(accounts, h.accountInfo)...)
	}
	logins, err := h.logins.Logins()
	for _, login := range logins {
		if !slices.ContainsFunc(infos, func(a AccountInfo) bool { return a.Stored && a.Route == login.Route && a.ID == login.ID }) {
			problem := hostFailure(llm.CodeMissingCredential, "the route is gone, or its baseURL has changed since the login")
			infos = append(infos, h.accountInfo(account{Login: login, stored: true, problem: problem}))
		}
	}
	return infos, err
}

func (h *Host) accountInfo(a account) AccountInfo {
	info := AccountInfo{Route: a.Route, ID: a.ID, Stored: a.stored, State: AccountReady, Expires: a.Expires}
	for _, c := range h.rotation.Cooldowns() {
		if c.Route == a.Route && c.Account == a.ID {
			info.Cooldowns = append(info.Cooldowns, Cooldown{c.Model, c.Until})
		}
	}
	switch {
	case a.problem != nil:
		info.State, info.Problem = AccountUnusable, a.problem
	case !a.Expires.IsZero() && time.Now().After(a.Expires):
		info.State = AccountExpired
	case len(info.Cooldowns) > 0:
		info.State = AccountCooling
	}
	return info
}
