// Package gateway puts the toolbus on HTTP and MCP. It passes tokens on and leaves identity to the
// worker, verifying them itself only to list tools and to give MCP clients their 401.
package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/waybill/waybill/toolbus"
)

const readyTimeout = 2 * time.Second

// Verifier names the holder of a token. It refuses with a *toolbus.Error.
type Verifier interface {
	Verify(token string) (toolbus.Caller, error)
}

// Config needs Bus, Registry and Verifier. The rest is optional.
type Config struct {
	Bus      toolbus.Transport
	Registry *toolbus.Registry
	Verifier Verifier
	Metrics  prometheus.Gatherer
	Ready    func(context.Context) error
	// PastCall finds the result of one of a caller's own calls.
	PastCall func(ctx context.Context, caller toolbus.Caller, id string) (toolbus.Result, error)
	// Domains describe those of the product.
	Domains   map[string]string
	PublicURL string
	Version   string
	Log       *slog.Logger
}

type gateway struct{ Config }

// New returns the routes. They leave every path free that they do not name, outside /v1/.
func New(config Config) *http.ServeMux {
	config.Log, config.Version = cmp.Or(config.Log, slog.Default()), cmp.Or(config.Version, "dev")
	config.PublicURL = strings.TrimRight(config.PublicURL, "/")
	g := &gateway{config}

	mux := Health(config)
	route := func(method, path string, handler http.HandlerFunc) {
		mux.Handle(method+" "+path, handler)
		mux.Handle(path, wrongMethod(method))
	}
	route(http.MethodPost, "/v1/tools/{name}", g.callTool)
	route(http.MethodGet, "/v1/tools", g.listTools)
	route(http.MethodGet, "/v1/domains", g.listDomains)
	route(http.MethodPost, "/v1/guard", g.guardReply)
	if config.PastCall != nil {
		route(http.MethodGet, "/v1/calls/{id}", g.pastCall)
	}
	mux.HandleFunc("/v1/", unknownPath)
	mux.Handle("/mcp", g.mcpHandler())
	mux.HandleFunc("GET /openapi.json", g.serveOpenAPI)
	mux.HandleFunc("GET /{$}", g.index)
	return mux
}

// Health returns only the health checks and metrics, which every role serves.
func Health(config Config) *http.ServeMux {
	config.Log = cmp.Or(config.Log, slog.Default())
	g := &gateway{config}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeHealth(w, http.StatusOK, "ok") })
	mux.HandleFunc("GET /readyz", g.ready)
	if config.Metrics != nil {
		mux.Handle("GET /metrics", promhttp.HandlerFor(config.Metrics, promhttp.HandlerOpts{}))
	}
	return mux
}

// ready logs the cause rather than telling it, because anybody may ask.
func (g *gateway) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if g.Ready != nil {
		if err := g.Ready(ctx); err != nil {
			g.Log.Warn("not ready", "error", err)
			writeHealth(w, http.StatusServiceUnavailable, "not_ready")
			return
		}
	}
	writeHealth(w, http.StatusOK, "ok")
}

func writeHealth(w http.ResponseWriter, status int, state string) {
	writeJSON(w, status, map[string]string{"status": state})
}

func (g *gateway) index(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"name": "waybill", "version": g.Version,
		"endpoints": map[string]string{
			"GET /v1/tools":         "Your tools and their schemas. Needs Authorization: Bearer.",
			"POST /v1/tools/{name}": "Call a tool, with its arguments as the body. Needs Authorization: Bearer.",
			"GET /v1/domains":       "Your tools by domain, for a supervisor to route by. Needs Authorization: Bearer.",
			"POST /v1/guard":        "A reply without tool names, ids and field names. Needs Authorization: Bearer.",
			"GET /v1/calls/{id}":    "The result of one of your calls, again. Needs Authorization: Bearer.",
			"GET /console":          "Monitoring, operations and approvals, in a browser.",
			"POST /mcp":             "The same tools over MCP (streamable HTTP). Needs Authorization: Bearer.",
			"GET /openapi.json":     "The OpenAPI document.",
			"GET /healthz":          "Whether the process is up.",
			"GET /readyz":           "Whether it can serve calls.",
			"GET /metrics":          "Prometheus metrics.",
		},
	})
}
