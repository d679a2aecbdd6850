package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/replay"
	"github.com/waybill/waybill/projections"
)

type replayCommand struct {
	Calls        bool   `env:"-" help:"Call records in place of events."`
	Format       string `env:"-" default:"table" enum:"table,jsonl,csv,parquet" help:"table, jsonl, csv or parquet, on standard output."`
	Since        moment `env:"-" placeholder:"TIME" help:"From this time: 2030-05-01, 2030-05-01T12:00:00Z, or 7d for seven days ago."`
	Until        moment `env:"-" placeholder:"TIME" help:"Before this time."`
	After        string `env:"-" default:"0" placeholder:"POSITION" help:"Past this position in the log."`
	Stream       string `env:"-" placeholder:"NAME" help:"One stream, by its name or id, or a category such as booking."`
	Tool         string `env:"-" placeholder:"NAME" help:"One tool's calls. Implies --calls."`
	User         string `env:"-" placeholder:"ID" help:"One user's."`
	Conversation string `env:"-" placeholder:"ID" help:"One conversation's."`
	Follow       bool   `env:"-" help:"Keep going as the log grows, until interrupted."`
	Booking      string `env:"-" placeholder:"ID" help:"Show this booking as JSON, in place of a stream."`
	At           moment `env:"-" placeholder:"TIME" help:"With --booking, as it stood at this time."`
	logSource
}

func (c replayCommand) Run(ctx context.Context) error {
	after, err := eventlog.ParsePosition(c.After)
	query := replay.Query{
		Calls: c.Calls || c.Tool != "", After: after, From: c.Since.Time, To: c.Until.Time,
		Stream: c.Stream, Tool: c.Tool, User: c.User, Conversation: c.Conversation, Follow: c.Follow,
	}
	switch {
	case err != nil:
		return fmt.Errorf("--after: %w", err)
	case c.Booking == "" && !c.At.IsZero():
		return errors.New("--at goes with --booking: to end a stream at a time, use --until")
	case c.Booking != "" && (query != replay.Query{} || c.Format == "csv" || c.Format == "parquet"):
		return errors.New("--booking prints JSON and takes only --at: for the booking's events, use --stream with its id")
	case !c.Until.IsZero() && !c.Since.Before(c.Until.Time):
		return errors.New("--since must be earlier than --until: for last week, use --since 14d --until 7d")
	case c.Format == "parquet" && isatty.IsTerminal(os.Stdout.Fd()):
		return errors.New("--format parquet is not for a terminal: add > FILE.parquet")
	}
	return c.read(ctx, func(s engine.Storage) error {
		if c.Booking != "" {
			return c.showBooking(ctx, s.Log)
		}
		bar := newProgress("replay")
		defer bar.end()
		return replay.Write(ctx, os.Stdout, s.Log, query, c.Format, bar.show)
	})
}

func (c replayCommand) showBooking(ctx context.Context, log eventlog.Store) error {
	var then projections.Booking
	var opened time.Time
	err := projections.NewStreams(log, nil).Bookings.Replay(ctx, c.Booking, func(e eventlog.Event, _ booking.Event, after projections.Booking) {
		if e.Revision == 1 {
			opened = e.At
		}
		if c.At.IsZero() || !e.At.After(c.At.Time) {
			then = after
		}
	})
	switch {
	case err != nil:
		return err
	case opened.IsZero():
		return fmt.Errorf("no booking has the id %q: `waybill replay --stream booking` shows them all", c.Booking)
	case then.Revision == 0:
		return fmt.Errorf("the booking was opened after that time, at %s", opened.UTC().Format(time.RFC3339Nano))
	}
	return printJSON(os.Stdout, projections.ViewBooks(then))
}
