// Package migrations holds the database schema, as goose migrations.
// A released migration never changes: add the next one.
//
// Each is written once, for SQLite, with the types INTEGER, REAL, TEXT and BLOB in capitals.
// A line that starts with "-- Only PostgreSQL:" is a statement there.
// Every table needs a primary key, and only checkpoints may hold positions in the log.
package migrations

import (
	"bytes"
	"embed"
	"io/fs"
	"regexp"
	"testing/fstest"
)

//go:embed *.sql
var files embed.FS

// SQLite is the schema of the embedded database.
func SQLite() fs.FS { return files }

var inPostgres = map[string]string{
	"INTEGER":       "BIGINT",
	"REAL":          "DOUBLE PRECISION",
	"TEXT":          `TEXT COLLATE "C"`, // sorts by bytes, as SQLite does
	"BLOB":          "BYTEA",
	"AUTOINCREMENT": "GENERATED ALWAYS AS IDENTITY",
	"WITHOUT ROWID": "",
}

// Postgres is the same schema in PostgreSQL's words.
func Postgres() fs.FS {
	words := regexp.MustCompile(`\b(WITHOUT ROWID|[A-Z]+)\b`)
	translated := fstest.MapFS{}
	entries, _ := files.ReadDir(".") // embedded files are always readable
	for _, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		text = bytes.ReplaceAll(text, []byte("-- Only PostgreSQL:"), nil)
		translated[entry.Name()] = &fstest.MapFile{Data: words.ReplaceAllFunc(text, func(word []byte) []byte {
			if other, ok := inPostgres[string(word)]; ok {
				return []byte(other)
			}
			return word
		})}
	}
	return translated
}
