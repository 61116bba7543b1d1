package chat

import (
	"cmp"
	"encoding/json"
)

// details collects reasoning_details, the signed or encrypted reasoning that
// routers want back. Pieces of one text or summary are joined.
type details []*detail

type detail struct {
	Type      string `json:"type"`
	Text      pieces `json:"text,omitempty"`
	Summary   pieces `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     int    `json:"index"`
}

// pieces is text that can grow at linear cost.
type pieces []byte

func (p pieces) MarshalText() ([]byte, error) { return p, nil }

func (p *pieces) UnmarshalText(text []byte) error {
	*p = append(*p, text...)
	return nil
}

func (s *details) add(array []byte) {
	var entries []detail
	_ = json.Unmarshal(array, &entries) // Details of another shape are not worth an answer.
	for _, next := range entries {
		if n := len(*s); n > 0 && (*s)[n-1].continuesIn(&next) {
			last := (*s)[n-1]
			last.Text, last.Summary = append(last.Text, next.Text...), append(last.Summary, next.Summary...)
			last.Signature, last.ID, last.Format = cmp.Or(next.Signature, last.Signature), cmp.Or(last.ID, next.ID), cmp.Or(last.Format, next.Format)
		} else if next.Type != "" {
			*s = append(*s, &next)
		}
	}
}

func (d *detail) continuesIn(next *detail) bool {
	signedOff := d.Signature != "" && len(next.Text) > 0
	return d.Type == next.Type && d.Index == next.Index && d.Data == "" && next.Data == "" && !signedOff
}

func (s *details) String() string {
	array, _ := json.Marshal(*s) // Strings and numbers always marshal.
	return string(array)
}
