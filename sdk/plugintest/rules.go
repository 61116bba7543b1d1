package plugintest

import (
	"context"
	"slices"
)

// rule is one thing that a host relies on.
type rule struct {
	name  string
	needs need
	try   func(*checker, context.Context) error
	holds string
	mend  string
}

// need is what must be there before a rule can be tried.
type need int

const (
	needsNothing  need = iota
	needsProcess       // a running plugin
	needsAdapter       // one with the adapter role, not yet configured
	needsProvider      // an adapter that is pointed at the mock
	needsRecovery      // one with the recovery role
)

func rules() []rule {
	return slices.Concat(startRules(), streamRules(), failureRules(), []rule{{
		"recover", needsRecovery, (*checker).recovers,
		"decides at once, and gives up in the end",
		"Answer Recover at once and leave the waiting to the host. Give no negative delay, and count `earlier` so that retries end.",
	}, {
		"exit", needsProcess, (*checker).exits,
		"exits when its standard input ends",
		"Read standard input in the background, and exit as soon as it ends. That is how a plugin learns that its host is gone.",
	}})
}

func startRules() []rule {
	return []rule{{
		"handshake", needsNothing, (*checker).shakesHands,
		"starts and says where it listens",
		"Listen on a socket in $PLUGIN_UNIX_SOCKET_DIR, then print 1|1|unix|PATH|grpc as the first line on stdout and flush it. Log to stderr.",
	}, {
		"health", needsProcess, (*checker).isHealthy,
		"serves gRPC health",
		`Serve grpc.health.v1.Health, and answer SERVING for the service "plugin".`,
	}, {
		"describe", needsProcess, (*checker).describes,
		"gives its name, roles and routes",
		"Answer Describe with a name and at least one role. Only an adapter offers routes, each once and without a slash.",
	}, {
		"configure", needsAdapter, (*checker).acceptsOffers,
		"accepts the routes that it offers, with a valid retry policy if any",
		"Accept {} as the settings of each offered route. Offer no route that cannot work without settings.",
	}, {
		"unknown-key", needsAdapter, (*checker).refusesUnknownKey,
		"refuses an unknown setting by name",
		"In Configure, answer a key that you do not know with a problem whose `key` names it, so that a user's typo is not ignored.",
	}}
}

func streamRules() []rule {
	return []rule{{
		"grammar", needsProvider, (*checker).relaysText,
		"relays the provider's text in valid chunks",
		"Send block_start, each piece of text unchanged as a delta, block_end, at most one usage, and one finish, last.",
	}, {
		"tool-call", needsProvider, (*checker).relaysToolCall,
		"relays a tool call",
		"Send the request's tools. Open a TOOL_CALL block with the call's id and name, and send its arguments unchanged as tool_call_delta.",
	}, {
		"cancel", needsProvider, (*checker).cancels,
		"closes the provider's connection when the call is cancelled",
		"Abort the HTTP request when the gRPC call is cancelled, even while the provider is silent.",
	}, {
		"large-request", needsProvider, (*checker).takesLargeRequest,
		"takes a request above gRPC's default of 4 MiB",
		"Raise the gRPC server's limits for received and sent messages to 128 MiB, and send the whole prompt.",
	}, {
		"concurrency", needsProvider, (*checker).streamsConcurrently,
		"serves 32 streams at once and keeps them apart",
		"Hold no lock across a stream, do not cap threads or connections, and keep a stream's state out of shared variables.",
	}}
}
