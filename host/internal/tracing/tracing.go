// Package tracing exports each call and its attempts as OpenTelemetry spans. The spans
// are made when the call is over, from the times in its result.
package tracing

import (
	"context"
	"net/http"
	"os"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/hashicorp/go-hclog"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/llmhost/llmhost/internal/buildinfo"
)

// flushTimeout is how long a collector can hold up the program's exit.
const flushTimeout = 2 * time.Second

// Tracer sends spans to a collector, in the background.
type Tracer struct {
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
	warn     func(problem string)
}

// Start follows the OTEL_ variables. It returns nil if they do not ask for traces, or
// are wrong, which it logs. It takes over OpenTelemetry's process-wide error reporting.
func Start(ctx context.Context, log hclog.Logger) *Tracer {
	if !wanted() {
		return nil
	}
	secrets := collectorSecrets()
	warn := func(problem string) { log.Warn("traces may be lost", "error", secrets.Redact(problem)) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { warn(err.Error()) }))
	otel.SetLogger(funcr.New(func(_, line string) { warn(line) }, funcr.Options{}))

	exporter, err := newExporter(ctx)
	if err != nil {
		log.Warn("tracing is off", "error", secrets.Redact(err.Error()))
		return nil
	}
	// The error tells of a malformed attribute, which is left out. The provider reports it too.
	service, _ := resource.New(ctx,
		resource.WithAttributes(semconv.ServiceName("llmhost"), semconv.ServiceVersion(buildinfo.Version())),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return &Tracer{provider: provider, warn: warn, tracer: provider.Tracer("github.com/llmhost/llmhost/host",
		trace.WithInstrumentationVersion(buildinfo.Version()), trace.WithSchemaURL(semconv.SchemaURL))}
}

// Close sends the spans that are still queued.
func (t *Tracer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		t.warn("send the last spans: " + err.Error())
	}
}

// ContinueRequests puts the calls that next makes into the trace of each request's traceparent header.
func ContinueRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// ContinueProcess returns a context in the trace of the variable TRACEPARENT.
func ContinueProcess(ctx context.Context) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{
		"traceparent": os.Getenv("TRACEPARENT"), "tracestate": os.Getenv("TRACESTATE"),
	})
}
