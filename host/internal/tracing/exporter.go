package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"

	"github.com/llmhost/llmhost/host/internal/secrets"
)

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// otlpSetting prefers the variable for traces to the one for all signals.
func otlpSetting(name string) string {
	return cmp.Or(variable("OTEL_EXPORTER_OTLP_TRACES_"+name), variable("OTEL_EXPORTER_OTLP_"+name))
}

func exporterName() string { return strings.ToLower(variable("OTEL_TRACES_EXPORTER")) }

func wanted() bool {
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") || exporterName() == "none" {
		return false
	}
	return exporterName() != "" || otlpSetting("ENDPOINT") != ""
}

// newExporter connects to nothing yet. The exporters read the other variables themselves.
func newExporter(ctx context.Context) (*otlptrace.Exporter, error) {
	if name := exporterName(); name != "" && name != "otlp" {
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, not otlp or none", name)
	}
	// An exporter would pass over a bad address, and send the spans to its default one.
	if endpoint := otlpSetting("ENDPOINT"); endpoint != "" && !isWebURL(endpoint) {
		return nil, errors.New("the OTLP endpoint is not a URL such as http://collector:4318")
	}
	switch protocol := otlpSetting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("the OTLP protocol is %q, not http/protobuf or grpc", protocol)
	}
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// collectorSecrets holds the values of the OTLP headers, which a collector's refusal may quote.
func collectorSecrets() *secrets.Set {
	set := new(secrets.Set)
	for header := range strings.SplitSeq(variable("OTEL_EXPORTER_OTLP_HEADERS")+","+variable("OTEL_EXPORTER_OTLP_TRACES_HEADERS"), ",") {
		_, value, _ := strings.Cut(header, "=")
		value = strings.TrimSpace(value)
		set.Add(value)
		if decoded, err := url.PathUnescape(value); err == nil {
			set.Add(decoded)
			set.Add(decoded[strings.LastIndexByte(decoded, ' ')+1:]) // Without a scheme such as Bearer.
		}
	}
	return set
}
