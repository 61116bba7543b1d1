package config

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Aliases can make a small file stand for an enormous one, so these limits apply
// to what it expands to. The depth also ends an anchor that contains itself.
const (
	maxDepth     = 32
	maxValues    = 100_000
	maxTextBytes = 4 << 20
)

// expansion builds values from YAML nodes and counts what it has built.
type expansion struct {
	values    int
	textBytes int
}

// expand fills in the children of v.
func (e *expansion) expand(v *value, depth int) error {
	if v.node.Kind == yaml.AliasNode {
		v.node = v.node.Alias
	}
	e.values++
	e.textBytes += len(v.name) + len(v.node.Value)
	switch {
	case depth > maxDepth:
		return v.errorf("is nested more than %d levels deep", maxDepth)
	case e.values > maxValues || e.textBytes > maxTextBytes:
		return v.errorf("with its aliases expanded, the file has more than %d values or %d MiB of text", maxValues, maxTextBytes>>20)
	case !strings.HasPrefix(v.node.ShortTag(), "!!"):
		return v.errorf("YAML tags are not supported; put text that starts with ! in quotes")
	case v.node.Kind == yaml.MappingNode:
		return e.expandMapping(v, depth)
	}
	for i, item := range v.node.Content {
		child := &value{parent: v, name: strconv.Itoa(i), line: item.Line, node: item}
		if err := e.expand(child, depth+1); err != nil {
			return err
		}
		v.children = append(v.children, child)
	}
	return nil
}

func (e *expansion) expandMapping(v *value, depth int) error {
	var merge *value
	lines := map[string]int{}
	for i := 0; i < len(v.node.Content); i += 2 {
		key := v.node.Content[i]
		child, err := v.newEntry(key, v.node.Content[i+1])
		if err != nil {
			return err
		}
		if first, repeated := lines[child.name]; repeated {
			return child.errorf("duplicate key; it is already set on line %d", first)
		}
		lines[child.name] = child.line
		if err := e.expand(child, depth+1); err != nil {
			return err
		}
		if key.ShortTag() == "!!merge" {
			merge = child
		} else {
			v.children = append(v.children, child)
		}
	}
	if merge == nil {
		return nil
	}
	return v.inherit(merge, lines)
}

func (v *value) newEntry(key, node *yaml.Node) (*value, error) {
	line := key.Line
	if key.Kind == yaml.AliasNode {
		key = key.Alias
	}
	entry := &value{parent: v, line: line, node: node}
	if key.Kind != yaml.ScalarNode {
		return nil, entry.errorf("a key must be text, not a list or a mapping")
	}
	// YAML reads {key:secret} as one key, which an "unknown key" error would show.
	name, _, hasColon := strings.Cut(key.Value, ":")
	if hasColon && key.Style == 0 && node.ShortTag() == "!!null" {
		entry.name = name
		return nil, entry.errorf("needs a space after the colon")
	}
	entry.name = key.Value
	return entry, nil
}

// inherit adds the entries of a merge key that v does not have yet.
func (v *value) inherit(merge *value, lines map[string]int) error {
	for _, source := range merge.items() {
		entries, err := source.entries()
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if _, set := lines[entry.name]; !set {
				lines[entry.name] = entry.line
				entry.parent = v
				v.children = append(v.children, entry)
			}
		}
	}
	return nil
}
