package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

var (
	yamlError       = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	encodingProblem = regexp.MustCompile(`UTF-|Unicode|surrogate|control characters`)
	indentProblem   = regexp.MustCompile(`did not find expected (key|'-')`)
	tabIndent       = regexp.MustCompile(`^ *\t\s*[^\s#]`)
	jsonString      = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// parse reads one YAML or JSON document. A file without one is null.
func parse(data []byte) (*value, error) {
	if len(data) > maxFileBytes {
		return nil, &Error{Message: "the file is larger than 1 MiB"}
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if json.Valid(data) {
		data = jsonAsYAML(data)
	}
	root := &value{node: &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, new(expansion).expand(root, 0)
		} else if err != nil {
			return nil, syntaxError(data, err)
		}
		next := &value{node: document.Content[0], line: document.Content[0].Line}
		if root.isNull() {
			root = next
		} else if !next.isNull() {
			return nil, next.errorf("a second YAML document starts here; remove the --- above it")
		}
	}
}

// jsonAsYAML rewrites, on the same lines, the parts of JSON that the YAML library
// refuses: some escapes, such as surrogate pairs, and leading tabs.
func jsonAsYAML(data []byte) []byte {
	return jsonString.ReplaceAllFunc(bytes.ReplaceAll(data, []byte("\t"), []byte(" ")), func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text) // The whole document is valid.
		return strconv.AppendQuote(nil, text)
	})
}

func syntaxError(data []byte, err error) *Error {
	match := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	problem := match[2]
	line = max(line, 1) // The library names no line for the first.
	if encodingProblem.MatchString(problem) {
		return &Error{Line: firstFailingLine(data, err), Message: "not valid YAML: " + problem + "; save the file as UTF-8"}
	}
	if indentProblem.MatchString(problem) {
		line, problem = firstFailingLine(data, err), problem+"; check the indentation and the quotes"
	}
	if name, ok := strings.CutPrefix(problem, "unknown anchor '"); ok {
		// The name is left out, for it may be a password that starts with a star.
		before, _, _ := bytes.Cut(data, []byte("*"+strings.TrimSuffix(name, "' referenced")))
		return &Error{Line: lineAfter(before), Message: "this * refers to no anchor; put text that starts with * in quotes"}
	}
	if strings.Contains(problem, "tab character") || strings.Contains(problem, "cannot start any token") {
		if tabbed := firstTabIndent(data, line); tabbed > 0 {
			return &Error{Line: tabbed, Message: "this line is indented with a tab; YAML needs spaces"}
		}
	}
	if before, _, found := bytes.Cut(data, []byte(":\u00a0")); found {
		problem += "; line " + strconv.Itoa(lineAfter(before)) + " has a no-break space after a colon"
	}
	return &Error{Line: line, Message: "not valid YAML: " + problem}
}

// firstFailingLine finds the shortest start of the file that fails as the whole does. The library
// names no line for a bad byte, and for a wrong indentation that of the enclosing block.
func firstFailingLine(data []byte, whole error) int {
	lines := slices.Collect(bytes.Lines(data))
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		// With the padding, a bad byte at the end does not pass for a character that was cut.
		start := append(bytes.Join(lines[:last+1], nil), "\n\n\n"...)
		err := yaml.Unmarshal(start, new(yaml.Node))
		return err != nil && err.Error() == whole.Error()
	})
}

func lineAfter(text []byte) int { return 1 + bytes.Count(text, []byte("\n")) }

// firstTabIndent searches from a line on, since the library may blame the value before the tab.
func firstTabIndent(data []byte, from int) int {
	number := 0
	for line := range bytes.Lines(data) {
		if number++; number >= from && tabIndent.Match(line) {
			return number
		}
	}
	return 0
}
