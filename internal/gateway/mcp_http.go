package gateway

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waybill/waybill/toolbus"
)

// maxMCPBodyBytes leaves room to answer oversized arguments with TOO_LARGE, which a model can read.
const maxMCPBodyBytes = 4 * toolbus.MaxArgumentBytes

// view is whose tools an MCP request sees.
type view struct {
	caller toolbus.Caller
	domain string
}

type viewKey struct{}

func (g *gateway) mcpHandler() http.HandlerFunc {
	server := sync.OnceValue(func() *mcp.Server { return newMCPServer(g.Registry.Specs(), g, g.Version) })
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server() }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: maxMCPBodyBytes,
		DisableLocalhostProtection: true, // foreign replaces it, and admits the public URL
	})
	publicHost := hostOf(g.PublicURL)
	return func(w http.ResponseWriter, r *http.Request) {
		if foreign(r, publicHost) {
			writeError(w, &toolbus.Error{
				Code: toolbus.CodeForbidden, Message: "The request's Host or Origin is not this server's.",
				Next: "Behind a proxy, start waybill with --public-url set to the address that clients use.",
			})
			return
		}
		if caller, ok := g.authenticate(w, r); ok && !refusedEncoding(w, r) {
			ctx := context.WithValue(r.Context(), viewKey{}, view{caller, r.URL.Query().Get("domain")})
			if r = r.WithContext(ctx); !g.callDirectly(w, r) {
				handler.ServeHTTP(w, r)
			}
		}
	}
}

func (g *gateway) visible(ctx context.Context, tool string) bool {
	v, _ := ctx.Value(viewKey{}).(view)
	return g.Registry.Lookup(tool).Spec.VisibleTo(v.caller, v.domain)
}

func (g *gateway) call(ctx context.Context, cmd toolbus.Command) toolbus.Result {
	v, _ := ctx.Value(viewKey{}).(view)
	cmd.Domain = v.domain
	return g.send(ctx, cmd)
}

// foreign spots a request made by another site's page, directly or through DNS rebinding.
func foreign(r *http.Request, publicHost string) bool {
	ours := func(host string) bool { return isLoopback(host) || host != "" && host == publicHost }
	host := hostOf("//" + r.Host)
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok && local.IP.IsLoopback() && !ours(host) {
		return true
	}
	origin := r.Header.Get("Origin")
	return origin != "" && !ours(hostOf(origin)) && hostOf(origin) != host
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
