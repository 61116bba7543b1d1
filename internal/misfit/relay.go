package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// relay is an adapter without the SDK that keeps every rule of the conformance
// check, but for the one that its flaw breaks. It takes no tools.
type relay struct {
	raw
	flaw    string
	baseURL string
	turn    sync.Mutex
}

type chunkStream = grpc.ServerStreamingServer[pb.StreamResponse]

func serveRelay(route, flaw string) {
	if flaw != "outlives" {
		go exitWithHost()
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake(), Plugins: protocol.PluginSet(&relay{raw: raw{route: route}, flaw: flaw}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			if flaw != "small" {
				options = append(options, grpc.MaxRecvMsgSize(protocol.MaxMessageBytes))
			}
			return grpc.NewServer(options...)
		},
	})
}

func (r *relay) Configure(_ context.Context, request *pb.ConfigureRequest) (*pb.ConfigureResponse, error) {
	route := request.GetRoutes()[0]
	result := &pb.RouteResult{Route: route.GetRoute()}
	var settings map[string]string
	err := json.Unmarshal([]byte(route.GetSettingsJson()), &settings)
	for key, value := range settings {
		if key == "baseURL" {
			r.baseURL = value
		} else if r.flaw != "any-key" {
			result.Problem = &pb.SettingsProblem{Key: key, Message: "unknown key"}
		}
	}
	if r.flaw == "policy" {
		result.ProviderRetryPolicy = &pb.RetryPolicy{JitterRatio: new(2.0)}
	}
	return &pb.ConfigureResponse{Routes: []*pb.RouteResult{result}}, err
}

func (r *relay) Stream(request *pb.StreamRequest, stream chunkStream) error {
	if r.flaw == "serial" {
		r.turn.Lock()
		defer r.turn.Unlock()
	}
	failure := r.attempt(request, stream)
	if r.flaw == "retries" && failure != nil && failure.Status() == http.StatusServiceUnavailable {
		failure = r.attempt(request, stream)
	}
	if failure == nil {
		send(stream, llm.Chunk{Kind: llm.ChunkBlockEnd})
		send(stream, llm.Chunk{Kind: llm.ChunkFinish, Finish: &llm.Finish{Reason: llm.FinishStop}})
		if r.flaw == "grammar" {
			send(stream, llm.Chunk{Kind: llm.ChunkTextDelta, Text: "late"})
		}
		return nil
	}
	if r.flaw != "leaks" {
		failure = failure.WithMessage(strings.ReplaceAll(failure.Message(), request.GetCredential().GetSecret(), "…"))
	}
	send(stream, llm.Chunk{Kind: llm.ChunkFinish, Finish: llm.Failed(failure)})
	return nil
}

func (r *relay) attempt(request *pb.StreamRequest, stream chunkStream) *llm.Failure {
	if len(request.GetRequest().GetTools()) > 0 {
		return llm.Failf(llm.CodeUnsupportedOption, "tools")
	}
	ctx := stream.Context()
	if r.flaw == "deaf" {
		ctx = context.WithoutCancel(ctx)
	}
	prompt, _ := json.Marshal(protocol.RequestFromProto(request.GetRequest()).Messages[0].Text())
	body := `{"stream":true,"messages":[{"role":"user","content":` + string(prompt) + `}]}`
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, r.baseURL+"/chat/completions", strings.NewReader(body))
	if err != nil {
		return llm.Failf(llm.CodeInvalidRequest, "%v", err)
	}
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return llm.Failf(llm.CodeTransport, "%v", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return r.refusal(response)
	}
	return r.read(response.Body, stream)
}

func (r *relay) refusal(response *http.Response) *llm.Failure {
	body, _ := io.ReadAll(response.Body)
	code := llm.CodeServer
	switch status := response.StatusCode; {
	case bytes.Contains(body, []byte("context_length_exceeded")):
		code = llm.CodeContextWindowExceeded
	case status == http.StatusBadRequest:
		code = llm.CodeInvalidRequest
	case status == http.StatusUnauthorized:
		code = llm.CodeAuth
	case status == http.StatusPaymentRequired && r.flaw != "code":
		code = llm.CodeQuota
	case status == http.StatusTooManyRequests:
		code = llm.CodeRateLimit
	}
	seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 64)
	if r.flaw != "delay" {
		seconds *= 1000
	}
	return llm.Failf(code, "%s", body).WithStatus(response.StatusCode).WithRetryAfter(protocol.Duration(seconds))
}

func (r *relay) read(body io.Reader, stream chunkStream) *llm.Failure {
	send(stream, llm.Chunk{Kind: llm.ChunkBlockStart, Block: &llm.Block{Kind: llm.BlockText}})
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		var event struct {
			Error   json.RawMessage
			Choices []struct{ Delta struct{ Content string } }
		}
		switch data, isData := strings.CutPrefix(lines.Text(), "data: "); {
		case !isData:
		case data == "[DONE]":
			return nil
		case json.Unmarshal([]byte(data), &event) != nil:
			if r.flaw == "crashes" {
				log.Fatal("cannot parse an event")
			}
			return llm.Failf(llm.CodeMalformedResponse, "%s", data)
		case event.Error != nil:
			return llm.Failf(llm.CodeServer, "%s", event.Error)
		default:
			send(stream, llm.Chunk{Kind: llm.ChunkTextDelta, Text: event.Choices[0].Delta.Content})
		}
	}
	if r.flaw == "cut" && lines.Err() == nil {
		return nil
	}
	return llm.Failf(llm.CodeTransport, "the stream ended early")
}

func send(stream chunkStream, chunk llm.Chunk) {
	_ = stream.Send(&pb.StreamResponse{Chunks: []*pb.Chunk{protocol.ChunkToProto(chunk)}}) // A host that has left needs no answer.
}

func exitWithHost() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}
