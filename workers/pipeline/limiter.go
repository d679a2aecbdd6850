package pipeline

import (
	"sync"
	"time"
)

// maxLimitedUsers bounds each of the limiter's two generations.
const maxLimitedUsers = 100_000

// limiter lets each user spend a minute's calls at once, and earns them back evenly. It keeps only
// the time at which a user's allowance is whole again. That is at most a minute away, so users who
// were not seen for a generation can be forgotten.
type limiter struct {
	perCall time.Duration

	mu           sync.Mutex
	fresh, stale map[string]time.Time
	turned       time.Time
}

func newLimiter(perMinute int) *limiter {
	if perMinute == 0 {
		return nil
	}
	return &limiter{perCall: time.Minute / time.Duration(perMinute)}
}

// take spends a call, or returns how long the user must wait for one.
func (l *limiter) take(user string) (wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Sub(l.turned) >= time.Minute || len(l.fresh) >= maxLimitedUsers {
		l.fresh, l.stale, l.turned = map[string]time.Time{}, l.fresh, now
	}
	whole, ok := l.fresh[user]
	if !ok {
		whole = l.stale[user]
	}
	debt := max(whole.Sub(now), 0) + l.perCall
	if debt > time.Minute {
		return debt - time.Minute
	}
	l.fresh[user] = now.Add(debt)
	return 0
}
