package copydata_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/copydata"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/testenv"
)

// wantCopy checks a target without the help of the copy's own verification.
func wantCopy(t *testing.T, to copydata.Stores, summary copydata.Summary) {
	t.Helper()
	must(0, copydata.CheckFinished(t.Context(), to.DB))
	if summary.Events != allEvents || summary.Streams != trips+1 || summary.Rows["offers"] != offerRows || summary.Rows["checkpoints"] != rounds+1 {
		t.Errorf("the summary is %+v", summary)
	}
	key := must(must(eventlog.OpenKeyring(t.Context(), to.DB, masterKey)).For(t.Context(), "ana"))
	last := must(to.Log.Read(t.Context(), "trip-7", rounds*perRound-1))
	if len(last) != 1 || string(must(key.Open(last[0].Sealed, "trip-7"))) != "Lovelace" {
		t.Errorf("a stream ends in %+v", last)
	}
	for seen := range rounds + 1 {
		var position string
		must(0, to.DB.QueryRow(t.Context(), `SELECT position FROM checkpoints WHERE name = $1`, fmt.Sprint("after ", seen)).Scan(&position))
		ahead := must(to.Log.ReadAll(t.Context(), must(eventlog.ParsePosition(position)), eventlog.NoCalls, allEvents)).Events
		if want := (rounds - seen) * trips * perRound; len(ahead) != want {
			t.Errorf("a follower that had seen %d rounds has %d events ahead, want %d", seen, len(ahead), want)
		}
		for _, e := range ahead {
			if e.Revision <= int64(seen*perRound) {
				t.Fatalf("a follower that had seen %d rounds gets event %d of %s again", seen, e.Revision, e.Stream)
			}
		}
	}
}

func TestACopyHasEverythingAndEachFollowersPlace(t *testing.T) {
	toBothClusters(t, func(t *testing.T, from, to copydata.Stores) {
		for range 2 {
			var done, total int64
			wantCopy(t, to, must(copydata.Copy(t.Context(), from, to, func(d, of int64) { done, total = d, of })))
			if done != total || total < allEvents {
				t.Errorf("progress ended at %d of %d", done, total)
			}
		}
	})
}

func TestAnInterruptedCopyGoesOn(t *testing.T) {
	toBothClusters(t, func(t *testing.T, from, to copydata.Stores) {
		for _, appends := range []int64{0, 30, 50} {
			if _, err := copydata.Copy(t.Context(), from, failingAfter(appends, to), nil); !errors.Is(err, errOutage) {
				t.Fatalf("after %d appends: %v", appends, err)
			}
			if err := copydata.CheckFinished(t.Context(), to.DB); !errors.Is(err, copydata.ErrUnfinished) {
				t.Errorf("a server would start on it: %v", err)
			}
		}
		wantCopy(t, to, must(copydata.Copy(t.Context(), from, to, nil)))
	})
}

func TestALaterTableIsCopiedToo(t *testing.T) {
	from, to := inDatabase(testenv.SQLiteDatabase(t)), inDatabase(testenv.PostgresDatabase(t))
	must(from.DB.Write(t.Context(), `CREATE TABLE later (id INTEGER PRIMARY KEY, "user" TEXT, share REAL, bits BLOB)`))
	must(to.DB.Write(t.Context(), `CREATE TABLE later (id BIGINT PRIMARY KEY, "user" TEXT, share DOUBLE PRECISION, bits BYTEA)`))
	must(from.DB.Write(t.Context(), `INSERT INTO later VALUES (1, 'Þór', 0.1, x'00ff'), (2, NULL, NULL, NULL), (3, '', 2, x'')`))
	must(copydata.Copy(t.Context(), from, to, nil))
	var rows string
	must(0, to.DB.QueryRow(t.Context(), `SELECT string_agg(later::text, ' ' ORDER BY id) FROM later`).Scan(&rows))
	if want := `(1,Þór,0.1,"\\x00ff") (2,,,) (3,"",2,"\\x")`; rows != want {
		t.Errorf("got %s, want %s", rows, want)
	}
}

func TestTheCopyDoesNotInheritWhereTheEventsWere(t *testing.T) {
	from, to := inDatabase(testenv.SQLiteDatabase(t)), inDatabase(testenv.PostgresDatabase(t))
	must(from.DB.Write(t.Context(), `INSERT INTO installation VALUES ('events', 'the database'), ('mode', 'live')`))
	must(copydata.Copy(t.Context(), from, to, nil))
	var names string
	if err := to.DB.QueryRow(t.Context(), `SELECT string_agg(name, ' ') FROM installation`).Scan(&names); names != "mode" {
		t.Errorf("copied %q: %v", names, err)
	}
}

func TestATargetWithOtherDataIsRefused(t *testing.T) {
	stranger := []eventlog.Event{{Type: "test.Happened", Data: []byte("{}")}}
	interrupt := func(t *testing.T, from, to copydata.Stores) {
		if _, err := copydata.Copy(t.Context(), from, failingAfter(0, to), nil); !errors.Is(err, errOutage) {
			t.Fatal(err)
		}
	}
	for name, spoil := range map[string]func(t *testing.T, from, to copydata.Stores) copydata.Stores{
		"a key": func(t *testing.T, _, to copydata.Stores) copydata.Stores {
			must(eventlog.OpenKeyring(t.Context(), to.DB, masterKey))
			return to
		},
		"an event": func(t *testing.T, _, to copydata.Stores) copydata.Stores {
			to.Log = eventStore(t)
			must(0, to.Log.Append(t.Context(), "trip-1", 0, stranger))
			return to
		},
		"a copy from before the folder changed": func(t *testing.T, from, to copydata.Stores) copydata.Stores {
			interrupt(t, from, to)
			must(from.DB.Write(t.Context(), `UPDATE offers SET data = '[]' WHERE id = 'o1'`))
			return to
		},
		"another event store than the last run's": func(t *testing.T, from, to copydata.Stores) copydata.Stores {
			interrupt(t, from, to)
			to.Log = eventStore(t)
			must(0, to.Log.Append(t.Context(), "trip-1", 0, stranger))
			return to
		},
	} {
		t.Run(name, func(t *testing.T) {
			from := usedFolder(t)
			to := spoil(t, from, inDatabase(testenv.PostgresDatabase(t)))
			before := must(to.Log.Head(t.Context()))
			if _, err := copydata.Copy(t.Context(), from, to, nil); !errors.Is(err, copydata.ErrTargetInUse) || must(to.Log.Head(t.Context())) != before {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestVerificationFindsWhatDiffers(t *testing.T) {
	from, to := usedFolder(t), inDatabase(testenv.PostgresDatabase(t))
	must(copydata.Copy(t.Context(), from, to, nil))
	for _, damage := range []struct{ table, change string }{ // in the reverse of the order in which they are compared
		{"offers", `UPDATE offers SET keep_until = 0 WHERE id = 'o9'`},
		{"checkpoints", `UPDATE checkpoints SET position = '1' WHERE name = 'after 0'`},
		{"events", `UPDATE events SET sealed = sealed || '\x00' WHERE stream = 'trip-3' AND revision = 41`},
	} {
		must(to.DB.Write(t.Context(), damage.change))
		if _, err := copydata.Copy(t.Context(), from, to, nil); err == nil || !strings.Contains(err.Error(), "in its "+damage.table) {
			t.Errorf("damaged %s: %v", damage.table, err)
		}
	}
}
