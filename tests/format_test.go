package tests

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/base64"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/migrations"
	"github.com/waybill/waybill/projections"
)

// Each stored folder is a database that an earlier waybill wrote, under masterKey. None ever changes.
const storedFolders = "testdata/folders/*.db.gz"

var addFolder = flag.String("add-folder", "", "write this version's data to a new file such as "+storedFolders)

// writeFolder stores a confirmed booking with a refunded item, and one of an erased user.
func writeFolder(t *testing.T, path string) {
	s := dev(t, "--master-key", masterKey)
	k := keeper{s, []string{"--data", s.data}, filepath.Join(s.data, "erasures.jsonl")}
	s.user("erased").flightAndHotel().payUntil("confirmed")
	o := s.user("kept").flightAndHotel()
	o.payUntil("confirmed")
	preview := o.preview(`"item_1"`)
	o.ok("booking_cancel", commit, preview.text("quote_id"), preview.text("refund"))
	s.servers[0].stop()
	k.does(append(k.erase("erased"), "--master-key", masterKey)...)
	plain, err := os.ReadFile(k.backUp())
	must(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(plain)
	must(t, errors.Join(err, packer.Close()))
	must(t, os.WriteFile(path, packed.Bytes(), 0o600))
}

func unpackFolder(t *testing.T, path string) (dir string) {
	packed, err := os.ReadFile(path)
	must(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	plain, err := io.ReadAll(unpacker)
	must(t, err)
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "waybill.db"), plain, 0o600))
	return dir
}

// openEveryEvent returns the user of each booking.
func openEveryEvent(t *testing.T, dir string) map[string]string {
	ctx := t.Context()
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(dir, "waybill.db"), migrations.SQLite(), sqldb.SurvivesKill)
	must(t, err)
	defer db.Close()
	key, _ := base64.StdEncoding.DecodeString(masterKey)
	keys, err := eventlog.OpenKeyring(ctx, db, key)
	must(t, err)
	log := sqlstore.New(db)
	streams, users := projections.NewStreams(log, keys), map[string]string{}
	page, err := log.ReadAll(ctx, eventlog.Position{}, eventlog.Everything, 10_000)
	must(t, err)
	for _, e := range page.Events {
		if id, ok := streams.Bookings.IDOf(e.Stream); ok {
			_, err = streams.Bookings.Load(ctx, id)
			users[id] = e.Meta.User
		} else if id, ok := streams.Trips.IDOf(e.Stream); ok {
			_, err = streams.Trips.Load(ctx, id)
		} else {
			equal(t, "the type", e.Type, eventlog.CallRecorded)
			_, err = eventlog.DecodeCall(ctx, e, keys)
		}
		must(t, err)
	}
	return users
}

func TestStoredFoldersOpenWhole(t *testing.T) {
	t.Parallel()
	if *addFolder != "" {
		writeFolder(t, *addFolder)
	}
	paths, _ := filepath.Glob(storedFolders)
	equal(t, "having a stored folder", len(paths) > 0, true)
	for _, path := range paths {
		dir := unpackFolder(t, path)
		users := openEveryEvent(t, dir)
		equal(t, "the bookings", len(users), 2)
		s := dev(t, "--data", dir, "--master-key", masterKey)
		for id, user := range users {
			o := order{agent: s.user(user), id: id}
			b := o.await("confirmed").at("booking")
			trips := o.ok("trips_list", `{}`)
			shown := o.ok("trip", `{"trip_id":%q}`, trips.text("trips.0.trip_id")).String()
			equal(t, "a capture", b.cents("totals.captured") > 0, true)
			equal(t, "a refund", b.cents("totals.refunded") > 0, user == "kept")
			equal(t, "the traveler's name", strings.Contains(shown, "Lastname"), user == "kept")
		}
	}
}

func TestDataOfANewerFormatStopsTheStart(t *testing.T) {
	t.Parallel()
	s := dev(t)
	s.servers[0].stop()
	db, err := sql.Open("sqlite", filepath.Join(s.data, "waybill.db"))
	must(t, err)
	_, err = db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	must(t, errors.Join(err, db.Close()))
	out, _ := run(t, s.servers[0].args...)
	contains(t, out, "format 9999", "run a newer waybill")
}
