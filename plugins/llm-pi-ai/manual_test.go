package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/llmhost/llmhost/sdk"
)

const manualPath = "../../docs/providers.md"

var update = flag.Bool("update", false, "write "+manualPath)

type manualRow struct {
	sdk.Offer
	API, Address, Compat string
}

func TestTheManualIsCurrent(t *testing.T) {
	var rows []manualRow
	for _, p := range presets() {
		api := fmt.Sprintf("`%s`", p.wire)
		for _, f := range p.families {
			api += fmt.Sprintf("; `%s` for `%s*`", f.wire, f.prefix)
		}
		rows = append(rows, manualRow{p.offer(), api, cmp.Or(p.baseURL, p.accountURL), switchesOf(t, p.compat)})
	}
	var want bytes.Buffer
	must(t, template.Must(template.ParseFiles("testdata/providers.md.tmpl")).Execute(&want, rows))
	if *update {
		must(t, os.WriteFile(manualPath, want.Bytes(), 0o600))
	}
	got, err := os.ReadFile(manualPath)
	must(t, err)
	if strings.ReplaceAll(string(got), "\r", "") != strings.ReplaceAll(want.String(), "\r", "") {
		t.Errorf("%s is stale; run go generate ./plugins/llm-pi-ai", manualPath)
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[compat]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && !strings.Contains(want.String(), "| `"+key+"` |") {
			t.Errorf("the manual does not explain compat.%s", key)
		}
	}
}

// switchesOf lists the switches that are set, as YAML.
func switchesOf(t *testing.T, c compat) string {
	t.Helper()
	members := func(c compat) (object map[string]json.RawMessage) {
		data, err := json.Marshal(c)
		must(t, err)
		must(t, json.Unmarshal(data, &object))
		return object
	}
	set, unset := members(c), members(compat{})
	var list []string
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if !bytes.Equal(set[key], unset[key]) {
			list = append(list, key+": "+strings.Trim(string(set[key]), `"`))
		}
	}
	return strings.Join(list, ", ")
}
