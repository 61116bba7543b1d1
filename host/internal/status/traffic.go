package status

import (
	"context"
	"sync"
	"time"

	"github.com/llmhost/llmhost/host/journal"
)

const (
	// patience is how long the journal has to answer. It may be a database that is down.
	patience = 4 * time.Second
	// freshFor lets all open pages share one scan.
	freshFor    = time.Second
	recentCalls = 20
)

// Traffic sums up the journal over a span of time.
type Traffic struct {
	Since  time.Time         `json:"since"`
	Until  time.Time         `json:"until"`
	Routes []journal.Summary `json:"routes"`
	// Recent are the span's latest calls, the latest first.
	Recent []journal.Call `json:"recent"`
}

// span is a choice of time, with its latest scan.
type span struct {
	step   time.Duration
	points int

	mu      sync.Mutex // held during a scan, so that others wait for its result
	expires time.Time
	traffic Traffic
	err     error
}

func newSpans() map[string]*span {
	return map[string]*span{
		"1h":  {step: time.Minute, points: 60},
		"24h": {step: 30 * time.Minute, points: 48},
		"7d":  {step: 3 * time.Hour, points: 56},
	}
}

// read keeps a failure too, or each waiter would spend its own patience in turn.
func (s *span) read(ctx context.Context, j *journal.Journal) (Traffic, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if began := time.Now(); began.After(s.expires) {
		s.traffic, s.err = s.scan(context.WithoutCancel(ctx), j)
		// A large journal is scanned less often, so that pages take little from calls.
		s.expires = time.Now().Add(max(freshFor, 2*time.Since(began)))
	}
	return s.traffic, s.err
}

func (s *span) scan(ctx context.Context, j *journal.Journal) (Traffic, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	until := time.Now().Truncate(s.step).Add(s.step) // Whole steps, so that a call stays in its bar.
	filter := journal.Filter{Since: until.Add(-s.step * time.Duration(s.points)), Until: until}
	routes, err := j.Summaries(ctx, filter, s.points)
	if err != nil {
		return Traffic{}, err
	}
	recent, err := j.Calls(ctx, journal.Filter{Since: filter.Since, Limit: recentCalls})
	return Traffic{filter.Since, until, orEmpty(routes), orEmpty(recent)}, err
}
