package main

import (
	"encoding/json"

	"github.com/llmhost/llmhost/sdk/provider"
)

// envelope is the reply of every route but chat, which may report a failure under HTTP 200.
type envelope[T any] struct {
	data     T
	reported *provider.Error
}

func (e *envelope[T]) UnmarshalJSON(body []byte) error {
	if e.reported = provider.FindError(body); e.reported != nil {
		return e.reported
	}
	return json.Unmarshal(body, &struct {
		Data *T `json:"data"`
	}{&e.data})
}

// scalar is a string or a number, as text. The gateway sends ids and lifetimes as either.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		*s = scalar(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}
