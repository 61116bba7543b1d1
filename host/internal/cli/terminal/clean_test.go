package terminal

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCleanDisarmsControlsAndKeepsText(t *testing.T) {
	for in, want := range map[string]string{
		"a\tb\r\n答案 👩‍💻":       "a\tb\n答案 👩‍💻",
		"\x1b]0;title\a":       "␛]0;title␇",
		"\x1b[2J\b\x00":        "␛[2J␈␀",
		"\u009b2J \x9b2J \x7f": "�2J �2J �",
		"\u202eabc\u2066":      "�abc�",
	} {
		if got := Clean(in); got != want {
			t.Errorf("Clean(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestEscapedJSONHasTheSameValueAndNoControls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringOf(rapid.RuneFrom([]rune("a\\\"答\n\x1b\x7f\u0085\u009b\u202e\u2069😀"))).Draw(t, "text")
		data, _ := json.Marshal(want)
		data = EscapeJSON(data)
		var got string
		if err := json.Unmarshal(data, &got); err != nil || got != want || strings.ContainsFunc(string(data), isControl) {
			t.Fatalf("%q became %q: %v", want, data, err)
		}
	})
}

func TestDraftCountsRowsAsATerminalDoes(t *testing.T) {
	for text, want := range map[string]int{
		"0123456789":       0,
		"0123456789\n":     1,
		"0123456789a":      1,
		"012345678答":       1,
		"答案答案答":            0,
		"012345678e\u0301": 0,
		"\t\t\ta":          0,
		"\tabc\n\n":        3,
	} {
		d := draft{width: 10}
		if d.advance(text); d.row != want {
			t.Errorf("%q ends on row %d, want %d", text, d.row, want)
		}
	}
}
