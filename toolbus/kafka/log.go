package kafka

import (
	"log/slog"
	"sync"
	"time"
)

const logInterval = 5 * time.Second

// throttledLog keeps an outage, which fails many times a second, from flooding the log.
type throttledLog struct {
	log  *slog.Logger
	mu   sync.Mutex
	last time.Time
}

func (t *throttledLog) warn(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.last) >= logInterval {
		t.last = time.Now()
		t.log.Warn("a request to Kafka failed", "error", err)
	}
}

func logErrors[E error](log *throttledLog, failures <-chan E) {
	for err := range failures {
		log.warn(err)
	}
}
