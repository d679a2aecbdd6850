package sqldb

import (
	"context"
	"strings"
)

// Collect reads all rows of a query. fields points at where each column goes.
func Collect[T any](ctx context.Context, db *DB, fields func(*T) []any, query string, args ...any) (list []T, err error) {
	err = db.Query(ctx, func(row Row) error {
		list = append(list, *new(T))
		return row.Scan(fields(&list[len(list)-1])...)
	}, query, args...)
	return list, err
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Containing is the pattern for LIKE … ESCAPE '\' that matches wherever text occurs.
func Containing(text string) string { return "%" + likeEscapes.Replace(text) + "%" }
