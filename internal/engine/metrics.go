package engine

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/waybill/waybill/domain/booking"
)

const scrapeTimeout = 2 * time.Second

var (
	attentionMetric = prometheus.NewDesc("waybill_bookings_needing_attention",
		"Bookings that wait for an operator, by reason. Every node reports the same figure.", []string{"reason"}, nil)
	lagMetric = prometheus.NewDesc("waybill_projection_lag_seconds",
		"Age of the oldest event that a projection has yet to see.", []string{"projection"}, nil)
)

func (e *Engine) registerMetrics() {
	e.config.Metrics.MustRegister(prometheus.CollectorFunc(e.collectStored), prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "waybill_call_records_dropped_total", Help: "Call records lost because the log was down and their queue was full.",
	}, func() float64 { return float64(e.recorder.Dropped()) }))
}

// collectStored leaves out what it cannot read, so that an outage does not take the other metrics with it.
func (e *Engine) collectStored(metrics chan<- prometheus.Metric) {
	ctx, stop := context.WithTimeout(context.Background(), scrapeTimeout)
	defer stop()
	if counts, err := e.kit.Lists.CountFlags(ctx); err == nil {
		for _, reason := range booking.FlagReasons {
			metrics <- prometheus.MustNewConstMetric(attentionMetric, prometheus.GaugeValue, float64(counts[reason]), reason)
		}
	}
	for _, runner := range e.runners {
		if lag, err := runner.Lag(ctx); err == nil {
			metrics <- prometheus.MustNewConstMetric(lagMetric, prometheus.GaugeValue, lag.Seconds(), runner.Name)
		}
	}
}
