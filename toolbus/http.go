package toolbus

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// The optional headers of a call over HTTP.
const (
	HeaderIdempotencyKey = "Idempotency-Key"
	HeaderConversationID = "Waybill-Conversation-Id"
	HeaderTraceParent    = "Traceparent"
	HeaderTransport      = "Waybill-Transport" // "mcp" from a bridge, for the call record
)

const (
	maxResponseBytes   = 16 << 20
	maxIdleConnections = 256
	// httpTimeout bounds a call whose context has no deadline. Tools time out well before it.
	httpTimeout = 2 * time.Minute
)

// HTTP is the transport to a running server.
type HTTP struct {
	baseURL string
	client  *http.Client
}

// NewHTTP takes the server's address, such as http://127.0.0.1:8080.
func NewHTTP(baseURL string) *HTTP {
	return &HTTP{baseURL: strings.TrimRight(baseURL, "/"), client: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxIdleConnections, IdleConnTimeout: time.Minute,
		},
		// Following a redirect would turn the POST into a GET, or take the token elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Call posts the command. The server picks the call id; one in the command serves as the
// idempotency key when there is no other, so that sending a command twice is harmless here too.
func (h *HTTP) Call(ctx context.Context, cmd Command) (Result, error) {
	var result Result
	status, err := h.do(ctx, http.MethodPost, "/v1/tools/"+url.PathEscape(cmd.Tool), cmd, &result)
	if err == nil && (result.Status == "" || result.CallID == "") {
		err = h.foreignAnswer(status)
	}
	return result, err
}

// Tools lists the tools of the token's holder. A refusal is an *Error.
func (h *HTTP) Tools(ctx context.Context, token string) ([]Spec, error) {
	var answer struct {
		Tools []Spec `json:"tools"`
		Error *Error `json:"error"`
	}
	switch status, err := h.do(ctx, http.MethodGet, "/v1/tools", Command{Token: token}, &answer); {
	case err != nil:
		return nil, err
	case answer.Error != nil:
		return nil, answer.Error
	case answer.Tools == nil:
		return nil, h.foreignAnswer(status)
	}
	return answer.Tools, nil
}

func (h *HTTP) do(ctx context.Context, method, path string, cmd Command, answer any) (status string, err error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, httpTimeout)
		defer cancel()
	}
	req, err := http.NewRequestWithContext(ctx, method, h.baseURL+path, bytes.NewReader(cmd.Arguments))
	if err != nil || req.URL.Host == "" {
		return "", fmt.Errorf("%q is not a server address such as http://127.0.0.1:8080", h.baseURL)
	}
	for name, value := range map[string]string{
		"Authorization":      "Bearer " + cmd.Token,
		"Content-Type":       "application/json",
		HeaderIdempotencyKey: cmp.Or(cmd.IdempotencyKey, cmd.CallID),
		HeaderConversationID: cmd.ConversationID,
		HeaderTraceParent:    cmd.TraceParent,
		HeaderTransport:      cmd.Transport,
	} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	resp, err := h.client.Do(req)
	if err != nil {
		return "", fmt.Errorf("no answer from waybill at %s: %w", h.baseURL, err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes))
	if err != nil {
		return "", fmt.Errorf("the answer from waybill at %s broke off: %w", h.baseURL, err)
	}
	if json.Unmarshal(body, answer) != nil {
		return "", h.foreignAnswer(resp.Status)
	}
	return resp.Status, nil
}

func (h *HTTP) foreignAnswer(status string) error {
	return fmt.Errorf("%s answered %s, but not as waybill does; check the address, which has no /v1 or /mcp", h.baseURL, status)
}
