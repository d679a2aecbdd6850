package sqldb

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	logChannel = "waybill_log"
	// listenerName, with the node after it, is how a listener shows in pg_stat_activity.
	listenerName  = "waybill listener "
	relistenPause = 250 * time.Millisecond
)

// OnLogWritten has wake called when another node may have appended. It is only a hint: SQLite
// gives none, and those sent while PostgreSQL is out of reach are lost. wake must not block.
func (db *DB) OnLogWritten(wake func()) {
	if l := db.listener; l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.wakers = append(l.wakers, wake)
	}
}

type listener struct {
	name    string
	stop    context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	wakers []func()
}

func listen(config *pgx.ConnConfig, node string, patience time.Duration) *listener {
	ctx, stop := context.WithCancel(context.Background())
	l := &listener{name: listenerName + node, stop: stop}
	config = withSettings(config, "LISTEN "+logChannel)
	config.RuntimeParams["application_name"] = l.name
	config.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) {
		if n.Payload != node {
			l.wake()
		}
	}
	l.running.Go(func() {
		for ctx.Err() == nil {
			l.session(ctx, &config.Config, patience)
			select {
			case <-time.After(relistenPause):
			case <-ctx.Done():
			}
		}
	})
	return l
}

// session listens until its connection fails. Reads and writes report the outage.
func (l *listener) session(ctx context.Context, config *pgconn.Config, patience time.Duration) {
	var conn *pgconn.PgConn
	patiently := func(do func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return do(ctx)
	}
	err := patiently(func(ctx context.Context) (err error) {
		conn, err = pgconn.ConnectConfig(ctx, config)
		return err
	})
	if err != nil {
		return
	}
	l.wake() // for what happened while nobody listened
	for err == nil {
		if err = patiently(conn.WaitForNotification); pgconn.Timeout(err) {
			err = patiently(conn.Ping)
		}
	}
	_ = patiently(conn.Close) // it is broken, or we are closing
}

func (l *listener) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, wake := range l.wakers {
		wake()
	}
}

func (l *listener) close() {
	l.stop()
	l.running.Wait()
}
