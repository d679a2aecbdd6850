package main

import (
	"time"

	"github.com/waybill/waybill/internal/engine"
)

type monitoringCommands struct{}

type monitoringFlags struct {
	TraceRetention days `default:"35d" help:"How long call records are kept."`
}

func (f monitoringFlags) configureMonitoring(c *engine.Config) error {
	c.Monitoring.Retention = time.Duration(f.TraceRetention)
	return nil
}
