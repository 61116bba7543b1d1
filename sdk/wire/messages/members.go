package messages

import "encoding/json"

// members is a JSON object whose members we do not all know.
type members map[string]json.RawMessage

// parseMembers gives none for a value that is no object.
func parseMembers(object []byte) (m members) {
	_ = json.Unmarshal(object, &m)
	return m
}

// text returns a member if it is a string, and otherwise "".
func (m members) text(key string) (text string) {
	_ = json.Unmarshal(m[key], &text)
	return text
}

// has reports whether a member is there and not null.
func (m members) has(key string) bool { return m[key] != nil && string(m[key]) != "null" }

// take copies the members of newer that are not null.
func (m members) take(newer members) {
	for key, value := range newer {
		if newer.has(key) {
			m[key] = value
		}
	}
}

// without returns the object less some members and those that are null, or nil if none is left.
func (m members) without(keys ...string) json.RawMessage {
	rest := make(members, len(m))
	rest.take(m)
	for _, key := range keys {
		delete(rest, key)
	}
	if len(rest) == 0 {
		return nil
	}
	return marshal(rest)
}

func marshal[T members | []json.RawMessage | string](value T) json.RawMessage {
	data, _ := json.Marshal(value) // Strings, and values that were parsed, always marshal.
	return data
}
