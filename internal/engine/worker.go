package engine

import (
	"context"
	"errors"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/pipeline"
)

const tidyEvery = time.Minute

// startWorker answers commands, feeds projections and takes up due work until ctx ends.
func (e *Engine) startWorker(ctx context.Context, registry *toolbus.Registry) (err error) {
	c := e.config
	e.worker, err = pipeline.New(pipeline.Config{
		Registry: registry, Verifier: c.Verifier, RateLimit: c.RateLimit, Record: e.recorder.Record, Metrics: c.Metrics, Log: c.Log,
	}, c.Bus.Commands, c.Bus.Results)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	e.background.Go(func() { ended <- e.worker.Run(ctx) })
	select {
	case <-e.worker.Running():
	case err := <-ended:
		return errors.Join(errors.New("the worker did not start"), err)
	}

	e.background.Go(func() { e.recorder.Run(ctx) })
	e.background.Go(func() { e.Process.Sweep(ctx) })
	e.background.Go(func() { e.tidy(ctx) })
	for _, runner := range e.runners {
		e.background.Go(func() { runner.Run(ctx, c.Log) })
	}
	return nil
}

// tidy deletes what has outlived its use.
func (e *Engine) tidy(ctx context.Context) {
	for eventlog.Pause(ctx, tidyEvery) {
		now := time.Now()
		err := errors.Join(e.kit.Offers.Purge(ctx, now), e.recorder.DeleteCallsBefore(ctx, now.Add(-e.config.CallRetention)))
		if err != nil && ctx.Err() == nil {
			e.config.Log.Error("deleting old offers and call records failed", "error", err)
		}
	}
}
