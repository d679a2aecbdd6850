package gateway

import (
	"cmp"
	"context"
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
	server := mcp.NewServer(&mcp.Implementation{Name: "waybill", Version: version}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	call := func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcpResult(source.call(ctx, mcpCommand(req)))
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
func mcpCommand(req *mcp.CallToolRequest) (cmd toolbus.Command) {
	if req.Extra != nil {
		cmd = commandFrom(req.Extra.Header)
	}
	meta := func(key string) string {
		text, _ := req.Params.Meta[key].(string)
		return text
	}
	cmd.Tool, cmd.Arguments, cmd.Transport = req.Params.Name, req.Params.Arguments, transportMCP
	cmd.ConversationID = cmp.Or(meta("waybill/conversation_id"), meta("conversation_id"), cmd.ConversationID)
	cmd.TraceParent = cmp.Or(meta("traceparent"), cmd.TraceParent)
	return cmd
}

// mcpResult sends anything but success as text alone: clients check even an error's structured
// content against the output schema, and show the model only its text.
func mcpResult(result toolbus.Result) (*mcp.CallToolResult, error) {
	out := &mcp.CallToolResult{Meta: mcp.Meta{"waybill/call_id": result.CallID}}
	if result.Meta.Replayed {
		out.Meta["waybill/replayed"] = true
	}
	if result.Meta.Deprecated {
		out.Meta["waybill/deprecated"], out.Meta["waybill/replaced_by"] = true, result.Meta.ReplacedBy
	}
	text := []byte(result.Result)
	if result.Status == toolbus.StatusOK {
		out.StructuredContent = result.Result
	} else {
		var err error
		if text, err = toolbus.Marshal(result); err != nil {
			return nil, err
		}
		out.IsError = true
	}
	out.Content = []mcp.Content{&mcp.TextContent{Text: string(text)}}
	return out, nil
}
