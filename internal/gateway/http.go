package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/waybill/waybill/toolbus"
)

const (
	transportHTTP = "http"
	transportMCP  = "mcp"
	// maxBodyGuess bounds the memory set aside on the word of Content-Length.
	maxBodyGuess = 8 << 10
)

func (g *gateway) callTool(w http.ResponseWriter, r *http.Request) {
	if refusedEncoding(w, r) {
		return
	}
	body, err := readBody(r)
	if err != nil {
		writeError(w, &toolbus.Error{
			Code: toolbus.CodeInvalidArguments, Message: "The request's body broke off. Nothing was changed.",
			Next: "Send the call again.", Retryable: true,
		})
		return
	}
	cmd := commandFrom(r.Header)
	cmd.Tool, cmd.Arguments, cmd.Transport = r.PathValue("name"), body, transportHTTP
	cmd.IdempotencyKey = r.Header.Get(toolbus.HeaderIdempotencyKey)
	if r.URL.RawQuery != "" {
		cmd.Domain = r.URL.Query().Get("domain")
	}
	if r.Header.Get(toolbus.HeaderTransport) == transportMCP {
		cmd.Transport = transportMCP
	}
	writeResult(w, g.send(r.Context(), cmd))
}

// readBody stops one byte over the limit, which is enough for the worker to refuse the call, and so to record it.
func readBody(r *http.Request) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), maxBodyGuess)+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(r.Body, toolbus.MaxArgumentBytes+1))
	return body.Bytes(), err
}

// commandFrom reads the headers that HTTP and MCP share.
func commandFrom(header http.Header) toolbus.Command {
	return toolbus.Command{
		Token: bearerToken(header), ConversationID: header.Get(toolbus.HeaderConversationID),
		TraceParent: header.Get(toolbus.HeaderTraceParent),
	}
}

func bearerToken(header http.Header) string {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// send always has a result: when the bus gives none, the caller learns how to repeat safely.
func (g *gateway) send(ctx context.Context, cmd toolbus.Command) toolbus.Result {
	cmd.CallID = uuid.Must(uuid.NewV7()).String() // in order of time, which keeps their index compact
	result, err := g.Bus.Call(ctx, cmd)
	if err == nil {
		return result
	}
	if ctx.Err() == nil {
		g.Log.Error("no answer from the toolbus", "call_id", cmd.CallID, "error", err)
	}
	return unanswered(cmd.CallID, "No worker answered.")
}

// unanswered is the result of a call whose fate is unknown. Without a key of its own, it ran under its id.
func unanswered(callID, reason string) toolbus.Result {
	return toolbus.Failure(callID, &toolbus.Error{
		Code: toolbus.CodeOverloaded, Message: reason + " The call may or may not have run.", Retryable: true, RetryAfter: 1,
		Next: "Repeat the call. If the tool takes idempotency_key, send the same one, or " + strconv.Quote(callID) + " if you sent none.",
	})
}

func (g *gateway) listTools(w http.ResponseWriter, r *http.Request) {
	if caller, ok := g.authenticate(w, r); ok {
		writeJSON(w, http.StatusOK, map[string]any{"tools": g.Registry.For(caller, r.URL.Query().Get("domain"))})
	}
}

// pastCall answers 200 whatever the call's own outcome was.
func (g *gateway) pastCall(w http.ResponseWriter, r *http.Request) {
	caller, ok := g.authenticate(w, r)
	if !ok {
		return
	}
	result, err := g.PastCall(r.Context(), caller, r.PathValue("id"))
	if refusal, refused := errors.AsType[*toolbus.Error](err); refused {
		writeError(w, refusal)
	} else if err != nil {
		g.Log.Warn("reading a call record failed", "error", err)
		writeError(w, toolbus.Overloaded("The call records cannot be read just now."))
	} else {
		writeJSON(w, http.StatusOK, &result)
	}
}

// authenticate answers the request itself unless its token is good.
func (g *gateway) authenticate(w http.ResponseWriter, r *http.Request) (toolbus.Caller, bool) {
	caller, err := g.Verifier.Verify(bearerToken(r.Header))
	if err != nil {
		refusal, ok := errors.AsType[*toolbus.Error](err)
		if !ok {
			refusal = &toolbus.Error{Code: toolbus.CodeUnauthenticated, Message: "The token was refused."}
		}
		writeError(w, refusal)
	}
	return caller, err == nil
}

func refusedEncoding(w http.ResponseWriter, r *http.Request) bool {
	if encoding := r.Header.Get("Content-Encoding"); encoding == "" || strings.EqualFold(encoding, "identity") {
		return false
	}
	writeError(w, &toolbus.Error{
		Code: toolbus.CodeInvalidArguments, Message: "Compressed bodies are not accepted.",
		Next: "Send plain JSON, without Content-Encoding.",
	})
	return true
}

func wrongMethod(allowed string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", allowed)
		writeError(w, &toolbus.Error{
			Code: toolbus.CodeMethodNotAllowed, Message: "This path takes " + allowed + " only.", Next: routesHint,
		})
	}
}

const routesHint = "List tools with GET /v1/tools, and call one with POST /v1/tools/{name}."

func unknownPath(w http.ResponseWriter, _ *http.Request) {
	writeError(w, &toolbus.Error{Code: toolbus.CodeNotFound, Message: "There is nothing at this path.", Next: routesHint})
}

func writeError(w http.ResponseWriter, err *toolbus.Error) {
	writeResult(w, toolbus.Failure(uuid.NewString(), err))
}

func writeResult(w http.ResponseWriter, result toolbus.Result) {
	if err := result.Error; err != nil {
		if err.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(err.RetryAfter))
		}
		if err.Code == toolbus.CodeUnauthenticated {
			w.Header().Set("WWW-Authenticate", `Bearer realm="waybill"`)
		}
	}
	writeEncoded(w, result.HTTPStatus(), result.Encode())
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	body, err := toolbus.Marshal(v)
	if err != nil {
		writeError(w, &toolbus.Error{Code: toolbus.CodeInternal, Message: "The answer could not be encoded."})
		return
	}
	writeEncoded(w, status, body)
}

func writeEncoded(w http.ResponseWriter, status int, body []byte) {
	body = append(body, '\n')
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
