package providerhttp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"
	"golang.org/x/time/rate"
)

const (
	failuresToOpen = 10
	openFor        = 5 * time.Second
	trialCalls     = 4
	// maxWait is the longest that a call queues for the rate limit before it gives up.
	maxWait      = 2 * time.Second
	defaultPause = time.Second
	maxPause     = time.Minute
)

var errServer = errors.New("server error")

// Lane is a class of calls with its own circuit breaker and its own share of the rate limit.
type Lane struct {
	client  *Client
	breaker *gobreaker.TwoStepCircuitBreaker[struct{}]
	pace    *rate.Limiter

	mu          sync.Mutex
	pausedUntil time.Time
}

// Lane makes a lane that sends at most perSecond calls, evenly spaced; rate.Inf is no limit.
func (c *Client) Lane(name string, perSecond rate.Limit) *Lane {
	return &Lane{client: c, pace: rate.NewLimiter(perSecond, 1), breaker: gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Name: name, MaxRequests: trialCalls, Timeout: openFor,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= failuresToOpen },
		IsExcluded:  func(err error) bool { return errors.Is(err, context.Canceled) },
		OnStateChange: func(lane string, _, to gobreaker.State) {
			c.Log.Warn("supplier circuit breaker changed", "supplier", c.name, "lane", lane, "state", to.String())
		},
	})}
}

// Do sends a request at most once. An HTTP 429 pauses the lane, and is returned like any answer.
func (l *Lane) Do(ctx context.Context, r Request) (Answer, error) {
	if err := l.await(ctx); err != nil {
		return Answer{}, l.client.Unavailable(r, err)
	}
	done, err := l.breaker.Allow()
	if err != nil {
		return Answer{}, l.client.Unavailable(r, fmt.Errorf("not sent after repeated failures: %w", err))
	}
	answer, err := l.client.send(ctx, r)
	if answer.Status >= http.StatusInternalServerError {
		done(errServer)
	} else {
		done(err)
	}
	if answer.Status == http.StatusTooManyRequests {
		l.Pause(answer.Reset())
	}
	return answer, err
}

// Pause holds the lane's calls back for a while.
func (l *Lane) Pause(length time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(length); until.After(l.pausedUntil) {
		l.pausedUntil = until
	}
}

func (l *Lane) await(ctx context.Context) error {
	l.mu.Lock()
	paused := time.Until(l.pausedUntil)
	l.mu.Unlock()
	turn := l.pace.Reserve()
	wait := max(paused, turn.Delay())
	if wait > maxWait {
		turn.Cancel()
		return fmt.Errorf("the rate limit is used up for %s", wait.Round(time.Second))
	}
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Reset is how long until the supplier's rate limit starts afresh, judged by its own clock.
func (a Answer) Reset() time.Duration {
	now, err := http.ParseTime(a.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	for _, name := range []string{"Retry-After", "Ratelimit-Reset"} {
		if seconds, err := strconv.ParseUint(a.Header.Get(name), 10, 32); err == nil {
			return min(maxPause, time.Duration(seconds)*time.Second)
		}
		if at, err := http.ParseTime(a.Header.Get(name)); err == nil {
			return min(maxPause, at.Sub(now))
		}
	}
	return defaultPause
}
