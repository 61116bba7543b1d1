package responses

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/llmhost/llmhost/host/gateway/internal/dialect"
	"github.com/llmhost/llmhost/host/gateway/internal/jsondoc"
	"github.com/llmhost/llmhost/sdk/llm"
)

const (
	// maxNameBytes is the longest name of a tool that every provider takes.
	maxNameBytes = 64
	// maxNamespaceBytes bounds what is repeated for each tool of a namespace.
	maxNamespaceBytes = 256
	// defaultNamespace holds the tools that a model calls by their bare names.
	defaultNamespace = "functions"
)

// toolName is how the client knows a tool.
type toolName struct{ namespace, name string }

// flat is the name that the model sees, since most wires have no namespaces.
func (n toolName) flat() string {
	if n.namespace == "" || n.namespace == defaultNamespace {
		return n.name
	}
	name := strings.TrimSuffix(n.namespace, "__") + "__" + n.name
	if len(name) <= maxNameBytes {
		return name
	}
	sum := fmt.Sprintf("t%08x_", crc32.ChecksumIEEE([]byte(name)))
	return sum + strings.ToValidUTF8(name[len(name)-maxNameBytes+len(sum):], "")
}

// calledName reads the name in a call or a tool choice.
func calledName(v jsondoc.Value) string {
	return toolName{v.Get("namespace").Text(), nonEmpty(v.Get("name"))}.flat()
}

func (p *parser) addTools(list jsondoc.Value) {
	for v := range list.Items() {
		p.clientSearch = p.clientSearch || isClientSearch(v)
	}
	for v := range list.Items() {
		if v.Get("type").Text() == "namespace" {
			p.namespace(v)
		} else {
			p.Tools = append(p.Tools, p.tool(v))
		}
	}
}

func (p *parser) tools(list jsondoc.Value) {
	if p.addTools(list); len(p.grouped) == 0 {
		return
	}
	seen := make(map[string]bool, len(p.Tools))
	for _, tool := range p.Tools {
		if _, grouped := p.grouped[tool.Name]; grouped && seen[tool.Name] {
			list.Fail("two tools have the name %q, with their namespaces", tool.Name)
		}
		seen[tool.Name] = true
	}
}

func (p *parser) tool(v jsondoc.Value) llm.Tool {
	kind := nonEmpty(v.Get("type"))
	known := []string{"type", "name", "description"}
	if p.clientSearch || p.loaded {
		known = append(known, "defer_loading") // No provider would ever load it.
	}
	switch {
	case isClientSearch(v):
		return llm.Tool{Name: searchTool, Description: v.Get("description").Text(), Schema: schema(v.Get("parameters"))}
	case kind == "function":
		return llm.Tool{
			Name: nonEmpty(v.Get("name")), Description: v.Get("description").Text(),
			Schema: schema(v.Get("parameters")), Strict: v.Get("strict").Bool(),
			Extra: dialect.Extra(wire, v, append(known, "parameters", "strict")...),
		}
	case kind == "custom":
		return llm.Tool{
			Kind: llm.ToolFreeForm, Name: nonEmpty(v.Get("name")), Description: v.Get("description").Text(),
			Extra: dialect.Extra(wire, v, known...),
		}
	}
	p.NeedsOwnWire(fmt.Sprintf("the tool %.64s", kind))
	return llm.Tool{Kind: llm.ToolOpaque, Extra: dialect.Opaque(wire, v)}
}

// namespace adds a group's tools one by one. The first takes the group's description.
func (p *parser) namespace(group jsondoc.Value) {
	namespace, about := nonEmpty(group.Get("name")), group.Get("description").Text()
	if len(namespace) > maxNamespaceBytes {
		group.Get("name").Fail("is longer than %d bytes", maxNamespaceBytes)
		return
	}
	if p.grouped == nil {
		p.grouped = make(map[string]toolName)
	}
	for v := range group.Get("tools").Required().Items() {
		tool := p.tool(v)
		if tool.Kind == llm.ToolOpaque {
			v.Get("type").Fail("must be function or custom in a namespace")
		}
		name := toolName{namespace, tool.Name}
		tool.Name = name.flat()
		tool.Description, about = strings.TrimSpace(about+"\n\n"+tool.Description), ""
		p.Tools, p.grouped[tool.Name] = append(p.Tools, tool), name
	}
}

func (p *parser) toolChoice(body jsondoc.Value) (modelled bool) {
	parallel := body.Get("parallel_tool_calls")
	p.ToolChoice.Single = parallel.Exists() && !parallel.Bool()
	v := body.Get("tool_choice")
	if v.Kind() == jsondoc.Object {
		kind := nonEmpty(v.Get("type"))
		if kind != "function" && kind != "custom" {
			p.NeedsOwnWire(fmt.Sprintf("the tool_choice %.64s", kind))
			return false
		}
		p.ToolChoice.Mode, p.ToolChoice.Name = llm.ToolsRequired, calledName(v)
		return true
	}
	switch mode := llm.ToolMode(v.Text()); mode {
	case "", llm.ToolsAuto, llm.ToolsNone, llm.ToolsRequired:
		p.ToolChoice.Mode = mode
	default:
		v.Fail("must be auto, none, required or an object")
	}
	return true
}
