package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Settings is a route's configuration, without the keys that the host reads itself.
// An adapter that never decodes it takes no settings, and any key is refused.
type Settings struct {
	json    []byte
	decoded bool
}

// NewSettings wraps a JSON object, for testing an adapter without a host.
func NewSettings(object string) *Settings { return &Settings{json: []byte(object)} }

// Decode fills the struct that target points to, by its json tags. An unknown
// key or a value of the wrong type is a [SettingsError].
func (s *Settings) Decode(target any) error {
	s.decoded = true
	if len(bytes.TrimSpace(s.json)) == 0 {
		return nil
	}
	if err := checkKeys(s.json, reflect.TypeOf(target), ""); err != nil {
		return err
	}
	err := json.Unmarshal(s.json, target)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return &SettingsError{Key: wrong.Field, Message: fmt.Sprintf("wants %s, not %s", typeName(wrong.Type), wrong.Value)}
	}
	return err
}

// SettingsError refuses one key of a route's settings.
type SettingsError struct {
	// Key has dots for nesting, as in "compat.thinkingFormat" or "models.0.id".
	Key     string
	Message string
}

func (e *SettingsError) Error() string { return e.Key + ": " + e.Message }

// checkKeys does what DisallowUnknownFields would, but it names the key's whole path
// and minds case. A value of the wrong shape is left for Unmarshal to report.
func checkKeys(data []byte, t reflect.Type, path string) error {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return checkKeys(data, t.Elem(), path)
	case reflect.Slice:
		var items []json.RawMessage
		_ = json.Unmarshal(data, &items)
		for i, item := range items {
			if err := checkKeys(item, t.Elem(), fmt.Sprint(path, i, ".")); err != nil {
				return err
			}
		}
	case reflect.Struct:
		var object map[string]json.RawMessage
		_ = json.Unmarshal(data, &object)
		fields := jsonFields(t)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if fields[key] == nil {
				return &SettingsError{Key: path + key, Message: "unknown key" + knownKeys(fields)}
			}
			if err := checkKeys(object[key], fields[key], path+key+"."); err != nil {
				return err
			}
		}
	default:
	}
	return nil
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := make(map[string]reflect.Type)
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case !field.IsExported() || name == "-" || field.Anonymous && name == "":
		case name == "":
			fields[field.Name] = field.Type
		default:
			fields[name] = field.Type
		}
	}
	return fields
}

func knownKeys(fields map[string]reflect.Type) string {
	if len(fields) == 0 {
		return "; the plugin takes no settings"
	}
	return "; the plugin takes " + strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
}

func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "a mapping"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}
