package sqldb_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/eventlog/storetest"
	"github.com/waybill/waybill/internal/testenv"
	"github.com/waybill/waybill/migrations"
)

func openWith(t *testing.T, address string, patience time.Duration) *sqldb.DB {
	db := must(sqldb.OpenImpatient(t.Context(), address, migrations.Postgres(), patience))
	t.Cleanup(func() { db.Close() })
	return db
}

func withSetting(address, name, value string) string {
	parsed := must(url.Parse(address))
	settings := parsed.Query()
	settings.Set(name, value)
	parsed.RawQuery = settings.Encode()
	return parsed.String()
}

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	address := testenv.Postgres(t)
	var nodes sync.WaitGroup
	for range 6 {
		nodes.Go(func() {
			db, err := sqldb.OpenPostgres(t.Context(), address, formats(3))
			if err != nil {
				t.Error(err)
				return
			}
			defer db.Close()
			var applied int
			if err := db.QueryRow(t.Context(), `SELECT count(*) FROM goose_db_version WHERE version_id > 0`).Scan(&applied); applied != 3 {
				t.Errorf("%d migrations were applied: %v", applied, err)
			}
		})
	}
	nodes.Wait()
}

func TestAGroupTakesTwoRoundTripsAtMost(t *testing.T) {
	const readyForQuery = "Z\x00\x00\x00\x05"
	link := storetest.NewLink(t, withSetting(testenv.Postgres(t), "sslmode", "disable"))
	db := openWith(t, link.URL, time.Minute)
	for statements, want := range map[int]int{1: 1, 3: 2} {
		fewest := 1000
		for range 4 { // the first also connects and prepares
			group := make([][]sqldb.Statement, 200)
			for i := range 200 * statements {
				group[i%200] = append(group[i%200], insert(rand.Text()))
			}
			before := link.Answered(readyForQuery)
			if _, errs := db.CommitGroup(group...); errors.Join(errs...) != nil {
				t.Fatal(errs[0])
			}
			fewest = min(fewest, link.Answered(readyForQuery)-before)
		}
		if fewest != want {
			t.Errorf("200 writes of %d statements took %d round trips, want %d", statements, fewest, want)
		}
	}
}

func TestOtherNodesHearOfAppendsAlsoAfterAnOutage(t *testing.T) {
	address := testenv.Postgres(t)
	link := storetest.NewLink(t, address)
	writer, reader := openWith(t, address, time.Minute), openWith(t, link.URL, time.Minute)
	var hints atomic.Int64
	reader.OnLogWritten(func() { hints.Add(1) })
	for range 2 {
		hints.Store(0)
		for appends := 0; hints.Load() < 3; appends++ { // connecting gives one by itself
			if appends == 50000 {
				t.Fatalf("%d hints for %d appends", hints.Load(), appends)
			}
			must(writer.WriteLog(t.Context(), insert(rand.Text())))
		}
		link.Mend()
	}
}

func TestAnOutageGivesErrorsAndThenHeals(t *testing.T) {
	for name, fail := range map[string]func(*storetest.Link){"cut": (*storetest.Link).Cut, "hung": (*storetest.Link).Hang} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := storetest.NewLink(t, testenv.Postgres(t))
			db := openWith(t, link.URL, time.Second)
			uses := []func() error{
				func() error { _, err := db.WriteAll(t.Context(), insert(rand.Text())); return err },
				func() error { _, err := db.WriteLog(t.Context(), insert(rand.Text())); return err },
				func() error { return db.QueryRow(t.Context(), `SELECT count(*) FROM call_streams`).Scan(new(int)) },
				func() error { return db.Ping(t.Context()) },
			}
			works := func() {
				for _, use := range uses {
					if use() != nil { // it may find the last broken connection
						must(0, use())
					}
				}
			}
			works()
			fail(link)
			var callers sync.WaitGroup
			for i := range 200 {
				callers.Go(func() {
					if uses[i%len(uses)]() == nil {
						t.Errorf("use %d succeeded without a server", i%len(uses))
					}
				})
			}
			callers.Wait()
			link.Mend()
			works()
		})
	}
}

func TestAReadEndsWithItsContext(t *testing.T) {
	db := testenv.PostgresDatabase(t)()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := db.QueryRow(ctx, `SELECT 1 FROM pg_sleep(5)`).Scan(new(int)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestANodeThatStallsInsideABatchLosesTheLog(t *testing.T) {
	t.Parallel()
	address := testenv.Postgres(t)
	db := openWith(t, address, 3*time.Second)
	stalled := must(pgx.Connect(t.Context(), address))
	defer stalled.Close(t.Context())
	batch := stalled.PgConn().StartPipeline(t.Context())
	batch.SendQueryParams(sqldb.LockLog, nil, nil, nil, nil)
	batch.SendFlushRequest()
	must(0, batch.Flush())
	must(batch.GetResults())

	must(db.WriteAll(t.Context(), insert("not an append")))
	holders := func() (count int) {
		must(0, db.QueryRow(t.Context(), `SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = $1`, stalled.PgConn().PID()).Scan(&count))
		return count
	}
	if holders() != 1 {
		t.Error("a write that is no append needed the log's lock")
	}
	must(db.WriteLog(t.Context(), insert("an append")))
	if holders() != 0 {
		t.Error("an append went past the lock")
	}
}

func TestCommitsAreNeverAsynchronous(t *testing.T) {
	address := testenv.Postgres(t)
	for asked, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		db := openWith(t, withSetting(address, "synchronous_commit", asked), time.Minute)
		const ifSetting = `INSERT INTO call_streams (stream, day) SELECT $1::text, '' WHERE current_setting('synchronous_commit') = $1`
		if must(db.WriteLog(t.Context(), sqldb.SQL(ifSetting, want))) != 1 {
			t.Errorf("%s did not become %s", asked, want)
		}
	}
}

func TestAKeyTooLongForItsIndexIsUnstorable(t *testing.T) {
	var key strings.Builder
	for range 300 {
		key.WriteString(rand.Text())
	}
	if _, err := testenv.PostgresDatabase(t)().WriteAll(t.Context(), insert(key.String())); !errors.Is(err, sqldb.ErrUnstorable) {
		t.Errorf("got %v", err)
	}
}

func TestErrorsNeverHoldThePassword(t *testing.T) {
	host := must(url.Parse(testenv.Postgres(t))).Host
	for _, form := range []string{
		"postgres://nobody:secret@%s/x", "postgres://nobody:secret@%s/x?sslmode=wrong", "postgres://nobody:secret%%zz@%s/x",
		"postgres://nobody@%s/x?password=secret", "postgres://nobody:secret@%s:port/x", "postgres://%s/secret@x",
	} {
		_, err := sqldb.OpenPostgres(t.Context(), fmt.Sprintf(form, host), migrations.Postgres())
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", form, err)
		}
	}
}
