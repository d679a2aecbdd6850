package gateway

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waybill/waybill/toolbus"
)

// sessionlessRevision of MCP repeats in each request and result what the older ones said once.
const sessionlessRevision = "2026-07-28"

var directRevisions = []string{"2025-03-26", "2025-06-18", "2025-11-25", sessionlessRevision}

type directRequest struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      mcp.Meta       `json:"_meta"`
	} `json:"params"`
}

type directResponse struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  struct {
		Meta       mcp.Meta       `json:"_meta"`
		Content    [1]directText  `json:"content"`
		Structured jsontext.Value `json:"structuredContent,omitzero"`
		IsError    bool           `json:"isError,omitzero"`
		Type       string         `json:"resultType,omitzero"`
	} `json:"result"`
}

type directText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// callDirectly answers an ordinary tools/call as the SDK would, without the session that the SDK
// makes for each request, which costs more than most tools. Unlike the SDK, it does not check
// the client's description of itself, which nothing reads. It leaves every other request to the
// SDK: then it reports false, and the body can be read again.
func (g *gateway) callDirectly(w http.ResponseWriter, r *http.Request) bool {
	revision, accept := r.Header.Get("Mcp-Protocol-Version"), r.Header.Get("Accept")
	if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || !slices.Contains(directRevisions, revision) ||
		!strings.Contains(accept, "application/json") || !strings.Contains(accept, "text/event-stream") {
		return false
	}
	body, err := readBody(r)
	var request directRequest
	whole := err == nil && len(body) <= toolbus.MaxArgumentBytes
	if !whole || json.Unmarshal(body, &request, json.RejectUnknownMembers(true)) != nil || !request.isOrdinaryCall(revision, r.Header) {
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
		return false
	}
	result := mcpResult(g.call(r.Context(), mcpCommand(r.Header, request.Params.Name, request.Params.Arguments, request.Params.Meta)))

	response := directResponse{JSONRPC: request.JSONRPC, ID: request.ID}
	out := &response.Result
	out.Meta, out.Content[0], out.IsError = result.meta, directText{"text", string(result.text)}, result.failed
	if !result.failed {
		out.Structured = result.text
	}
	if revision == sessionlessRevision {
		out.Type, out.Meta[mcp.MetaKeyServerInfo] = "complete", serverInfo(g.Version)
	}
	writeJSON(w, http.StatusOK, &response)
	return true
}

func (r *directRequest) isOrdinaryCall(revision string, header http.Header) bool {
	if kind := r.ID.Kind(); kind != '"' && kind != '0' || r.JSONRPC != "2.0" || r.Method != "tools/call" || r.Params.Name == "" {
		return false
	}
	if revision != sessionlessRevision {
		return r.Params.Meta[mcp.MetaKeyProtocolVersion] == nil
	}
	_, hasCapabilities := r.Params.Meta[mcp.MetaKeyClientCapabilities].(map[string]any)
	return hasCapabilities && r.Params.Meta[mcp.MetaKeyProtocolVersion] == revision &&
		slices.Equal(header.Values("Mcp-Method"), []string{r.Method}) && slices.Equal(header.Values("Mcp-Name"), []string{r.Params.Name})
}
