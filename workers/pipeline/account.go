package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
)

// Bounds on the content of a call record. What is larger, or is not JSON, is kept as an excerpt.
const (
	maxRecordedArguments = 16 << 10
	maxRecordedAnswer    = 64 << 10
	excerptBytes         = 2 << 10
)

var traceParent = regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}`)

// account gives a call its metrics, log line and record. cause is the error behind a failure.
func (w *Worker) account(ctx context.Context, j *job, result *toolbus.Result, cause error) {
	took := time.Since(j.started)
	caller := j.call.Caller
	record := eventlog.Call{
		ID: j.call.ID, At: j.started, Tool: toolbus.Clip(j.cmd.Tool, maxToolBytes),
		User: caller.User, Roles: caller.Roles, Channel: caller.Channel,
		Transport: j.cmd.Transport, Conversation: j.call.ConversationID, TraceID: traceID(j.cmd.TraceParent),
		Status: string(result.Status), EmptyReason: j.call.EmptyReason(), Repairs: j.call.Repairs,
		Retries: int(j.retries.Load()), Replayed: result.Meta.Replayed, WorkerMicros: took.Microseconds(),
		SupplierMicros: min(j.call.SupplierTime(), took).Microseconds(),
	}
	if !j.cmd.Sent.IsZero() {
		record.QueueMicros = max(j.started.Sub(j.cmd.Sent).Microseconds(), 0)
	}
	record.DurationMicros, record.ResultBytes = record.QueueMicros+record.WorkerMicros, len(result.Result)
	if result.Error != nil {
		record.Code = string(result.Error.Code)
	} else if result.Status == toolbus.StatusOK && !record.Replayed {
		record.Credits = j.handler.Spec.Cost
	}
	if j.handler != nil {
		record.ToolVersion, record.Deprecated = j.handler.Spec.Version, j.handler.Spec.Deprecated
	}
	if record.Deprecated {
		w.metrics.deprecated.WithLabelValues(record.Tool).Inc()
	}
	w.metrics.observe(j.cmd.Tool, record.Code, took)
	w.logCall(ctx, &record, cause)
	if w.config.Record == nil {
		return
	}
	if record.User != "" {
		record.Content, record.TraceParent = content(j, result), j.call.TraceParent
	}
	if j.handler != nil {
		record.Canonical, record.Public = j.call.Valid, j.handler.Public
	}
	w.config.Record(record)
}

func traceID(header string) string {
	if !traceParent.MatchString(header) || strings.Trim(header[3:35], "0") == "" {
		return ""
	}
	return strings.Clone(header[3:35])
}

func content(j *job, result *toolbus.Result) eventlog.CallContent {
	arguments, answer := j.cmd.Arguments, result.Result
	accepted := j.call.Arguments != nil
	if len(arguments) > maxRecordedArguments || !accepted && !jsontext.Value(arguments).IsValid() {
		arguments = excerpt(arguments)
	} else if len(bytes.TrimSpace(arguments)) == 0 {
		arguments = nil
	}
	if j.handler != nil && j.handler.Unrecorded {
		answer = nil
	}
	if result.Error != nil {
		answer, _ = toolbus.Marshal(result.Error) // strings and numbers cannot fail
	}
	if len(answer) > maxRecordedAnswer {
		answer = excerpt(answer)
	}
	return eventlog.CallContent{Arguments: arguments, Answer: answer}
}

// excerpt is the start of data, as a JSON string.
func excerpt(data []byte) json.RawMessage {
	if len(data) == 0 {
		return nil
	}
	text, _ := toolbus.Marshal(toolbus.Clip(string(data[:min(len(data), excerptBytes+1)]), excerptBytes))
	return text
}

func (w *Worker) logCall(ctx context.Context, record *eventlog.Call, cause error) {
	level := slog.LevelInfo
	switch code := toolbus.Code(record.Code); {
	case code == "":
		level = slog.LevelDebug
	case code == toolbus.CodeInternal:
		level = slog.LevelError
	case code.HTTPStatus() >= http.StatusInternalServerError:
		level = slog.LevelWarn
	}
	if !w.config.Log.Enabled(ctx, level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("tool", w.metrics.label(record.Tool)), slog.String("call_id", record.ID),
		slog.String("status", record.Status), slog.Int64("worker_us", record.WorkerMicros),
	}
	for _, optional := range [][2]string{{"code", record.Code}, {"trace_id", record.TraceID}, {"error", loggable(cause)}} {
		if optional[1] != "" {
			attrs = append(attrs, slog.String(optional[0], optional[1]))
		}
	}
	w.config.Log.LogAttrs(ctx, level, "tool call", attrs...)
}

// logLate keeps a fault that came after the caller was answered from vanishing.
func (w *Worker) logLate(j *job, err error) {
	if text := loggable(err); text != "" && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		w.config.Log.Error("tool failed after its call ended", "tool", j.cmd.Tool, "call_id", j.call.ID, "error", text)
	}
}

// loggable is the text of a fault. That of a refusal may echo arguments, so it is left out.
func loggable(err error) string {
	if _, refusal := errors.AsType[*toolbus.Error](err); refusal || err == nil {
		return ""
	}
	return err.Error()
}
