package toolbus

import (
	"context"
	"encoding/json"
	"fmt"
)

// Client calls tools as one user. It is safe for concurrent use.
type Client struct {
	transport Transport
	token     string
}

// NewClient calls over transport with a bearer token.
func NewClient(transport Transport, token string) *Client {
	return &Client{transport: transport, token: token}
}

// CallOption adjusts one call.
type CallOption func(*Command)

// WithIdempotencyKey makes a state-changing call safe to repeat.
func WithIdempotencyKey(key string) CallOption {
	return func(cmd *Command) { cmd.IdempotencyKey = key }
}

// WithConversationID groups the call with others in the call records.
func WithConversationID(id string) CallOption {
	return func(cmd *Command) { cmd.ConversationID = id }
}

// Call runs a tool. Arguments given as json.RawMessage, []byte or string are JSON text and are sent
// as they are; anything else is marshalled. An error means that no answer came: a refusal is a
// Result, and Result.Decode returns it as an *Error.
func (c *Client) Call(ctx context.Context, tool string, arguments any, options ...CallOption) (Result, error) {
	cmd := Command{Tool: tool, Token: c.token}
	switch arguments := arguments.(type) {
	case nil:
	case json.RawMessage:
		cmd.Arguments = arguments
	case []byte:
		cmd.Arguments = arguments
	case string:
		cmd.Arguments = []byte(arguments)
	default:
		var err error
		if cmd.Arguments, err = json.Marshal(arguments); err != nil {
			return Result{}, fmt.Errorf("arguments of %s: %w", tool, err)
		}
	}
	for _, option := range options {
		option(&cmd)
	}
	return c.transport.Call(ctx, cmd)
}
