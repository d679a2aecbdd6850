package esdbstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"golang.org/x/sync/semaphore"
)

const (
	maxCalls      = 1024
	callTimeout   = 10 * time.Second
	closePatience = time.Second
)

var (
	errClosed = errors.New("the event store is closed")
	// errBadURL quotes nothing, because in a malformed URL any part may be the password.
	errBadURL = errors.New("the event store URL is malformed or names a file that cannot be read: " +
		"write esdb://USER:PASSWORD@HOST:2113, with special characters percent-encoded")
)

// client makes the library's client safe in an outage. Left alone, that one gives up for good
// after a second, ignores deadlines while it looks for a server, and panics if closed meanwhile.
type client struct {
	bare   *esdb.Client
	calls  *semaphore.Weighted
	closed context.Context
	stop   context.CancelFunc
}

func connect(ctx context.Context, url string, log *slog.Logger) (*client, error) {
	if settings := strings.IndexAny(url, "?#"); settings >= 0 && strings.Contains(url[settings:], "@") {
		return nil, errBadURL // the library would log the rest of the password as an unknown setting
	}
	config, err := esdb.ParseConnectionString(url)
	if err != nil {
		return nil, errBadURL
	}
	config.NodePreference = esdb.NodePreferenceLeader // a follower's answers are stale
	config.Logger = func(_ esdb.LogLevel, format string, args ...any) {
		log.Debug("event store client", "says", fmt.Sprintf(format, args...))
	}
	// Only a client that gives up tells why, so one such tries first.
	trial, err := newClient(*config)
	if err != nil {
		return nil, err
	}
	defer trial.close()
	if _, err := trial.head(ctx); err != nil {
		return nil, fmt.Errorf("open EventStoreDB: %w", err)
	}
	config.MaxDiscoverAttempts = math.MaxInt
	return newClient(*config)
}

func newClient(config esdb.Configuration) (*client, error) {
	bare, err := esdb.NewClient(&config)
	if err != nil {
		return nil, err
	}
	c := &client{bare: bare, calls: semaphore.NewWeighted(maxCalls)}
	c.closed, c.stop = context.WithCancel(context.Background())
	return c, nil
}

// call gives up on do when ctx ends or after callTimeout.
func call[T any](ctx context.Context, c *client, do func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return detach(ctx, c, do)
}

// detach runs do apart, so that its caller can leave when ctx ends. What is left behind keeps its
// place among maxCalls until the server is back, and then sends nothing.
func detach[T any](ctx context.Context, c *client, do func(context.Context) (T, error)) (none T, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.closed, func() { cancel(errClosed) })()
	if c.calls.Acquire(ctx, 1) != nil {
		return none, context.Cause(ctx)
	}
	if c.closed.Err() != nil {
		c.calls.Release(1)
		return none, errClosed
	}
	var value T
	done := make(chan error, 1)
	go func() {
		defer c.calls.Release(1)
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the event store client panicked: %v", cause)
			}
		}()
		var err error
		value, err = do(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, fmt.Errorf("no answer from the event store: %w", context.Cause(ctx))
	}
}

// close closes the library's client once no call is inside it, which an outage puts off.
func (c *client) close() {
	c.stop()
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		_ = c.calls.Acquire(context.Background(), maxCalls) // fails only with its context
		defer c.calls.Release(maxCalls)
		c.bare.Close()
	}()
	select {
	case <-idle:
	case <-time.After(closePatience):
	}
}

func hasCode(err error, code esdb.ErrorCode) bool {
	failure, ok := errors.AsType[*esdb.Error](err)
	return ok && failure.IsErrorCode(code)
}
