package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waybill/waybill/toolbus"
)

const instructions = `waybill searches and books travel for the user named in your token. ` +
	`Search for offers, put the chosen ones and the travelers in a trip, then book it and give the user the checkout link: only they can pay. ` +
	`Nothing is booked until the booking's status says so. ` +
	`Use ids, tokens and prices exactly as results give them, and follow the "next" hint of a result or error. ` +
	`Give each change its own idempotency_key, and send the same key when you repeat it.`

// toolSource is what an MCP server stands on: the bus, or a server elsewhere.
type toolSource interface {
	visible(ctx context.Context, tool string) bool
	call(ctx context.Context, cmd toolbus.Command) toolbus.Result
}

// newMCPServer registers tools raw, so that repair and validation stay in the worker. One server
// serves every caller: it filters the list, and leaves the verdict on any call to the worker.
func newMCPServer(specs []toolbus.Spec, source toolSource, version string) *mcp.Server {
	server := mcp.NewServer(serverInfo(version), &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	call := func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) { //nolint:unparam // the SDK's signature
		var header http.Header
		if req.Extra != nil {
			header = req.Extra.Header
		}
		result := mcpResult(source.call(ctx, mcpCommand(header, req.Params.Name, req.Params.Arguments, req.Params.Meta)))
		out := &mcp.CallToolResult{Meta: result.meta, Content: []mcp.Content{&mcp.TextContent{Text: string(result.text)}}, IsError: result.failed}
		if !result.failed {
			out.StructuredContent = json.RawMessage(result.text)
		}
		return out, nil
	}
	names := toolbus.Names(specs)
	for _, spec := range specs {
		server.AddTool(mcpTool(spec), call)
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if req, ok := req.(*mcp.CallToolRequest); ok && req.Params != nil && !slices.Contains(names, req.Params.Name) {
				return call(ctx, req)
			}
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				list.Tools = slices.DeleteFunc(list.Tools, func(t *mcp.Tool) bool { return !source.visible(ctx, t.Name) })
			}
			return result, err
		}
	})
	return server
}

func serverInfo(version string) *mcp.Implementation {
	return &mcp.Implementation{Name: "waybill", Version: version}
}

func mcpTool(spec toolbus.Spec) *mcp.Tool {
	readOnly, external := spec.SideEffects == toolbus.Read, spec.SideEffects == toolbus.External
	tool := &mcp.Tool{
		Name: spec.Name, Description: spec.Description, InputSchema: spec.InputSchema,
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint: readOnly, IdempotentHint: readOnly, DestructiveHint: &external,
			OpenWorldHint: new(external || spec.Domain == toolbus.DomainSearch),
		},
	}
	if spec.OutputSchema != nil {
		tool.OutputSchema = spec.OutputSchema
	}
	return tool
}

// mcpCommand ignores Idempotency-Key: MCP clients send the same headers with every call.
func mcpCommand(header http.Header, tool string, arguments []byte, meta mcp.Meta) toolbus.Command {
	text := func(key string) string {
		value, _ := meta[key].(string)
		return value
	}
	cmd := commandFrom(header)
	cmd.Tool, cmd.Arguments, cmd.Transport = tool, arguments, transportMCP
	cmd.ConversationID = cmp.Or(text("waybill/conversation_id"), text("conversation_id"), cmd.ConversationID)
	cmd.TraceParent = cmp.Or(text("traceparent"), cmd.TraceParent)
	return cmd
}

// toolResult is a result in MCP's terms. Only a success repeats its text as structured content:
// clients check even an error's against the output schema, and show the model only its text.
type toolResult struct {
	meta   mcp.Meta
	text   []byte
	failed bool
}

func mcpResult(result toolbus.Result) toolResult {
	out := toolResult{meta: mcp.Meta{"waybill/call_id": result.CallID}, text: result.Result}
	if result.Meta.Replayed {
		out.meta["waybill/replayed"] = true
	}
	if result.Meta.Deprecated {
		out.meta["waybill/deprecated"], out.meta["waybill/replaced_by"] = true, result.Meta.ReplacedBy
	}
	if result.Status != toolbus.StatusOK {
		out.text, out.failed = result.Encode(), true
	}
	return out
}
