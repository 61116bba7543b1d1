package jsontext_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/internal/jsontext"
)

func compose(random *rand.Rand, pieces []string) (text string) {
	for range random.IntN(40) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestQuotingAgreesWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "plain run", " ", "!", "#", "[", "]", `"`, `\`, "\n", "\t", "\r", "\x00", "\x1f", "\x7f", "é", "答", "😀", "¢", "ܠ", "\xff"}
	for range 20_000 {
		text := compose(random, pieces)
		quoted := jsontext.AppendQuoted(make([]byte, 0, random.IntN(64)), text)
		var got string
		if err := json.Unmarshal(quoted, &got); err != nil || got != strings.ToValidUTF8(text, "\uFFFD") {
			t.Fatalf("%q became %s: %v", text, quoted, err)
		}
	}
}

func TestUnquotingAgreesWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pieces := []string{"a", "plain run", " ", "#", "]", "é", "😀", `\"`, `\\`, `\/`, `\n`, `\b`, `\u0000`, `\u00E9`, `\ud83d`, `\ude00`, `\ufffd`}
	mistakes := []string{`\x`, `\u12`, `\u+123`, `\u1_23`, "\n", `\`}
	for i := range 20_000 {
		source := `"` + compose(random, pieces)
		if i%4 == 0 {
			source += mistakes[random.IntN(len(mistakes))]
		}
		source += `"`
		var want string
		valid := json.Unmarshal([]byte(source), &want) == nil
		got, length, ok := jsontext.AppendUnquoted(make([]byte, 0, random.IntN(64)), []byte(source+", next"))
		if ok != valid || ok && (string(got) != want || length != len(source)) {
			t.Fatalf("%s: got %q, %d, %v; want %q, %v", source, got, length, ok, want, valid)
		}
	}
}

func BenchmarkSourceCode(b *testing.B) {
	text := strings.Repeat("\tif err := save(\"notes.txt\", data); err != nil {\n\t\treturn fmt.Errorf(\"save: %w\", err)\n\t}\n", 11_000)
	quoted := jsontext.AppendQuoted(nil, text)
	buffer := make([]byte, 0, len(quoted))
	b.Run("quote", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			jsontext.AppendQuoted(buffer, text)
		}
	})
	b.Run("unquote", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			jsontext.AppendUnquoted(buffer, quoted)
		}
	})
}
