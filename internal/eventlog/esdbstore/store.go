// Package esdbstore keeps the event log in EventStoreDB, or KurrentDB as it is now called.
package esdbstore

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	resubscribePause = time.Second
	// checkpointWindows spaces the subscription's checkpoints, for which we have no use.
	checkpointWindows = 1000
)

// Store implements eventlog.Store.
type Store struct {
	*client
	appended  eventlog.Signal
	listening sync.WaitGroup
}

// Open fails if the server does not answer. From then on the store reconnects by itself.
func Open(ctx context.Context, url string, log *slog.Logger) (*Store, error) {
	c, err := connect(ctx, url, log)
	if err != nil {
		return nil, err
	}
	s := &Store{client: c}
	s.listening.Go(func() {
		for c.closed.Err() == nil {
			if _, err := detach(c.closed, c, s.listen); c.closed.Err() == nil {
				log.Warn("lost the subscription to the event store", "error", err)
			}
			eventlog.Pause(c.closed, resubscribePause)
		}
	})
	return s, nil
}

// Close ends the calls in flight. The outcome of their appends is unknown.
func (s *Store) Close() error {
	s.close()
	s.listening.Wait()
	return nil
}

// Append implements eventlog.Store.
func (s *Store) Append(ctx context.Context, stream string, expected int64, events []eventlog.Event) (err error) {
	if !sqldb.Storable(stream) {
		return sqldb.ErrUnstorable
	}
	options := esdb.AppendToStreamOptions{ExpectedRevision: esdb.NoStream{}}
	if expected > 0 {
		options.ExpectedRevision = esdb.Revision(uint64(expected - 1))
	}
	proposed := make([]esdb.EventData, len(events))
	for i, e := range events {
		if proposed[i], err = encode(e); err != nil {
			return err
		}
	}
	_, err = call(ctx, s.client, func(ctx context.Context) (*esdb.WriteResult, error) {
		return s.bare.AppendToStream(ctx, namespace+stream, options, proposed...)
	})
	if hasCode(err, esdb.ErrorCodeWrongExpectedVersion) {
		return eventlog.ErrConflict
	}
	return err
}

// Delete implements eventlog.Store. The server frees the events when it next scavenges.
func (s *Store) Delete(ctx context.Context, stream string) error {
	// Servers differ in their answer to deleting what is not there.
	if first, err := s.read(ctx, stream, 0, 1); len(first) == 0 {
		return err
	}
	_, err := call(ctx, s.client, func(ctx context.Context) (*esdb.DeleteResult, error) {
		return s.bare.DeleteStream(ctx, namespace+stream, esdb.DeleteStreamOptions{ExpectedRevision: esdb.Any{}})
	})
	return err
}

// Wait implements eventlog.Store.
func (s *Store) Wait(ctx context.Context, after eventlog.Position) error {
	return eventlog.WaitForGrowth(ctx, s, after, &s.appended)
}

// listen announces appends until its subscription drops.
func (s *Store) listen(ctx context.Context) (none struct{}, err error) {
	subscription, err := s.bare.SubscribeToAll(ctx, esdb.SubscribeToAllOptions{
		From: esdb.End{}, CheckpointInterval: checkpointWindows,
		Filter: &esdb.SubscriptionFilter{Type: esdb.StreamFilterType, Prefixes: []string{namespace}},
	})
	if err != nil {
		return none, err
	}
	defer subscription.Close()
	for {
		s.appended.Raise()
		if dropped := subscription.Recv().SubscriptionDropped; dropped != nil {
			return none, dropped.Error
		}
	}
}
