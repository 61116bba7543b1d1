package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// value is a place in the file, with YAML's aliases and merge keys resolved.
type value struct {
	parent *value
	// name is the key in a mapping, or the index in a list.
	name string
	// line is that of the key, or of the list item.
	line     int
	node     *yaml.Node
	children []*value
}

func (v *value) key() string {
	if v.parent == nil {
		return ""
	}
	return joinKey(v.parent.key(), v.name)
}

func (v *value) errorf(format string, args ...any) error {
	return &Error{Line: v.line, Key: v.key(), Message: fmt.Sprintf(format, args...)}
}

func (v *value) isNull() bool { return v.node.ShortTag() == "!!null" }

func (v *value) child(name string) *value {
	for _, child := range v.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

// nearest follows a dotted key as far as it exists. Names may contain dots themselves.
func (v *value) nearest(key string) *value {
	var next *value
	for _, child := range v.children {
		if strings.HasPrefix(key+".", child.name+".") && (next == nil || len(child.name) > len(next.name)) {
			next = child
		}
	}
	if next == nil {
		return v
	}
	return next.nearest(strings.TrimPrefix(key[len(next.name):], "."))
}

// entries returns what a mapping holds. Null is an empty mapping.
func (v *value) entries() ([]*value, error) {
	if v.node.Kind != yaml.MappingNode && !v.isNull() {
		return nil, v.errorf("expected lines of `key: value`")
	}
	return v.children, nil
}

// items returns what a list holds. Null is an empty list, and any other value a list of one.
func (v *value) items() []*value {
	if v.node.Kind == yaml.SequenceNode || v.isNull() {
		return v.children
	}
	return []*value{v}
}

// field is a key that a mapping may have. If its value is null, it counts as absent.
type field struct {
	name string
	read func(*value) error
}

// takeFields reads the given fields of a mapping and returns its other entries.
func (v *value) takeFields(fields ...field) (rest []*value, err error) {
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == entry.name })
		if i < 0 {
			rest = append(rest, entry)
		} else if !entry.isNull() {
			if err := fields[i].read(entry); err != nil {
				return nil, err
			}
		}
	}
	return rest, nil
}

// readFields reads a mapping that may have only the given fields.
func (v *value) readFields(fields ...field) error {
	rest, err := v.takeFields(fields...)
	if err != nil || len(rest) == 0 {
		return err
	}
	known := make([]string, len(fields))
	for i, f := range fields {
		known[i] = f.name
	}
	return rest[0].unknownKey(known...)
}
