package sqldb_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/testenv"
)

const insertDay = `INSERT INTO call_streams (stream, day) VALUES ($1, $2)`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func insert(key any) sqldb.Statement { return sqldb.SQL(insertDay, key, "day") }

func insertIfNew(key string) sqldb.Statement {
	return sqldb.SQL(insertDay+` ON CONFLICT DO NOTHING`, key, "day")
}

func keys(t *testing.T, db *sqldb.DB) []string {
	return must(sqldb.Collect(t.Context(), db, func(key *string) []any { return []any{key} }, `SELECT stream FROM call_streams ORDER BY stream`))
}

func wantKeys(t *testing.T, db *sqldb.DB, want ...string) {
	t.Helper()
	if got := keys(t, db); !slices.Equal(got, want) {
		t.Errorf("the table has %q, want %q", got, want)
	}
}

func TestABadWriteFailsAloneAndWhole(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		db := open()
		_, errs := db.CommitGroup(
			[]sqldb.Statement{insert("a")},
			[]sqldb.Statement{insert("a")},
			[]sqldb.Statement{insert("b"), insert("c")},
			[]sqldb.Statement{insert("undone"), insert(nil)},
			[]sqldb.Statement{sqldb.SQL(`DELETE FROM no_such_table`)},
			[]sqldb.Statement{insert(make(chan int))},
			[]sqldb.Statement{insert("d")},
		)
		for i, wantFailure := range []bool{false, true, false, true, true, true, false} {
			if (errs[i] != nil) != wantFailure {
				t.Errorf("write %d: %v", i, errs[i])
			}
		}
		wantKeys(t, db, "a", "b", "c", "d")
	})
}

func TestAGuardThatChangesNothingStopsItsOwnWrite(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		db := open()
		changed, errs := db.CommitGroup(
			[]sqldb.Statement{insertIfNew("guard"), insert("won"), insertIfNew("won"), insert("went on")},
			[]sqldb.Statement{insertIfNew("guard"), insert("lost"), insert(nil)},
		)
		if err := errors.Join(errs...); err != nil || !slices.Equal(changed, []int64{1, 0}) {
			t.Errorf("changed %v rows: %v", changed, err)
		}
		wantKeys(t, db, "guard", "went on", "won")
	})
}

func TestNodesChangeTheSameRowsInAnyOrder(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		nodes := []*sqldb.DB{open(), open()}
		var forwards []sqldb.Statement
		for i := range 50 {
			must(nodes[0].WriteAll(t.Context(), insert(fmt.Sprint(i))))
			forwards = append(forwards, sqldb.SQL(`UPDATE call_streams SET day = day || '.' WHERE stream = $1`, fmt.Sprint(i)))
		}
		backwards := slices.Clone(forwards)
		slices.Reverse(backwards)
		var wg sync.WaitGroup
		for i, statements := range [][]sqldb.Statement{forwards, backwards} {
			wg.Go(func() {
				for range 20 {
					if _, err := nodes[i].WriteAll(t.Context(), statements...); err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		var complete int
		if err := nodes[0].QueryRow(t.Context(), `SELECT count(*) FROM call_streams WHERE length(day) = 43`).Scan(&complete); complete != 50 {
			t.Errorf("%d rows have all 40 changes: %v", complete, err)
		}
	})
}

func TestTextThatCannotBeStoredIsNeitherWrittenNorFound(t *testing.T) {
	type named string
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		db := open()
		for _, text := range []any{"a\x00", "a\xff", named("\x00")} {
			if _, err := db.WriteAll(t.Context(), insert("guard"), insert(text)); !errors.Is(err, sqldb.ErrUnstorable) {
				t.Errorf("writing %q: %v", text, err)
			}
			const find = `SELECT day FROM call_streams WHERE stream = $1`
			if err := db.QueryRow(t.Context(), find, text).Scan(new(string)); !errors.Is(err, sql.ErrNoRows) {
				t.Errorf("reading %q: %v", text, err)
			}
			if err := db.Query(t.Context(), func(sqldb.Row) error { return errors.New("found") }, find, text); err != nil {
				t.Errorf("listing %q: %v", text, err)
			}
		}
		wantKeys(t, db)
	})
}

func TestCloseKeepsWhatItAcknowledgedAndRefusesTheRest(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, open testenv.Database) {
		db := open()
		var acknowledged atomic.Int64
		var writers sync.WaitGroup
		busy := make(chan struct{})
		for w := range 16 {
			writers.Go(func() {
				for n := 0; ; n++ {
					if _, err := db.WriteAll(t.Context(), insert(fmt.Sprint(w, "-", n))); err != nil {
						if !errors.Is(err, sqldb.ErrClosed) {
							t.Error(err)
						}
						return
					}
					if acknowledged.Add(1) == 100 {
						close(busy)
					}
				}
			})
		}
		<-busy
		if err := errors.Join(db.Close(), db.Close()); err != nil {
			t.Error(err)
		}
		writers.Wait()
		if stored := len(keys(t, open())); stored != int(acknowledged.Load()) {
			t.Errorf("%d writes were acknowledged and %d stored", acknowledged.Load(), stored)
		}
	})
}

func formats(count int) fs.FS {
	files := fstest.MapFS{}
	for n := 1; n <= count; n++ {
		files[fmt.Sprintf("%05d_step.sql", n)] = &fstest.MapFile{Data: fmt.Appendf(nil, "-- +goose Up\nCREATE TABLE t%d (id TEXT);", n)}
	}
	return files
}

func TestDataInANewerFormatIsRefused(t *testing.T) {
	check := func(t *testing.T, open func(fs.FS) (*sqldb.DB, error)) {
		must(open(formats(1))).Close()
		must(open(formats(2))).Close()
		if _, err := open(formats(1)); err == nil || !strings.Contains(err.Error(), "run a newer waybill") {
			t.Errorf("got %v", err)
		}
	}
	t.Run("SQLite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "data.db")
		check(t, func(files fs.FS) (*sqldb.DB, error) {
			return sqldb.OpenSQLite(t.Context(), path, files, sqldb.SurvivesKill)
		})
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		url := testenv.Postgres(t)
		check(t, func(files fs.FS) (*sqldb.DB, error) { return sqldb.OpenPostgres(t.Context(), url, files) })
	})
}
