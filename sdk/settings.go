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
	if err := checkValue(s.json, reflect.TypeOf(target), ""); err != nil {
		return err
	}
	return json.Unmarshal(s.json, target)
}

// SettingsError refuses one key of a route's settings.
type SettingsError struct {
	// Key has dots for nesting, as in "compat.thinkingFormat" or "models.0.id".
	Key     string
	Message string
}

func (e *SettingsError) Error() string { return e.Key + ": " + e.Message }

// checkValue finds the innermost mistake, to name its whole path. Unmarshal's own
// errors leave out list indexes and map keys, and it does not mind a key's case.
func checkValue(data []byte, t reflect.Type, path string) error {
	if err := checkMembers(data, t, path); err != nil {
		return err
	}
	err := json.Unmarshal(data, reflect.New(t).Interface())
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return &SettingsError{Key: strings.TrimSuffix(path+wrong.Field, "."), Message: fmt.Sprintf("wants %s, not %s", typeName(wrong.Type), wrong.Value)}
	}
	return nil
}

// checkMembers checks what a list or mapping holds. A value of another shape holds nothing.
func checkMembers(data []byte, t reflect.Type, path string) error {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return checkMembers(data, t.Elem(), path)
	case reflect.Slice:
		var items []json.RawMessage
		_ = json.Unmarshal(data, &items)
		for i, item := range items {
			if err := checkValue(item, t.Elem(), fmt.Sprint(path, i, ".")); err != nil {
				return err
			}
		}
	case reflect.Struct, reflect.Map:
		return checkObject(data, t, path)
	default:
	}
	return nil
}

func checkObject(data []byte, t reflect.Type, path string) error {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(data, &object)
	var fields map[string]reflect.Type
	if t.Kind() == reflect.Struct {
		fields = jsonFields(t)
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		member := fields[key]
		if t.Kind() == reflect.Map {
			member = t.Elem()
		} else if member == nil {
			return &SettingsError{Key: path + key, Message: "unknown key" + knownKeys(fields)}
		}
		if err := checkValue(object[key], member, path+key+"."); err != nil {
			return err
		}
	}
	return nil
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := make(map[string]reflect.Type)
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if strings.Contains(options, "string") {
			field.Type = reflect.TypeFor[string]() // The tag asks for a value in quotes.
		}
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
