package sqldb

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// deleteChunk rows go in one write, so that other writes are not kept waiting.
const deleteChunk = 2000

// Table is one whose rows can be made again. Key lists the columns of its primary key.
type Table struct{ Name, Key string }

// Delete removes the rows that a condition selects, in pieces.
func (db *DB) Delete(ctx context.Context, t Table, where string, args ...any) error {
	query := fmt.Sprintf(`DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s WHERE %[3]s LIMIT %[4]d)`, t.Name, t.Key, where, deleteChunk)
	for {
		started := time.Now()
		deleted, err := db.WriteUnsynced(ctx, SQL(query, args...))
		if err != nil || deleted < deleteChunk {
			return err
		}
		db.GiveWay(started)
	}
}

// GiveWay follows a write of a long job that began at started. SQLite's lock keeps no queue, so
// without a rest the job would starve a server in another process.
func (db *DB) GiveWay(started time.Time) {
	if !db.IsPostgres() {
		time.Sleep(time.Since(started))
	}
}

// Drop removes a table if it exists, emptying it first so that no single write is long.
func (db *DB) Drop(ctx context.Context, t Table) error {
	if !db.IsPostgres() {
		_ = db.Delete(ctx, t, "true") // there may be no such table
	}
	_, err := db.Write(ctx, `DROP TABLE IF EXISTS `+t.Name)
	return err
}

var indexName = regexp.MustCompile(`INDEX (\w+?)(__\w+)? ON`)

// CreateLike makes an empty table with the columns and indexes of another.
func (db *DB) CreateLike(ctx context.Context, name, model string) error {
	definitions := []string{fmt.Sprintf(`CREATE TABLE %s (LIKE %s INCLUDING ALL)`, name, model)}
	if !db.IsPostgres() {
		var err error
		definitions, err = Collect(ctx, db, func(sql *string) []any { return []any{sql} },
			`SELECT sql FROM sqlite_schema WHERE tbl_name = $1 AND sql IS NOT NULL ORDER BY type DESC`, model)
		if err != nil {
			return err
		}
		tableName, suffix := regexp.MustCompile(`(TABLE|ON) "?`+model+`"? `), "__"+strings.ToLower(rand.Text()[:8])
		for i, sql := range definitions {
			definitions[i] = tableName.ReplaceAllString(indexName.ReplaceAllString(sql, "INDEX ${1}"+suffix+" ON"), "$1 "+name+" ")
		}
	}
	for _, definition := range definitions {
		if _, err := db.Write(ctx, definition); err != nil {
			return err
		}
	}
	return nil
}
