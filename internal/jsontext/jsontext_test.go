package jsontext_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/llmhost/llmhost/internal/jsontext"
)

func compose(random *rand.Rand, pieces []string) string {
	// A few kinds at a time, so that some texts are all escapes and some have none.
	few := make([]string, 1+random.IntN(6))
	for i := range few {
		few[i] = pieces[random.IntN(len(pieces))]
	}
	var b strings.Builder
	for range random.IntN(300) {
		b.WriteString(few[random.IntN(len(few))])
	}
	return b.String()
}

func TestQuotingAgreesWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "plain run", " ", "!", "#", "[", "]", `"`, `\`, "\n", "\t", "\r", "\x00", "\x1f", "\x7f", "é", "答", "😀", "¢", "ܠ", "\xff"}
	for range 10_000 {
		text := compose(random, pieces)
		quoted := jsontext.AppendQuoted(make([]byte, 0, random.IntN(1000)), text)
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
	for i := range 10_000 {
		source := `"` + compose(random, pieces)
		if i%4 == 0 {
			source += mistakes[random.IntN(len(mistakes))] + "z" + compose(random, pieces)
		}
		source += `"`
		var want string
		valid := json.Unmarshal([]byte(source), &want) == nil
		got, length, ok := jsontext.AppendUnquoted(make([]byte, 0, random.IntN(1000)), []byte(source+strings.Repeat(", next", random.IntN(50))))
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
