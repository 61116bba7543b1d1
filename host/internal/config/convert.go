package config

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// converter checks a value and gives it a Go type. The YAML library's own errors
// quote the value, which could be a secret, so no converter passes them on.
type converter[T any] = func(*value) (T, error)

func into[T any](target *T, convert converter[T]) func(*value) error {
	return func(v *value) (err error) {
		*target, err = convert(v)
		return err
	}
}

func optional[T any](convert converter[T]) converter[*T] {
	return func(v *value) (*T, error) {
		result, err := convert(v)
		return &result, err
	}
}

func oneOf[T ~string](a, b T) converter[T] {
	return func(v *value) (T, error) {
		if choice := T(v.node.Value); choice == a || choice == b {
			return choice, nil
		}
		return "", v.errorf("must be %s or %s", a, b)
	}
}

// setOf reads one item, or a list without repeats. The result is never nil.
func setOf[T comparable](convert converter[T]) converter[[]T] {
	return func(v *value) ([]T, error) {
		set, seen := []T{}, map[T]bool{}
		for _, item := range v.items() {
			member, err := convert(item)
			if err != nil {
				return nil, err
			}
			if seen[member] {
				return nil, item.errorf("is in the list twice")
			}
			set, seen[member] = append(set, member), true
		}
		return set, nil
	}
}

func (v *value) text() (string, error) {
	if v.node.Kind != yaml.ScalarNode {
		return "", v.errorf("must be text, not a list or a mapping")
	}
	if v.isNull() || strings.TrimSpace(v.node.Value) == "" {
		return "", v.errorf("is empty")
	}
	return v.node.Value, nil
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// variable reads the name of an environment variable. Later messages show that
// name, so a pasted secret has to be stopped here.
func (v *value) variable() (string, error) {
	name := v.node.Value
	if v.isNull() || !variableName.MatchString(name) || slices.ContainsFunc(strings.Split(name, "_"), looksRandom) {
		return "", v.errorf("must be the name of an environment variable, such as MY_API_KEY, with no $; put the secret itself in that variable")
	}
	return name, nil
}

// looksRandom tells the body of a key such as gsk_… or AIza… from a word in a name.
func looksRandom(word string) bool {
	mixedCase := word != strings.ToUpper(word) && word != strings.ToLower(word)
	return len(word) >= 20 && strings.ContainsAny(word, "0123456789") || len(word) >= 30 && mixedCase
}

func (v *value) boolean() (bool, error) {
	var b bool
	if v.node.Decode(&b) != nil {
		return false, v.errorf("must be true or false")
	}
	return b, nil
}

// number reports whether v is a number from low to high.
func (v *value) number(low, high float64) (n float64, ok bool) {
	ok = v.node.Kind == yaml.ScalarNode && v.node.Decode(&n) == nil
	return n, ok && n >= low && n <= high
}

// wholeNumber has an upper limit that fits the protocol's integers on every platform.
func (v *value) wholeNumber(low int, unit string) (int, error) {
	n, ok := v.number(float64(low), math.MaxInt32)
	if !ok || n != math.Trunc(n) {
		return 0, v.errorf("must be a whole number of %s from %d to %d, without quotes", unit, low, math.MaxInt32)
	}
	return int(n), nil
}

func (v *value) count() (int, error) { return v.wholeNumber(0, "retries") }

func (v *value) duration() (time.Duration, error) {
	ms, err := v.wholeNumber(1, "milliseconds")
	return time.Duration(ms) * time.Millisecond, err
}

func (v *value) ratio() (float64, error) {
	n, ok := v.number(0, 1)
	if !ok {
		return 0, v.errorf("must be a number from 0 to 1")
	}
	return n, nil
}

// json converts any value, keeping the order of keys.
func (v *value) json() (json.RawMessage, error) {
	switch v.node.Kind {
	case yaml.MappingNode:
		return jsonObject(v.children)
	case yaml.SequenceNode:
		return jsonArray(v.children)
	}
	if !slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, v.node.ShortTag()) {
		return json.Marshal(v.node.Value) // A date, too, stays as it was written.
	}
	var scalar any
	if v.node.Decode(&scalar) == nil {
		if data, err := json.Marshal(scalar); err == nil {
			return data, nil
		}
	}
	return nil, v.errorf("has no form in JSON; put it in quotes if it is text")
}

func jsonArray(items []*value) (json.RawMessage, error) {
	array := make([]json.RawMessage, len(items))
	for i, item := range items {
		if err := into(&array[i], (*value).json)(item); err != nil {
			return nil, err
		}
	}
	return json.Marshal(array)
}

func jsonObject(entries []*value) (json.RawMessage, error) {
	members := make([]string, len(entries))
	for i, entry := range entries {
		data, err := entry.json()
		if err != nil {
			return nil, err
		}
		name, _ := json.Marshal(entry.name) // Strings always marshal.
		members[i] = string(name) + ":" + string(data)
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}"), nil
}
