package engine

import (
	"context"
	"errors"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/workers/pipeline"
)

const tidyEvery = time.Minute

// startWorker answers commands, feeds projections and takes up due work until ctx ends.
func (e *Engine) startWorker(ctx context.Context) (err error) {
	c := e.config
	e.worker, err = pipeline.New(pipeline.Config{
		Registry: e.Registry, Verifier: c.Verifier, RateLimit: c.RateLimit, Record: e.record, Metrics: c.Metrics, Log: c.Log,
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

	for _, job := range append(e.jobs, e.tidy) {
		e.background.Go(func() { job(ctx) })
	}
	for _, runner := range e.runners {
		e.background.Go(func() { runner.Run(ctx, c.Log) })
	}
	return nil
}

// tidy deletes what has outlived its use.
func (e *Engine) tidy(ctx context.Context) {
	for eventlog.Pause(ctx, tidyEvery) {
		for _, chore := range e.chores {
			if err := chore(ctx, time.Now()); err != nil && ctx.Err() == nil {
				e.config.Log.Error("deleting old data failed", "error", err)
			}
		}
	}
}
