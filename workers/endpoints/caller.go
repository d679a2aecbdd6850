package endpoints

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/golang-jwt/jwt/v5"

	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

const idleConnections = 64 // for each host

// Signer makes a short-lived token for a caller and an audience.
type Signer func(ctx context.Context, caller toolbus.Caller, audience string) (string, error)

// Caller calls endpoints for users.
type Caller struct {
	kit  *tools.Kit
	sign Signer
	// fresh never reuses a connection, which is the only case in which net/http sends a request again.
	pooled, fresh *http.Client
}

// NewCaller returns a caller that follows no redirect.
func NewCaller(kit *tools.Kit, sign Signer) *Caller {
	client := func(reuse bool) *http.Client {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConnsPerHost, transport.DisableKeepAlives = idleConnections, !reuse
		return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	return &Caller{kit: kit, sign: sign, pooled: client(true), fresh: client(false)}
}

// Bind makes an endpoint a tool.
func (c *Caller) Bind(e *Endpoint) toolbus.Handler {
	h := e.Handler
	h.Prepare = func(canonical []byte, p *toolbus.Problems) (toolbus.Run, error) {
		arguments, err := decodeJSON[map[string]any](canonical)
		if err != nil {
			return nil, err
		}
		e.validate(arguments, p)
		for _, name := range e.target.inPath {
			if value, given := arguments[name]; given && !fitsPath(asText(value)) {
				p.Add(name, "is part of an address, so it cannot hold a slash or be only dots")
			}
		}
		return func(ctx context.Context, call *toolbus.Call) (json.RawMessage, error) {
			result, err := c.run(ctx, e, call, arguments)
			return result, tools.Answer(err)
		}, nil
	}
	return h
}

func (c *Caller) run(ctx context.Context, e *Endpoint, call *toolbus.Call, arguments map[string]any) (json.RawMessage, error) {
	values, err := e.withClaims(arguments, call.Token)
	if err != nil {
		return nil, err
	}
	r := request{Endpoint: e, call: call, values: values, token: call.Token, client: c.pooled, log: c.kit.Log}
	if e.audience != "" {
		if r.token, err = c.sign(ctx, call.Caller, e.audience); err != nil {
			return nil, err
		}
	}
	if e.Spec.SideEffects == toolbus.Read {
		sent := r.send(ctx)
		return sent.result, sent.err
	}
	if !e.repeatable {
		r.client = c.fresh
	}
	return c.change(ctx, r)
}

// withClaims adds the parameters that come from a token that has been verified.
func (e *Endpoint) withClaims(arguments map[string]any, token string) (map[string]any, error) {
	if len(e.claims) == 0 {
		return arguments, nil
	}
	claims := jwt.MapClaims{}
	if _, _, err := jwt.NewParser(jwt.WithJSONNumber()).ParseUnverified(token, claims); err != nil {
		return nil, fmt.Errorf("read the claims: %w", err)
	}
	values := maps.Clone(arguments)
	for name, claim := range e.claims {
		value := claims[claim]
		if value == nil || value == "" || slices.Contains(e.target.inPath, name) && !fitsPath(asText(value)) {
			return nil, &toolbus.Error{
				Code: toolbus.CodeForbidden, Message: fmt.Sprintf("This tool needs a usable %q claim, and the token has none.", claim),
				Next: "Tell the user that it is not available to them.",
			}
		}
		values[name] = value
	}
	return values, nil
}
