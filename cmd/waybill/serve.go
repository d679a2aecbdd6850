package main

import (
	"context"
	"errors"

	"github.com/waybill/waybill/internal/engine"
)

type serveCommand struct{ settings }

func (c serveCommand) Run(ctx context.Context) (err error) {
	config := engine.Config{Metrics: newMetrics(), Log: c.logger()}
	clients, providerErr := c.clients(config.Log)
	config.Providers = clients.providers()
	config.Verifier, err = c.verifier(ctx, config.Log)
	if err := errors.Join(err, providerErr, c.configure(&config)); err != nil {
		return err
	}

	s, err := listen(c.Listen, c.PublicURL, config.Log)
	if err != nil {
		return err
	}
	defer s.closeInto(&err)
	if c.Database == "" {
		if err := c.claim(&s.undo); err != nil {
			return err
		}
	}
	if config.Storage, err = c.open(ctx, &s.undo); err != nil {
		return err
	}
	e, err := s.startEngine(ctx, c.settings, config)
	if err != nil {
		return err
	}
	if c.Role != roleWorker {
		if err := c.mountWebhooks(e.Mux, clients, e.Process); err != nil {
			return err
		}
	}
	s.serve(e.Mux)
	return s.wait(ctx)
}
