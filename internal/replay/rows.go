package replay

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
)

// row is a struct whose Parquet columns are also those of its CSV.
type row interface {
	line() ([]byte, error)
	// brief is the row in a table, under briefHeading.
	brief() []any
	briefHeading() (format string, names []any)
}

// rawJSON is a value in JSON lines, and text in the other formats.
type rawJSON string

func (r rawJSON) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func (r *rawJSON) UnmarshalJSON(data []byte) error {
	*r = rawJSON(data)
	return nil
}

type eventRow struct {
	Position     string    `json:"position" parquet:"position"`
	At           time.Time `json:"at" parquet:"at,timestamp(microsecond)"`
	Stream       string    `json:"stream" parquet:"stream"`
	Revision     int64     `json:"revision" parquet:"revision"`
	Type         string    `json:"type" parquet:"type,dict"`
	Version      int64     `json:"version" parquet:"version"`
	User         string    `json:"user,omitempty" parquet:"user,optional"`
	Call         string    `json:"call_id,omitempty" parquet:"call_id,optional"`
	Conversation string    `json:"conversation_id,omitempty" parquet:"conversation_id,optional"`
	Data         rawJSON   `json:"data,omitempty" parquet:"data,optional"`
}

func eventRowOf(e eventlog.Event) eventRow {
	return eventRow{e.Position.String(), e.At.UTC(), e.Stream, e.Revision, e.Type, int64(e.Version), e.Meta.User, e.Meta.Call, e.Meta.Conversation, rawJSON(e.Data)}
}

func (r eventRow) line() ([]byte, error) { return json.Marshal(r) }

func (r eventRow) brief() []any {
	return []any{r.Position, r.At.Format(time.DateTime), r.Stream, r.Type, string(r.Data)}
}

func (eventRow) briefHeading() (string, []any) {
	return "%-9s %-19s %-40s %-28s %.100s\n", []any{"POSITION", "TIME", "STREAM", "TYPE", "DATA"}
}

// callRow has the stored fields of eventlog.Call.
type callRow struct {
	Position     string    `json:"-" parquet:"position"`
	ID           string    `json:"call_id" parquet:"call_id"`
	At           time.Time `json:"at" parquet:"at,timestamp(microsecond)"`
	Tool         string    `json:"tool" parquet:"tool,dict"`
	ToolVersion  string    `json:"tool_version" parquet:"tool_version,optional,dict"`
	Deprecated   bool      `json:"deprecated" parquet:"deprecated"`
	User         string    `json:"user" parquet:"user,optional"`
	Roles        []string  `json:"roles" parquet:"roles,list"`
	Channel      string    `json:"channel" parquet:"channel,optional,dict"`
	Transport    string    `json:"transport" parquet:"transport,optional,dict"`
	Conversation string    `json:"conversation_id" parquet:"conversation_id,optional"`
	TraceID      string    `json:"trace_id" parquet:"trace_id,optional"`
	Status       string    `json:"status" parquet:"status,dict"`
	Code         string    `json:"code" parquet:"code,optional,dict"`
	EmptyReason  string    `json:"empty_reason" parquet:"empty_reason,optional,dict"`
	Repairs      []string  `json:"repairs" parquet:"repairs,list"`
	Retries      int64     `json:"retries" parquet:"retries"`
	Replayed     bool      `json:"replayed" parquet:"replayed"`
	Credits      int64     `json:"credits" parquet:"credits"`
	ResultBytes  int64     `json:"result_bytes" parquet:"result_bytes"`
	Duration     int64     `json:"duration_us" parquet:"duration_us"`
	Queue        int64     `json:"queue_us" parquet:"queue_us"`
	Worker       int64     `json:"worker_us" parquet:"worker_us"`
	Supplier     int64     `json:"supplier_us" parquet:"supplier_us"`
	Arguments    rawJSON   `json:"arguments" parquet:"arguments,optional"`
	Fingerprint  string    `json:"fingerprint" parquet:"fingerprint,optional"`

	stored []byte
}

func (r callRow) line() ([]byte, error) { //nolint:unparam // an event's line can fail
	return slices.Concat([]byte(`{"position":"`+r.Position+`",`), r.stored[1:]), nil
}

func (r callRow) brief() []any {
	outcome := strings.TrimSpace(r.Status + " " + r.Code + r.EmptyReason)
	return []any{r.At.UTC().Format(time.DateTime), r.Tool, outcome, strconv.FormatFloat(float64(r.Duration)/1000, 'f', 1, 64), r.User, r.Conversation, r.ID}
}

func (callRow) briefHeading() (string, []any) {
	return "%-19s %-20s %-26s %8s %-14s %-16s %s\n", []any{"TIME", "TOOL", "OUTCOME", "MS", "USER", "CONVERSATION", "CALL"}
}
