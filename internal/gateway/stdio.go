package gateway

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waybill/waybill/toolbus"
)

const connectTimeout = 10 * time.Second

// ServeStdio speaks MCP on standard input and output until the client hangs up or ctx ends, and
// relays the calls to the server at url. It offers the tools that the token has when it starts.
func ServeStdio(ctx context.Context, url, token string) error {
	return serveBridge(ctx, url, token, &mcp.StdioTransport{})
}

func serveBridge(ctx context.Context, url, token string, transport mcp.Transport) error {
	b := bridge{server: toolbus.NewHTTP(url), token: token}
	listing, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	specs, err := b.server.Tools(listing, token)
	if err != nil {
		return fmt.Errorf("%w\nwaybill mcp needs a running server (waybill dev or serve) at --url, and a --token that it accepts", err)
	}
	if err := newMCPServer(specs, b, "stdio").Run(ctx, transport); err != nil && ctx.Err() == nil {
		return err
	}
	return nil
}

// bridge calls over plain HTTP, which keeps no session and so outlasts a restart of the server.
type bridge struct {
	server *toolbus.HTTP
	token  string
}

func (bridge) visible(context.Context, string) bool { return true }

func (b bridge) call(ctx context.Context, cmd toolbus.Command) toolbus.Result {
	cmd.CallID, cmd.Token = uuid.NewString(), b.token
	result, err := b.server.Call(ctx, cmd)
	if err != nil {
		return unanswered(cmd.CallID, err.Error()+".")
	}
	return result
}
