package sqldb

import (
	"database/sql"
	"sync"
	"time"
)

const (
	// walPages is the length at which the writer copies the write-ahead log into the database and
	// starts it anew. Every write waits for that, so the checkpointer does most of it beforehand.
	walPages      = 6000
	copyFromPages = walPages * 3 / 4
	leastCopied   = walPages / 16
	watchEvery    = 20 * time.Millisecond
)

// checkpointer only saves the writer time. What it fails to do, the writer does.
type checkpointer struct {
	written, closed chan struct{}
	running         sync.WaitGroup
}

func startCheckpointer(pool *sql.DB) *checkpointer {
	c := &checkpointer{written: make(chan struct{}, 1), closed: make(chan struct{})}
	c.running.Go(func() {
		for range c.written {
			select {
			case <-time.After(watchEvery):
			case <-c.closed:
				return
			}
			var busy, length, copied int
			err := pool.QueryRow(`PRAGMA wal_checkpoint(NOOP)`).Scan(&busy, &length, &copied)
			if err == nil && length >= copyFromPages && length-copied >= leastCopied {
				_, _ = pool.Exec(`PRAGMA wal_checkpoint(PASSIVE)`)
			}
		}
	})
	return c
}

func (c *checkpointer) noteWrite() {
	select {
	case c.written <- struct{}{}:
	default:
	}
}

func (c *checkpointer) close() {
	close(c.closed)
	close(c.written)
	c.running.Wait()
}
