package tracing

import (
	"strings"
	"testing"
)

// These tests make no span, so nothing is sent even if they fail.

func TestTracingIsOffUntilAVariableAsksForIt(t *testing.T) {
	for _, name := range []string{"OTEL_SDK_DISABLED", "OTEL_TRACES_EXPORTER", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"} {
		t.Setenv(name, "")
	}
	if t.Setenv("OTEL_SERVICE_NAME", "x"); wanted() {
		t.Error("tracing is on with no exporter and no endpoint")
	}
	if t.Setenv("OTEL_TRACES_EXPORTER", "otlp"); !wanted() {
		t.Error("tracing is off with an exporter")
	}
}

func TestABadEndpointIsNotTakenForTheDefault(t *testing.T) {
	t.Setenv("OTEL_TRACES_EXPORTER", "")
	for _, endpoint := range []string{"127.0.0.1:1", "collector", "http://", "ftp://127.0.0.1:1"} {
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint)
		if _, err := newExporter(t.Context()); err == nil || !strings.Contains(err.Error(), "not a URL") {
			t.Errorf("%s: got %v, want a refusal", endpoint, err)
		}
	}
}
