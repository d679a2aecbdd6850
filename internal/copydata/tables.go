package copydata

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	batchRows = 500
	// maxBatchBytes also keeps an append under the smallest limit that EventStoreDB has.
	maxBatchBytes = 512 << 10
	// scanTimeout replaces the database's own, which is for short queries.
	scanTimeout = time.Hour
)

// leftOut narrows a table to the rows that are also true of the copy.
var leftOut = map[string]string{
	"installation": ` WHERE name <> 'events'`, // says which store holds the events
}

type table struct {
	name    string
	columns []string
}

// listTables finds the tables that are copied as they are, which any new one will be.
func listTables(ctx context.Context, db *sqldb.DB) (tables []table, err error) {
	if db.IsPostgres() {
		return nil, errors.New("only an embedded data folder can be copied")
	}
	err = db.Query(ctx, func(row sqldb.Row) error {
		var name, columns string
		err := row.Scan(&name, &columns)
		tables = append(tables, table{name, strings.Split(columns, ",")})
		return err
	}, `SELECT t.name, group_concat(c.name) FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT IN ('events', 'checkpoints', 'copies', 'goose_db_version')
		GROUP BY t.name ORDER BY t.name`)
	return tables, err
}

// quoted is for the names that our migrations chose.
func quoted(names ...string) string { return `"` + strings.Join(names, `", "`) + `"` }

func (t table) eachRow(ctx context.Context, db *sqldb.DB, visit func(values []any) error) error {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	return db.Query(ctx, func(row sqldb.Row) error {
		values, places := make([]any, len(t.columns)), make([]any, len(t.columns))
		for i := range values {
			places[i] = &values[i]
		}
		if err := errors.Join(ctx.Err(), row.Scan(places...)); err != nil {
			return err
		}
		for i, value := range values {
			if blob, ok := value.([]byte); ok && blob == nil {
				values[i] = []byte{} // or it would be written as NULL
			}
		}
		return visit(values)
	}, `SELECT `+quoted(t.columns...)+` FROM `+quoted(t.name)+leftOut[t.name])
}

// copy cuts the same batches on every run, so one whose first row is there already is skipped whole.
func (t table) copy(ctx context.Context, from, to *sqldb.DB, advance func(int)) error {
	numbers := make([]string, len(t.columns))
	for i := range numbers {
		numbers[i] = "$" + strconv.Itoa(i+1)
	}
	insert := `INSERT INTO ` + quoted(t.name) + ` (` + quoted(t.columns...) + `) VALUES (` + strings.Join(numbers, ", ") + `) ON CONFLICT DO NOTHING`

	var batch []sqldb.Statement
	var size int
	flush := func() error {
		_, err := to.WriteAll(ctx, batch...)
		advance(len(batch))
		batch, size = nil, 0
		return err
	}
	err := t.eachRow(ctx, from, func(values []any) error {
		batch, size = append(batch, sqldb.SQL(insert, values...)), size+len(encodeRow(values...))
		if len(batch) < batchRows && size < maxBatchBytes {
			return nil
		}
		return flush()
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return flush()
}
