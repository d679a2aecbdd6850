package tests

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // to look at stored keys

	"github.com/waybill/waybill/internal/testenv"
)

// keeper is a server and the flags with which an operator's command reaches its data.
type keeper struct {
	*stack
	storage []string
	journal string
}

func embeddedKeeper(t testing.TB) keeper {
	s := wire(t)
	return keeper{s, []string{"--data", s.data}, filepath.Join(s.data, "erasures.jsonl")}
}

func postgresKeeper(t testing.TB) keeper {
	database := testenv.Postgres(t)
	storage := []string{"--database", database, "--master-key", masterKey}
	s := wire(t, storage...)
	s.database = database
	return keeper{s, storage, filepath.Join(t.TempDir(), "erasures.jsonl")}
}

func onBothStores(t *testing.T, test func(k keeper)) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) keeper{"embedded": embeddedKeeper, "PostgreSQL": postgresKeeper} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(start(t))
		})
	}
}

func (k keeper) does(args ...string) string {
	k.Helper()
	out, ok := run(k, slices.Concat(args, k.storage)...)
	if !ok {
		k.Fatalf("waybill %s: %s", args[0], out)
	}
	return out
}

func (k keeper) refuses(why string, args ...string) {
	k.Helper()
	out, ok := run(k, slices.Concat(args, k.storage)...)
	equal(k, "the success of "+args[0], ok, false)
	contains(k, out, why)
}

func (k keeper) erase(user string) []string {
	return []string{"erase", "--user", user, "--erasures", k.journal}
}

const (
	wrappedKey  = `SELECT wrapped FROM user_keys WHERE user_id = $1`
	latestOffer = `SELECT id FROM offers WHERE user_id = $1 ORDER BY rowid DESC`
)

// onDisk is a user's value in an embedded database's files, or a text that is nowhere.
func (k keeper) onDisk(query, user string) (value string) {
	if k.database != "" {
		return "PostgreSQL's files are out of reach"
	}
	db, err := sql.Open("sqlite", filepath.Join(k.data, "waybill.db"))
	must(k, err)
	defer db.Close()
	must(k, db.QueryRow(query, user).Scan(&value))
	contains(k, k.readable(), value)
	return value
}

func (o order) shownTrip() string {
	return o.ok("trip", `{"trip_id":%q}`, o.cart.text("trip_id")).String()
}

func (o order) books() string {
	return o.user("op", "operator").ok("booking_inspect", `{"booking_id":%q}`, o.id).text("booking")
}

func TestErasureDestroysThePersonAndKeepsTheBooks(t *testing.T) {
	onBothStores(t, func(k keeper) {
		gone, kept := k.user("gone").flightAndHotel(), k.user("kept").flightAndHotel()
		draft := gone.trip(gone.flight()).text("trip_id")
		call := gone.call("trip", `{"upsert_travelers":%s}`, solo).text("call_id")
		record := func() string { return k.user("op", "operator").ok("call_inspect", `{"call_id":%q}`, call).String() }
		k.refuses("stop", k.erase("gone")...)
		k.servers[0].stop()
		k.refuses(gone.id, k.erase("gone")...)
		k.refuses("there is no user", k.erase("nobody")...)

		k.restart()
		gone.payUntil("confirmed")
		contains(k, gone.shownTrip(), "Lastname")
		contains(k, record(), "Lastname")
		books, offer := gone.books(), gone.flight()
		k.servers[0].stop()
		key, offerID := k.onDisk(wrappedKey, "gone"), k.onDisk(latestOffer, "gone")
		k.does(k.erase("gone")...)
		equal(k, "the key is on disk", strings.Contains(k.readable(), key), false)
		equal(k, "a deleted offer is on disk", strings.Contains(k.readable(), offerID), false)

		k.restart()
		lacks(k, gone.shownTrip()+gone.read().String()+record(), "PX7654321", "Firstname", "Lastname", "private.address")
		equal(k, "the books", gone.books(), books)
		contains(k, kept.shownTrip(), "Lastname")
		equal(k, "adding an old offer", gone.call("trip", `{"add_item":{"trip_item_token":%q}}`, offer).text("status"), "error")

		// They may come back, as somebody of whom nothing is known.
		gone.refused("TRIP_INCOMPLETE", "book", `{"create":{"trip_id":%q}}`, draft)
		gone.ok("trip", `{"trip_id":%q,"upsert_travelers":%s}`, draft, solo)
		k.crash()
		contains(k, gone.ok("trip", `{"trip_id":%q}`, draft).String(), "Lastname")
		preview := gone.preview(`"item_1"`)
		gone.ok("booking_cancel", commit, preview.text("quote_id"), preview.text("refund"))
	})
}

func TestAfterRotationOnlyTheNewMasterKeyStarts(t *testing.T) {
	onBothStores(t, func(k keeper) {
		o := k.user("u").flightAndHotel()
		server, old, rotate := k.servers[0], masterKey, []string{"rotate-key"}
		if k.database == "" {
			text, err := os.ReadFile(filepath.Join(k.data, "master.key"))
			must(k, err)
			old = string(text)
		} else {
			rotate = append(rotate, "--new-master-key", strings.Repeat("n", 43)+"=")
		}
		k.refuses("stop", rotate...)
		// A refused run must not touch the key that a running one wraps with.
		next, _ := filepath.Glob(filepath.Join(k.data, "master.key.*"))
		equal(k, "the keys that a refused run wrote", len(next), 0)
		server.stop()
		k.refuses("is the same as", "rotate-key", "--master-key", old, "--new-master-key", old)
		key := k.onDisk(wrappedKey, "u")
		k.does(rotate...)
		k.does(rotate...)
		equal(k, "the old wrapping is on disk", strings.Contains(k.readable(), key), false)

		out, _ := run(k, slices.Concat(server.args, []string{"--master-key", old})...)
		contains(k, out, "the master key is not the one that this data was sealed with")
		if k.database != "" {
			server.args = append(server.args, "--master-key", rotate[2])
		}
		k.restart()
		contains(k, o.shownTrip(), "Lastname")
		o.payUntil("confirmed")
	})
}

func TestAListOfErasuresIsAlwaysWhole(t *testing.T) {
	onBothStores(t, func(k keeper) {
		for _, user := range []string{"first", "second", "third"} {
			k.user(user).trip(k.user(user).flight())
		}
		backup := k.backUp()
		k.servers[0].stop()
		k.does(k.erase("first")...)
		must(k, os.Remove(k.journal)) // as on another machine
		k.does(k.erase("second")...)

		whole, err := os.ReadFile(k.journal)
		must(k, err)
		must(k, os.WriteFile(k.journal, whole[:len(whole)-5], 0o600))
		k.refuses("line 2 is not an erasure", k.erase("third")...)
		must(k, os.WriteFile(k.journal, whole[:len(whole)-1], 0o600))
		k.does(k.erase("third")...)
		contains(k, k.restore(backup, "--erasures", k.journal), "erasures applied again: 3")
	})
}
