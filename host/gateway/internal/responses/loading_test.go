package responses_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/sdk/llm"
)

func TestToolsFromTheInputAndTheClientsSearchSuitAnyWire(t *testing.T) {
	request := mustParse(t, `{"model":"m","tools":[{"type":"tool_search","execution":"client","parameters":{}}],"input":[
{"type":"additional_tools","tools":[{"type":"namespace","name":"functions","tools":[{"type":"custom","name":"exec"}]},
 {"type":"namespace","name":"clock","tools":[{"type":"function","name":"sleep","description":"Old."}]}]},
{"role":"user","content":"Wait."},
{"type":"tool_search_call","execution":"client","call_id":"a","arguments":{"query":"sleep"}},
{"type":"tool_search_output","execution":"client","call_id":"a","tools":[
 {"type":"namespace","name":"clock","tools":[{"type":"function","name":"sleep","description":"New.","defer_loading":true}]}]}]}`)
	want := []llm.Tool{{Name: "tool_search", Schema: []byte("{}")}, {Kind: llm.ToolFreeForm, Name: "exec"}, {Name: "clock__sleep", Description: "New."}}
	if diff := cmp.Diff(want, request.Tools); diff != "" || len(request.OwnWireOnly) > 0 {
		t.Errorf("own wire only: %v; tools -want +got:\n%s", request.OwnWireOnly, diff)
	}
	if err := request.Validate(); err != nil {
		t.Fatal(err)
	}
	if got := request.Messages[2].Blocks[0].ToolResult.Blocks[0].Text; !strings.Contains(got, "clock__sleep") {
		t.Errorf("the search's result is %q", got)
	}
	events := string(request.NewEncoder(dialect.Meta{}).Block(nil, dialect.Item{Block: request.Messages[1].Blocks[0]}))
	if !strings.Contains(events, `"type":"tool_search_call","status":"completed","call_id":"a","execution":"client","arguments":{"query":"sleep"}`) {
		t.Errorf("the client gets no search call:\n%s", events)
	}
}
