// Package tracing sends a span for each call to an OpenTelemetry collector, over OTLP and HTTP.
package tracing

import (
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/waybill/waybill/internal/eventlog"
)

const (
	sendEvery  = time.Second
	flushLimit = 5 * time.Second
)

// Exporter makes spans of call records, so they hold no argument and nothing personal.
type Exporter struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// New takes a collector's base URL and calls nobody yet. The standard OTEL_ variables set headers and sampling.
func New(ctx context.Context, endpoint string) (*Exporter, error) {
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/v1/traces")+"/v1/traces"))
	if err != nil {
		return nil, err
	}
	service, err := resource.Merge(resource.NewSchemaless(attribute.String("service.name", "waybill")), resource.Environment())
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter, sdk.WithBatchTimeout(sendEvery)), sdk.WithResource(service))
	return &Exporter{provider, provider.Tracer("waybill")}, err
}

// Record never blocks: spans that the collector cannot take are dropped.
func (e *Exporter) Record(call eventlog.Call) {
	parent := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": call.TraceParent})
	tool := call.Tool
	if call.ToolVersion == "" {
		tool = "(unknown)"
	}
	micros := func(n int64) time.Duration { return time.Duration(n) * time.Microsecond }
	_, span := e.tracer.Start(parent, "execute_tool "+tool, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(call.At.Add(-micros(call.QueueMicros))),
		trace.WithAttributes(
			attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", tool),
			attribute.String("gen_ai.tool.call.id", call.ID), attribute.String("gen_ai.conversation.id", call.Conversation),
			attribute.String("waybill.status", call.Status), attribute.Int64("waybill.queue_us", call.QueueMicros),
			attribute.Int64("waybill.supplier_us", call.SupplierMicros), attribute.Int("waybill.retries", call.Retries), attribute.Bool("waybill.replayed", call.Replayed),
		))
	if call.Code != "" {
		span.SetAttributes(attribute.String("error.type", call.Code))
		span.SetStatus(codes.Error, call.Code)
	}
	span.End(trace.WithTimestamp(call.At.Add(micros(call.WorkerMicros))))
}

// Close sends the last spans.
func (e *Exporter) Close() error {
	ctx, stop := context.WithTimeout(context.Background(), flushLimit)
	defer stop()
	return e.provider.Shutdown(ctx)
}
