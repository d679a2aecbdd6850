package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/waybill/waybill/internal/engine"
)

const (
	headerTimeout  = 5 * time.Second
	requestTimeout = 15 * time.Second
	// answerTimeout, on top of any longer tool time-out, is how long a slow reader may hold a connection.
	answerTimeout  = time.Minute
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 32 << 10
	// shutdownGrace is for requests, and then again for booking steps.
	shutdownGrace = 15 * time.Second
)

// closers undo a start, last step first.
type closers []func() error

func (c *closers) add(closer func() error) { *c = append(*c, closer) }

func (c *closers) close() (err error) {
	for _, closer := range slices.Backward(*c) {
		err = errors.Join(err, closer())
	}
	*c = nil
	return err
}

// server is an HTTP listener and what stands behind it.
type server struct {
	url      string
	listener net.Listener
	http     *http.Server
	failed   chan error
	undo     closers
	log      *slog.Logger
}

// listen comes first in a start, so that a taken port costs nothing and port 0 gets its number.
func listen(address, publicURL string, log *slog.Logger) (*server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w; choose another address with --listen, such as 127.0.0.1:8081", err)
	}
	s := &server{url: strings.TrimRight(publicURL, "/"), listener: listener, failed: make(chan error, 1), log: log}
	if s.url == "" {
		s.url = "http://" + listener.Addr().String()
	}
	s.http = &http.Server{
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, WriteTimeout: answerTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	s.undo.add(func() error {
		listener.Close() // a shutdown has closed it already
		return nil
	})
	return s, nil
}

// startEngine completes a configuration that has its settings, providers and storage.
func (s *server) startEngine(ctx context.Context, flags settings, config engine.Config) (*engine.Engine, error) {
	config.PublicURL, config.Version = s.url, version
	if err := flags.checkMode(ctx, config.Storage, config.Providers.Live); err != nil {
		return nil, err
	}
	if err := flags.connect(ctx, &config, &s.undo); err != nil {
		return nil, err
	}
	e, err := engine.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	for _, timeout := range config.ToolTimeouts {
		s.http.WriteTimeout = max(s.http.WriteTimeout, timeout+answerTimeout)
	}
	s.http.RegisterOnShutdown(e.Drain)
	s.undo.add(func() error {
		grace, stop := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer stop()
		return e.Close(grace)
	})
	return e, nil
}

func newMetrics() *prometheus.Registry {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return metrics
}

func (s *server) serve(handler http.Handler) {
	s.http.Handler = handler
	go func() { s.failed <- s.http.Serve(s.listener) }()
	s.undo.add(func() error {
		grace, stop := context.WithTimeout(context.Background(), shutdownGrace)
		defer stop()
		if s.http.Shutdown(grace) != nil {
			return s.http.Close()
		}
		return nil
	})
	s.log.Info("listening", "address", s.listener.Addr().String(), "url", s.url, "version", version)
}

// wait serves until a signal.
func (s *server) wait(ctx context.Context) error {
	select {
	case err := <-s.failed:
		return err
	case <-ctx.Done():
		s.log.Info("shutting down")
		return nil
	}
}

// closeInto shuts down, and adds what went wrong with that to a command's error.
func (s *server) closeInto(err *error) { *err = errors.Join(*err, s.undo.close()) }
