package engine

import (
	"context"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
)

// MonitoringConfig is for call records.
type MonitoringConfig struct {
	Retention time.Duration
}

func (e *Engine) addMonitoring() error {
	storage := e.config.Storage
	e.recorder = eventlog.NewRecorder(storage.Log, storage.Keys, storage.DB, e.config.Log)
	e.jobs = append(e.jobs, e.recorder.Run)
	e.chores = append(e.chores, func(ctx context.Context, now time.Time) error {
		return e.recorder.DeleteCallsBefore(ctx, now.Add(-e.config.Monitoring.Retention))
	})
	return nil
}
