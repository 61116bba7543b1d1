package host

import (
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

// Event is one thing that happened in a call: a retry, or else a chunk.
type Event struct {
	Chunk llm.Chunk
	// Retry means "discard the attempt so far".
	Retry *Retry
}

// RetryKind says how the next attempt differs.
type RetryKind string

// The kinds of retry.
const (
	RetrySame    RetryKind = "retry"   // the same request, after a delay
	RetryAccount RetryKind = "account" // another account, at once
	RetryCompact RetryKind = "compact" // a shorter history, at once
	RetryTarget  RetryKind = "target"  // the alias's next target, at once
)

// Retry announces another attempt.
type Retry struct {
	// ID pairs the journal's records of it.
	ID   string
	Kind RetryKind
	// Route and Model are those of the attempt that failed.
	Route   string
	Model   string
	Failure *llm.Failure
	// From and To are the accounts of a [RetryAccount], or the "route/model" of a [RetryTarget].
	From, To string
	// Number counts from 1, per route, model and PolicyKey. It is 0 if no retry is spent.
	Number int
	// Max is the policy's limit, or 0 if it has none.
	Max       int
	Delay     time.Duration
	PolicyKey string
}

// Result is how a call ended. If it failed, the answer holds only its Finish.
type Result struct {
	llm.Answer
	// ID is unique to the call.
	ID       string
	Attempts []Attempt
	// RetriesSpent says that the call failed after all the retries that its policy or its
	// time allowed. A caller that tried again would only multiply them.
	RetriesSpent bool
}

// Attempt is the record of one request to a provider.
type Attempt struct {
	Route string
	Model string
	// Plugin and PluginVersion are empty if no plugin serves the route.
	Plugin        string
	PluginVersion string
	// Account names the credential that was used. It is not a secret.
	Account   string
	RequestID string
	Started   time.Time
	// FirstOutput is the time until the first non-empty delta, or 0 if none came.
	FirstOutput time.Duration
	Duration    time.Duration
	// Usage is nil if the provider reported none.
	Usage *llm.Usage
	// Cost is in US dollars, or 0 if the model's price is unknown.
	Cost float64
	// Failure is nil if the attempt succeeded, and Retry if no other followed.
	Failure *llm.Failure
	Retry   *Retry
}

func (p *Prepared) newRecord(started time.Time) *Attempt {
	record := &Attempt{Route: p.target.route, Model: p.target.model, Account: p.credential.ID, Started: started}
	if owner := p.lease.Owner; owner != nil {
		record.Plugin = owner.Name()
		if description := owner.Description(); description != nil {
			record.PluginVersion = description.Version
		}
	}
	return record
}

func (a *Attempt) note(chunk llm.Chunk, price llm.Price) {
	switch {
	case chunk.IsOutput() && a.FirstOutput == 0:
		a.FirstOutput = max(time.Since(a.Started), 1)
	case chunk.Kind == llm.ChunkResponseInfo:
		a.RequestID = chunk.Info.RequestID
	case chunk.Kind == llm.ChunkUsage:
		a.Usage, a.Cost = chunk.Usage, price.Cost(*chunk.Usage)
	case chunk.Kind == llm.ChunkFinish:
		a.Duration, a.Failure = time.Since(a.Started), chunk.Finish.Failure
		if a.Failure != nil && a.Failure.RequestID() != "" {
			a.RequestID = a.Failure.RequestID()
		}
	}
}
