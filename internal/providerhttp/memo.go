package providerhttp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	memoEntries = 2000
	memoTimeout = 10 * time.Second
	// memoPatience is how long a caller waits, which leaves a tool time to answer without.
	memoPatience = 2 * time.Second
)

// Memo reads JSON that changes slowly. It keeps each answer, to reuse and to fall back on.
type Memo[T any] struct {
	client   *Client
	lane     *Lane
	freshFor time.Duration
	usable   func(T) bool
	answers  *otter.Cache[string, remembered[T]]
	reading  singleflight.Group
}

type remembered[T any] struct {
	value T
	at    time.Time
}

// NewMemo reuses a usable answer for freshFor, and falls back on it for keepFor.
func NewMemo[T any](client *Client, freshFor, keepFor time.Duration, usable func(T) bool) *Memo[T] {
	return &Memo[T]{client: client, lane: client.Lane("reading", rate.Inf), freshFor: freshFor, usable: usable,
		answers: otter.Must(&otter.Options[string, remembered[T]]{MaximumSize: memoEntries, ExpiryCalculator: otter.ExpiryWriting[string, remembered[T]](keepFor)})}
}

// Get reports stale if the service failed and the value is an earlier answer.
func (m *Memo[T]) Get(ctx context.Context, url string) (value T, stale bool, err error) {
	last, known := m.answers.GetIfPresent(url)
	if known && time.Since(last.at) < m.freshFor {
		return last.value, false, nil
	}
	ctx, stop := context.WithTimeout(ctx, memoPatience)
	defer stop()
	select {
	case read := <-m.reading.DoChan(url, func() (any, error) { return m.read(context.WithoutCancel(ctx), url) }):
		if err = read.Err; err == nil {
			return read.Val.(T), false, nil
		}
	case <-ctx.Done():
		err = m.client.Unavailable(Request{Op: "read"}, ctx.Err())
	}
	if known {
		m.client.Log.Warn("falling back on an earlier answer", "error", err)
		return last.value, true, nil
	}
	return value, false, err
}

func (m *Memo[T]) read(ctx context.Context, url string) (value T, err error) {
	r := Request{Op: "read", Method: http.MethodGet, URL: url, Timeout: memoTimeout}
	answer, err := m.lane.Do(ctx, r)
	switch {
	case err != nil:
		return value, err
	case answer.Status != http.StatusOK:
		return value, m.client.Unavailable(r, fmt.Errorf("HTTP %d", answer.Status))
	case !Decode(answer.Body, &value) || !m.usable(value):
		return value, m.client.Unavailable(r, errors.New("the answer cannot be read"))
	}
	m.answers.Set(url, remembered[T]{value, time.Now()})
	return value, nil
}
