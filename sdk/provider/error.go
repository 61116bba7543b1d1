package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"html"
	"strconv"
	"strings"
	"time"
)

// Error is what a provider said went wrong, before it is classified.
type Error struct {
	// Status is the HTTP status or, inside a 2xx response, the one that the error names. It may be 0.
	Status int
	// Code and Type are the provider's own. A number is given in digits.
	Code, Type string
	Message    string
	RequestID  string
	// Body is the error as it came, for a [Classifier] that knows more of its shape.
	Body []byte

	reasons    []string // further codes, from nested errors and details
	retryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// NewError reads a body or event that is known to be an error: JSON in any of the
// usual shapes, plain text or HTML.
func NewError(body []byte) *Error {
	e, _ := parseError(body)
	return e
}

// FindError is [NewError] for a body that may be no error at all, and then returns nil.
func FindError(body []byte) *Error {
	if len(body) == 0 {
		return nil
	}
	if e, failed := parseError(body); failed {
		return e
	}
	return nil
}

func parseError(body []byte) (e *Error, failed bool) {
	e = &Error{Body: bytes.Clone(body)}
	body = bytes.TrimSpace(trimBOM(body))
	// Some servers frame even the body of an HTTP error as an event.
	if before, data, ok := bytes.Cut(body, []byte("data:")); ok && (len(before) == 0 || bytes.HasPrefix(before, []byte("event:"))) {
		body = bytes.TrimSpace(data)
	}
	var root errorJSON
	if bytes.HasPrefix(body, []byte("[")) {
		var list []errorJSON
		if _ = json.NewDecoder(bytes.NewReader(body)).Decode(&list); len(list) > 0 {
			root = list[0]
		}
	} else {
		_ = json.NewDecoder(bytes.NewReader(body)).Decode(&root) // Fields of other types stay empty.
	}
	e.absorb(&root, 0)
	failed = root.saysFailure(e)
	if e.Message == "" {
		e.Message = plainText(body)
	}
	return e, failed
}

// errorJSON is the union of the error objects that providers send, at any level.
type errorJSON struct {
	Error    json.RawMessage `json:"error"`
	Data     json.RawMessage `json:"data"`
	ExtError json.RawMessage `json:"extError"`
	BaseResp json.RawMessage `json:"base_resp"`
	Detail   json.RawMessage `json:"detail"`
	Details  json.RawMessage `json:"details"`
	Choices  json.RawMessage `json:"choices"`

	Message    scalar `json:"message"`
	Msg        scalar `json:"msg"`
	StatusMsg  scalar `json:"status_msg"`
	Code       scalar `json:"code"`
	ErrorCode  scalar `json:"error_code"`
	Type       scalar `json:"type"`
	Reason     scalar `json:"reason"`
	Status     scalar `json:"status"`
	StatusCode scalar `json:"status_code"`
	RequestID  scalar `json:"request_id"`
	RequestID2 scalar `json:"requestId"`
	RetryDelay scalar `json:"retryDelay"`

	Loc      []scalar `json:"loc"`
	Metadata struct {
		Raw scalar `json:"raw"`
	} `json:"metadata"`
	Violations []struct {
		QuotaID    scalar `json:"quotaId"`
		QuotaValue scalar `json:"quotaValue"`
	} `json:"violations"`
}

// scalar is a JSON string or number as text. Any other value is empty.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '-' || data[0] >= '0' && data[0] <= '9' {
		*s = scalar(data)
		return nil
	}
	var text string
	_ = json.Unmarshal(data, &text)
	*s = scalar(strings.TrimSpace(text))
	return nil
}

// saysFailure tells an error from an answer or an envelope that reports success.
func (j *errorJSON) saysFailure(e *Error) bool {
	switch string(j.Error) {
	case "", "null", "false", "0", `""`, "{}", "[]":
	default:
		return true
	}
	switch code := cmp.Or(string(j.Code), e.Code); {
	case code == "0" || code == "200":
		return false
	case len(j.Choices) > len("null"):
		return code != ""
	default:
		return code != "" || e.Message != "" || j.Type == "error"
	}
}

// maxNesting bounds the work on an error, each level of which is parsed again.
const maxNesting = 4

// absorb fills the fields that are still empty, from the innermost object outwards.
func (e *Error) absorb(j *errorJSON, depth int) {
	if depth > 0 {
		e.descend(j.Data, depth)
	}
	e.descend(j.Error, depth)
	e.descend(j.BaseResp, depth)
	message := string(cmp.Or(j.Message, j.Msg, j.StatusMsg))
	if len(j.Loc) > 0 {
		path := make([]string, len(j.Loc))
		for i, step := range j.Loc {
			path[i] = string(step)
		}
		message += " at " + strings.Join(path, ".")
	}
	if j.Metadata.Raw != "" {
		message += ": " + string(j.Metadata.Raw)
	}
	e.Message = cmp.Or(e.Message, message)
	e.Code = cmp.Or(e.Code, string(j.Code), string(j.ErrorCode), string(j.StatusCode))
	if j.Type != "error" {
		e.Type = cmp.Or(e.Type, string(j.Type), string(j.Status))
	}
	e.Status = cmp.Or(e.Status, errorStatus(j.StatusCode), errorStatus(j.Status), errorStatus(j.Code))
	e.RequestID = cmp.Or(e.RequestID, string(j.RequestID), string(j.RequestID2))
	e.absorbReasons(j)
	e.descend(j.ExtError, depth)
	e.descend(j.Detail, depth)
	e.descend(j.Details, depth)
}

func (e *Error) absorbReasons(j *errorJSON) {
	e.reasons = append(e.reasons, string(j.Code), string(j.ErrorCode), string(j.Type), string(j.Reason), string(j.Status))
	if delay, err := time.ParseDuration(string(j.RetryDelay)); err == nil {
		e.retryAfter = delay
	}
	for _, v := range j.Violations {
		if v.QuotaValue == "0" || strings.Contains(string(v.QuotaID), "PerDay") {
			e.reasons = append(e.reasons, reasonHardQuota)
		} else if strings.Contains(string(v.QuotaID), "PerMinute") {
			e.reasons = append(e.reasons, reasonPerMinute)
		}
	}
}

// descend reads a nested value: a message, an error object, or a list of either.
func (e *Error) descend(value json.RawMessage, depth int) {
	if len(value) == 0 || depth == maxNesting {
		return
	}
	switch value[0] {
	case '"':
		var message scalar
		_ = message.UnmarshalJSON(value)
		e.Message = cmp.Or(e.Message, string(message))
	case '{':
		var nested errorJSON
		_ = json.Unmarshal(value, &nested)
		e.absorb(&nested, depth+1)
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items)
		for _, item := range items[:min(len(items), 16)] {
			e.descend(item, depth+1)
		}
	}
}

func errorStatus(code scalar) int {
	if n, err := strconv.Atoi(string(code)); err == nil && n >= 400 && n <= 599 {
		return n
	}
	return 0
}

// plainText returns a body as a message. Of a web page, that is its title.
func plainText(body []byte) string {
	text := strings.TrimSpace(string(body))
	if _, rest, ok := strings.Cut(text, "<title>"); ok && strings.HasPrefix(text, "<") {
		title, _, _ := strings.Cut(rest, "<")
		return strings.TrimSpace(html.UnescapeString(title))
	}
	return text
}
