package engine

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/waybill/waybill/internal/recovery"
)

var unknownPaymentsMetric = prometheus.NewDesc("waybill_unknown_payments",
	"Payments that a restore found and the log does not know. Every node reports the same figure.", nil, nil)

// reconcile must come before anything that takes a booking's steps.
func (e *Engine) reconcile(ctx context.Context) error {
	s := e.config.Storage
	e.config.Metrics.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), scrapeTimeout)
		defer stop()
		if list, err := recovery.UnknownPayments(ctx, s.DB); err == nil {
			metrics <- prometheus.MustNewConstMetric(unknownPaymentsMetric, prometheus.GaugeValue, float64(len(list)))
		}
	}))
	return recovery.Data{DB: s.DB, Log: s.Log, Keys: s.Keys}.Reconcile(ctx, e.Process.Config)
}
