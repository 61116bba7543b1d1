package journal

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/llmhost/llmhost/sdk/llm"
)

// Tally counts calls by their outcome.
type Tally struct {
	Answered  int `json:"answered"`
	Recovered int `json:"recovered"`
	Failed    int `json:"failed"`
	Aborted   int `json:"aborted"`
	Retrying  int `json:"retrying"`
}

func (t *Tally) add(outcome Outcome) {
	switch outcome {
	case Answered:
		t.Answered++
	case Recovered:
		t.Recovered++
	case Failed:
		t.Failed++
	case Aborted:
		t.Aborted++
	case Retrying:
		t.Retrying++
	}
}

// Summary sums up the calls whose last attempt was on one route.
type Summary struct {
	Route string `json:"route"`
	Calls int    `json:"calls"`
	Tally
	// Codes counts the failed attempts on this route, also of calls that ended on another.
	Codes map[llm.Code]int `json:"codes"`
	// The time to the first chunk of output is 0 if none ever came.
	FirstOutputP50Ms float64 `json:"firstOutputP50Ms"`
	FirstOutputP95Ms float64 `json:"firstOutputP95Ms"`
	// InputTokens includes those of the cache.
	InputTokens  int64   `json:"inputTokens"`
	OutputTokens int64   `json:"outputTokens"`
	Cost         float64 `json:"cost"`
	// Series divides the filter's span of time evenly.
	Series []Tally `json:"series,omitempty"`

	firstOutputs []int64
}

// Summaries sums up the calls that a filter selects, by route. If the filter has both Since
// and Until, each summary's Series has that many points.
func (j *Journal) Summaries(ctx context.Context, filter Filter, points int) ([]Summary, error) {
	routes := make(map[string]*Summary)
	of := func(route string) *Summary {
		if routes[route] == nil {
			routes[route] = &Summary{Route: route, Codes: make(map[llm.Code]int), Series: make([]Tally, points)}
		}
		return routes[route]
	}
	span := filter.Until.Sub(filter.Since)
	if filter.Since.IsZero() || span <= 0 || points < 0 {
		points = 0
	}

	condition, args := filter.where()
	err := j.db.Read(ctx, func(rows *sql.Rows) error {
		var c callRow
		if err := rows.Scan(&c.route, &c.outcome, &c.code, &c.updated, &c.firstOutput, &c.inputTokens, &c.outputTokens, &c.cost); err != nil {
			return err
		}
		summary := of(c.route)
		if summary.count(c); points > 0 {
			point := int(float64(time.UnixMicro(c.updated).Sub(filter.Since)) / float64(span) * float64(points))
			summary.Series[max(0, min(point, points-1))].add(c.outcome)
		}
		return nil
	}, `SELECT route, outcome, code, updated, first_output, input_tokens, output_tokens, cost FROM calls WHERE `+condition, args...)
	if err != nil {
		return nil, err
	}
	err = j.db.Read(ctx, func(rows *sql.Rows) error {
		var route string
		var code llm.Code
		var attempts int
		err := rows.Scan(&route, &code, &attempts)
		of(route).Codes[code] += attempts
		return err
	}, `SELECT route, code, COUNT(*) FROM events WHERE code <> '' AND EXISTS (SELECT 1 FROM calls WHERE id = call_id AND `+condition+`) GROUP BY route, code`, args...)

	summaries := make([]Summary, 0, len(routes))
	for _, route := range slices.Sorted(maps.Keys(routes)) {
		s := *routes[route]
		slices.Sort(s.firstOutputs)
		s.FirstOutputP50Ms, s.FirstOutputP95Ms, s.firstOutputs = percentileMs(s.firstOutputs, 50), percentileMs(s.firstOutputs, 95), nil
		summaries = append(summaries, s)
	}
	return summaries, err
}

// callRow is the columns of a call that a summary needs.
type callRow struct {
	route                     string
	outcome                   Outcome
	code                      llm.Code
	updated, firstOutput      int64
	inputTokens, outputTokens int64
	cost                      float64
}

func (s *Summary) count(c callRow) {
	s.Calls++
	s.add(c.outcome)
	s.InputTokens += c.inputTokens
	s.OutputTokens += c.outputTokens
	s.Cost += c.cost
	if c.firstOutput > 0 {
		s.firstOutputs = append(s.firstOutputs, c.firstOutput)
	}
	if c.outcome == Failed && c.code != "" { // Any other failed attempt is among the events.
		s.Codes[c.code]++
	}
}

// percentileMs takes sorted microseconds.
func percentileMs(sorted []int64, percent int) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return float64(sorted[(len(sorted)*percent+99)/100-1]) / 1000
}
