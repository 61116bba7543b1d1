package jsondoc_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
)

func plain(v jsondoc.Value) any {
	switch v.Kind() {
	case jsondoc.Bool:
		return v.Bool()
	case jsondoc.Number:
		return json.Number(v.Raw())
	case jsondoc.String:
		return v.Text()
	case jsondoc.Array:
		items := []any{}
		for item := range v.Items() {
			items = append(items, plain(item))
		}
		return items
	case jsondoc.Object:
		members := map[string]any{}
		for key, member := range v.Members() {
			members[key] = plain(member)
		}
		return members
	}
	return nil
}

// The seeds, with every prefix of each, run as a test.
func FuzzParseAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		` {"a":[1,-0.5e+3,true,false,null,{}],"a":"x\n\u00e9\ud83d\ude00\ud800z\/","":[[]]} `,
		`[01]`, `[1.]`, `[1e]`, `[-]`, `[1,]`, `{"a":1,}`, `{1:2}`, `"\x"`, "\"\t\"", `nul`, `1 2`, "[\x00]", "1\x00",
	} {
		for end := range len(seed) + 1 {
			f.Add(seed[:end])
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		if !utf8.ValidString(source) || strings.HasPrefix(source, "\ufeff") || strings.Count(source, "[")+strings.Count(source, "{") > jsondoc.MaxDepth {
			t.Skip()
		}
		got, err := jsondoc.Parse([]byte(source))
		if valid := json.Valid([]byte(source)); valid != (err == nil) {
			t.Fatalf("%q: valid is %v, the error %v", source, valid, err)
		}
		var want any
		decoder := json.NewDecoder(strings.NewReader(source))
		if decoder.UseNumber(); err == nil && decoder.Decode(&want) == nil {
			if diff := cmp.Diff(want, plain(got)); diff != "" {
				t.Errorf("%q: %s", source, diff)
			}
		}
	})
}

func TestAMistakeNamesItsPath(t *testing.T) {
	for want, read := range map[string]func(item jsondoc.Value){
		"m[1].n: must be a string, not a number": func(item jsondoc.Value) { item.Get("n").Text() },
		"m[0].role: is required":                 func(item jsondoc.Value) { item.Get("role").Required() },
		"m[1].n: must be a whole number":         func(item jsondoc.Value) { item.Get("n").Count() },
	} {
		root, _ := jsondoc.Parse([]byte(`{"x":{"y":1},"m":[{"n":null},{"n":1.5}]}`))
		for item := range root.Get("m").Items() {
			read(item)
		}
		if err, _ := errors.AsType[*jsondoc.Error](root.Err()); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRestKeepsWhatIsNotKnown(t *testing.T) {
	root, _ := jsondoc.Parse([]byte("\ufeff" + `{"a":1, "b\n": [ 2 ], "c":null, "d":{}}`))
	if got, want := string(root.Rest("a")), `{"b\n":[ 2 ],"d":{}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLimitsAreNamed(t *testing.T) {
	for want, source := range map[string]string{"deeper than": strings.Repeat("[", 1<<20), "keys and values": "[" + strings.Repeat("0,", jsondoc.MaxValues)} {
		if _, err := jsondoc.Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestParsingStopsWhereRoomIsRefused(t *testing.T) {
	source := []byte("[" + strings.Repeat("0,", 10_000) + "0]")
	for room, want := range map[int]error{10_002: nil, 9_000: jsondoc.ErrNoRoom} {
		_, err := jsondoc.ParseWithin(source, func(values int) bool {
			room -= values
			return room >= 0
		})
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
