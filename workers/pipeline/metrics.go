package pipeline

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// unknownTool labels the calls to names that are not in the registry. No tool can have this name.
const unknownTool = "(unknown)"

var durationBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2, 3, 5, 8, 15, 30}

type metrics struct {
	byTool               map[string]toolMetrics
	failures, deprecated *prometheus.CounterVec
}

type toolMetrics struct {
	calls    prometheus.Counter
	duration prometheus.Observer
}

func newMetrics(registerer prometheus.Registerer, tools []string) (*metrics, error) {
	calls := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "waybill_tool_calls_total", Help: "Tool calls, whatever their outcome.",
	}, []string{"tool"})
	duration := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "waybill_tool_duration_seconds", Help: "Time that tool calls spent in the worker.", Buckets: durationBuckets,
	}, []string{"tool"})
	m := &metrics{byTool: map[string]toolMetrics{}, failures: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "waybill_tool_failures_total", Help: "Tool calls that were refused, failed or timed out.",
	}, []string{"tool", "code"})}
	m.deprecated = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "waybill_deprecated_tool_calls_total", Help: "Calls to tools that are marked deprecated.",
	}, []string{"tool"})
	for _, tool := range append(tools, unknownTool) {
		m.byTool[tool] = toolMetrics{calls.WithLabelValues(tool), duration.WithLabelValues(tool)}
	}
	if registerer == nil {
		return m, nil
	}
	return m, errors.Join(registerer.Register(calls), registerer.Register(duration), registerer.Register(m.failures), registerer.Register(m.deprecated))
}

// label keeps the names that callers invent out of metrics and logs.
func (m *metrics) label(tool string) string {
	if _, known := m.byTool[tool]; known {
		return tool
	}
	return unknownTool
}

func (m *metrics) observe(tool, code string, took time.Duration) {
	tool = m.label(tool)
	m.byTool[tool].calls.Inc()
	m.byTool[tool].duration.Observe(took.Seconds())
	if code != "" {
		m.failures.WithLabelValues(tool, code).Inc()
	}
}
