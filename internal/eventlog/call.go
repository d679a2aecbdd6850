package eventlog

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Call is the record of one tool call, whatever its outcome. It never holds a bearer token.
type Call struct {
	ID           string    `json:"call_id"`
	At           time.Time `json:"at"`
	Tool         string    `json:"tool"`
	ToolVersion  string    `json:"tool_version,omitempty"` // empty when the caller has no such tool
	Deprecated   bool      `json:"deprecated,omitempty"`
	User         string    `json:"user,omitempty"` // empty when the token was refused
	Roles        []string  `json:"roles,omitempty"`
	Channel      string    `json:"channel,omitempty"`
	Transport    string    `json:"transport,omitempty"`
	Conversation string    `json:"conversation_id,omitempty"`
	TraceID      string    `json:"trace_id,omitempty"`

	Status      string   `json:"status"`
	Code        string   `json:"code,omitempty"`
	EmptyReason string   `json:"empty_reason,omitempty"`
	Repairs     []string `json:"repairs,omitempty"` // paths of the arguments that were repaired
	Retries     int      `json:"retries,omitempty"`
	Replayed    bool     `json:"replayed,omitempty"`
	Credits     int      `json:"credits,omitempty"`

	ResultBytes int `json:"result_bytes,omitempty"`

	// DurationMicros is the time in the queue and in the worker.
	DurationMicros int64 `json:"duration_us"`
	QueueMicros    int64 `json:"queue_us"`
	WorkerMicros   int64 `json:"worker_us"`
	SupplierMicros int64 `json:"supplier_us,omitempty"` // part of the worker's

	// Arguments has those that are never personal, and Sealed in place of the others. Fingerprint
	// is the same for a user's calls with the same arguments. The recorder makes both of Canonical
	// and Public, the paths that may be read.
	Arguments   json.RawMessage `json:"arguments,omitempty"`
	Fingerprint string          `json:"fingerprint,omitempty"`
	Canonical   []byte          `json:"-"`
	Public      []string        `json:"-"`
	TraceParent string          `json:"-"`

	// Content is stored sealed under the user's key, and not at all without a user.
	Content CallContent `json:"-"`
}

// CallContent is the part of a call that may hold personal data.
type CallContent struct {
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Answer    json.RawMessage `json:"answer,omitempty"` // the result, or the error
}

// encode joins JSON that is already valid, which json.Marshal would parse again.
func (c CallContent) encode() []byte {
	orNull := func(value json.RawMessage) []byte {
		if len(value) == 0 {
			return []byte("null")
		}
		return value
	}
	return slices.Concat([]byte(`{"arguments":`), orNull(c.Arguments), []byte(`,"answer":`), orNull(c.Answer), []byte(`}`))
}

// DecodeCall reads a call record. Its content stays sealed unless keys are given.
func DecodeCall(ctx context.Context, e Event, keys *Keyring) (call Call, err error) {
	if err := json.Unmarshal(e.Data, &call); err != nil || keys == nil || len(e.Sealed) == 0 {
		return call, err
	}
	key, err := keys.For(ctx, e.Meta.User)
	if err != nil {
		return call, err
	}
	content, err := key.Open(e.Sealed, e.Stream)
	if err == nil {
		err = json.Unmarshal(content, &call.Content)
	}
	return call, err
}
