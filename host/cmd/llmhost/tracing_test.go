//go:build unix

package main_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

const (
	traceID     = "0af7651916cd43dd8448eb211c80319c"
	parentID    = "b7ad6b7169203331"
	traceparent = "00-" + traceID + "-" + parentID + "-01"
)

// collector takes spans over either protocol.
type collector struct {
	collectorpb.UnimplementedTraceServiceServer
	mu    sync.Mutex
	spans []*tracepb.Span
	text  string
}

// collect points the user's exporter at a new collector on loopback.
func (u *user) collect(protocol string) *collector {
	c := new(collector)
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol)
	if protocol != "grpc" {
		u.exportTo(c.ServeHTTP)
		return c
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(u.tb, err)
	server := grpc.NewServer()
	collectorpb.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	u.tb.Cleanup(server.Stop)
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://"+listener.Addr().String())
	return c
}

func (u *user) exportTo(handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	u.tb.Cleanup(server.Close)
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL)
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collectorpb.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err != nil || r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &request) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	_, _ = c.Export(r.Context(), &request)
}

func (c *collector) Export(_ context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text += request.String()
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			c.spans = append(c.spans, scope.GetSpans()...)
		}
	}
	return new(collectorpb.ExportTraceServiceResponse), nil
}

// received returns the spans in the order in which they ended, and all that came as text.
func (c *collector) received() ([]*tracepb.Span, string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans), c.text
}

func spanTexts(span *tracepb.Span, keys ...string) []string {
	texts := make([]string, len(keys))
	for _, attribute := range span.GetAttributes() {
		if i := slices.Index(keys, attribute.GetKey()); i >= 0 {
			texts[i] = attribute.GetValue().GetStringValue()
		}
	}
	return texts
}

// expectRecovered checks the spans of one call that continued traceparent and answered at its second attempt.
func (c *collector) expectRecovered(t *testing.T) {
	t.Helper()
	spans, text := c.received()
	if len(spans) != 3 {
		t.Fatalf("want three spans in %s", text)
	}
	first, second, call := spans[0], spans[1], spans[2]
	equal(t, []string{"chat m", "chat m", "chat p/m"}, []string{first.GetName(), second.GetName(), call.GetName()})
	equal(t, []string{traceID, parentID}, []string{hex.EncodeToString(call.GetTraceId()), hex.EncodeToString(call.GetParentSpanId())})
	equal(t, [][]byte{call.GetSpanId(), call.GetSpanId()}, [][]byte{first.GetParentSpanId(), second.GetParentSpanId()})
	equal(t, []string{"chat", "p", "m", "SERVER", "retry"},
		spanTexts(first, "gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.request.model", "error.type", "llmhost.retry.kind"))
	equal(t, tracepb.Status_STATUS_CODE_ERROR, first.GetStatus().GetCode())
	equal(t, []string{"recovered", ""}, spanTexts(call, "llmhost.call.outcome", "error.type"))
	if !slices.IsSorted([]uint64{
		call.GetStartTimeUnixNano(), first.GetStartTimeUnixNano(), first.GetEndTimeUnixNano(),
		second.GetStartTimeUnixNano(), second.GetEndTimeUnixNano(), call.GetEndTimeUnixNano(),
	}) {
		t.Errorf("the attempts do not follow each other inside the call: %s", text)
	}
	outcome{stdout: text}.expect(t, 0, "gen_ai.usage.output_tokens", "gen_ai.response.time_to_first_chunk", "gen_ai.response.finish_reasons", "my-service")
	if strings.Contains(text, "private") {
		t.Errorf("a span holds the user's or the provider's text: %s", text)
	}
}

func newTracedUser(t *testing.T) *user {
	u := newUser(t, mock.Reply{Fault: mock.ServerError, Message: "private error"}, mock.Reply{Text: "private answer"})
	u.env = append(u.env, "OTEL_SERVICE_NAME=my-service")
	return u
}

func TestRunContinuesATraceOverEitherProtocol(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			u := newTracedUser(t)
			c := u.collect(protocol)
			u.env = append(u.env, "TRACEPARENT="+traceparent)
			u.run("run", "-m", "p/m", "private question").expect(t, 0, "private answer")
			c.expectRecovered(t)
		})
	}
}

func TestTheGatewayContinuesItsClientsTrace(t *testing.T) {
	t.Parallel()
	u := newTracedUser(t)
	c := u.collect("http/protobuf")
	s := u.serve()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"/v1/responses", strings.NewReader(`{"model":"p/m","input":"private"}`))
	must(t, err)
	request.Header.Set("Traceparent", traceparent)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	must(t, response.Body.Close())
	s.finish().expect(t, 0)
	c.expectRecovered(t)
}

func TestAChatTurnIsTracedWithItsConversation(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Text: "whole"})
	c := u.collect("http/protobuf")
	u.stdin = "hi\n"
	u.run("chat", "--session", "plans").expect(t, 0, "whole")
	spans, text := c.received()
	if len(spans) != 2 {
		t.Fatalf("want two spans in %s", text)
	}
	equal(t, []string{"plans"}, spanTexts(spans[1], "gen_ai.conversation.id"))
}

func TestInvalidUTF8LosesNoSpan(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	c := u.collect("http/protobuf")
	u.run("run", "-m", "no\xffroute/m", "hi")
	_, text := c.received()
	outcome{stdout: text}.expect(t, 0, "chat no?route/m")
}

func TestTheVariablesSwitchTracingOff(t *testing.T) {
	t.Parallel()
	for variable, warning := range map[string]string{
		"OTEL_SDK_DISABLED=TRUE":             "",
		"OTEL_TRACES_EXPORTER=none":          "",
		"OTEL_TRACES_SAMPLER=always_off":     "",
		"OTEL_TRACES_EXPORTER=zipkin":        "not otlp or none",
		"OTEL_EXPORTER_OTLP_PROTOCOL=thrift": "not http/protobuf or grpc",
	} {
		t.Run(variable, func(t *testing.T) {
			u := newUser(t, mock.Reply{Text: "whole"})
			c := u.collect("http/protobuf")
			u.env = append(u.env, variable)
			u.run("run", "hi").expect(t, 0, "whole", warning)
			_, text := c.received()
			equal(t, "", text)
		})
	}
}

func TestACollectorThatHangsFailsNoCall(t *testing.T) {
	t.Parallel()
	u := newUser(t, mock.Reply{Text: "whole"})
	u.exportTo(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	u.run("run", "hi").expect(t, 0, "whole", "send the last spans")
}

func TestACollectorsErrorIsLoggedWithoutTheHeaders(t *testing.T) {
	t.Parallel()
	const secret = "collector-secret"
	u := newUser(t, mock.Reply{Text: "whole"})
	u.exportTo(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("who is ", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")), http.StatusUnauthorized)
	})
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_HEADERS=authorization=Bearer%20"+secret+",malformed-"+secret+",bad=%zz"+secret)
	got := u.run("run", "--log-format", "json", "hi")
	got.expect(t, 0, "whole", "who is [redacted]")
	equal(t, "tracing", logLines(t, got.stderr)["traces may be lost"].Module)
	if strings.Contains(got.stderr, secret) {
		t.Errorf("the header was logged:\n%s", got.stderr)
	}
}
