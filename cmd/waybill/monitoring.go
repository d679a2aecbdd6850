package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/projections/monitor"
)

type monitoringCommands struct {
	Replay  replayCommand  `cmd:"" group:"Analyse" help:"Stream events or call records from the log, or show a booking as it stood."`
	Report  reportCommand  `cmd:"" group:"Analyse" help:"Sum up the calls, the funnel and the findings of a period."`
	Rebuild rebuildCommand `cmd:"" group:"Operate" help:"Remake projections from the log, while servers go on serving."`
}

type monitoringFlags struct {
	TraceRetention days   `default:"35d" help:"How long call records are kept."`
	OTLPEndpoint   string `name:"otlp-endpoint" placeholder:"URL" help:"An OpenTelemetry collector's OTLP/HTTP address, such as http://127.0.0.1:4318. Default: no spans are sent."`
}

func (f monitoringFlags) configureMonitoring(c *engine.Config) error {
	c.Monitoring = engine.MonitoringConfig{Retention: time.Duration(f.TraceRetention), OTLPEndpoint: f.OTLPEndpoint}
	if u, err := url.Parse(f.OTLPEndpoint); f.OTLPEndpoint != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("--otlp-endpoint is not an address such as http://127.0.0.1:4318")
	}
	return nil
}

// logSource is where an analyst's command reads. It takes no master key, so nothing sealed opens.
type logSource struct {
	dataFlag
	clusterStores
}

func (f logSource) read(ctx context.Context, use func(engine.Storage) error) (err error) {
	flags := storageFlags{dataFlag: f.dataFlag, clusterStores: f.clusterStores, asIs: true}
	if err := flags.checkExists(); err != nil {
		return err
	}
	var undo closers
	defer func() { err = errors.Join(err, undo.close()) }()
	storage, err := flags.openStores(ctx, &undo)
	if err == nil {
		err = flags.checkEventsHome(ctx, storage)
	}
	if err != nil {
		return err
	}
	return use(storage)
}

// moment is a time on the command line.
type moment struct{ time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	var ago days
	if ago.UnmarshalText(text) == nil {
		m.Time = time.Now().Add(-time.Duration(ago))
		return nil
	}
	for _, layout := range []string{time.RFC3339Nano, time.DateTime, time.DateOnly} {
		if m.Time, err = time.Parse(layout, string(text)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q is not a time such as 2030-05-01, 2030-05-01T12:00:00Z, or 7d for seven days ago", text)
}

type rebuildCommand struct {
	Projections []string `arg:"" optional:"" env:"-" enum:"index,calls" help:"index (trips, bookings and approvals) or calls (monitoring). Default: both."`
	storageFlags
}

func (c rebuildCommand) Run(ctx context.Context) (err error) {
	if err := c.checkExists(); err != nil {
		return err
	}
	var undo closers
	defer func() { err = errors.Join(err, undo.close()) }()
	c.asIs = true
	s, err := c.open(ctx, &undo)
	if err != nil {
		return err
	}
	for _, p := range []projections.Projection{projections.Index(projections.NewStreams(s.Log, s.Keys)), monitor.Projection(s.DB, projections.Rebuilding)} {
		if len(c.Projections) > 0 && !slices.Contains(c.Projections, p.Name) {
			continue
		}
		bar := newProgress(p.Name)
		err := projections.Rebuild(ctx, p, s.Log, s.DB, bar.show)
		if bar.end(); err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		fmt.Printf("Rebuilt %s.\n", p.Name)
	}
	return nil
}
