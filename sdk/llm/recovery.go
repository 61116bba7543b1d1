package llm

import "time"

// FailedAttempt is what recovery decides on.
type FailedAttempt struct {
	Route   string
	Model   string
	Failure *Failure
	Policy  RetryPolicy
	// PolicyKey is the [RetryPolicy.Key] under which a retry would be counted.
	PolicyKey string
	// Earlier holds this call's retries so far.
	Earlier []RetryTally
	// OutputBegan says that the attempt gave a non-empty delta.
	OutputBegan bool
}

// RetryTally counts the retries of one call that had all four in common.
type RetryTally struct {
	Route     string
	Model     string
	PolicyKey string
	Code      Code
	Count     int
}

// Retries is how often this call has retried this route and model under this policy.
func (a FailedAttempt) Retries() int {
	total := 0
	for _, t := range a.Earlier {
		if t.Route == a.Route && t.Model == a.Model && t.PolicyKey == a.PolicyKey {
			total += t.Count
		}
	}
	return total
}

// Decision is recovery's answer. The zero value passes the failure on.
type Decision struct {
	Retry bool
	// Delay is how long the host waits before the retry.
	Delay time.Duration
}
