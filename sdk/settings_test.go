package sdk_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/sdk"
)

type Endpoint struct {
	BaseURL string `json:"baseURL"`
}

type modelSettings struct {
	ID     string `json:"id"`
	Window int    `json:"window,omitempty"`
}

type routeSettings struct {
	Endpoint
	Default   *modelSettings           `json:"default"`
	Models    []modelSettings          `json:"models"`
	Overrides map[string]modelSettings `json:"overrides"`
	Body      json.RawMessage          `json:"body"`
	Hidden    string                   `json:"-"`
}

func TestSettingsFillAStructAndKeepItsDefaults(t *testing.T) {
	got := routeSettings{Default: &modelSettings{ID: "usual"}}
	for _, object := range []string{"", "{}", `{"baseURL":"u","models":[{"id":"a"}],"overrides":{"b":{"window":2}},"body":{"any":1}}`} {
		if err := sdk.NewSettings(object).Decode(&got); err != nil {
			t.Fatal(err)
		}
	}
	want := routeSettings{
		Endpoint: Endpoint{"u"}, Default: &modelSettings{ID: "usual"}, Models: []modelSettings{{ID: "a"}},
		Overrides: map[string]modelSettings{"b": {Window: 2}}, Body: []byte(`{"any":1}`),
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestAWrongSettingIsRefusedByItsWholePath(t *testing.T) {
	for object, want := range map[string]string{
		`{"baseUrl":"SECRET"}`:                "baseUrl: unknown key; the plugin takes baseURL, body, default, models, overrides",
		`{"Hidden":"SECRET"}`:                 "Hidden: unknown key",
		`{"default":{"name":"SECRET"}}`:       "default.name: unknown key",
		`{"models":[{},{"name":"SECRET"}]}`:   "models.1.name: unknown key",
		`{"overrides":{"b":{"name":"x"}}}`:    "overrides.b.name: unknown key",
		`{"baseURL":true}`:                    "baseURL: wants text",
		`{"models":"SECRET"}`:                 "models: wants a list",
		`{"default":["SECRET"]}`:              "default: wants a mapping",
		`{"models":[{},{"window":"SECRET"}]}`: "models.1.window: wants a whole number",
		`{"overrides":{"b":{"window":1.5}}}`:  "overrides.b.window: wants a whole number",
	} {
		err := sdk.NewSettings(object).Decode(&routeSettings{})
		if _, ok := errors.AsType[*sdk.SettingsError](err); !ok || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want %s", object, err, want)
		}
	}
}
