package migrations_test

import (
	"slices"
	"testing"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/testenv"
)

func list(t *testing.T, db *sqldb.DB, query string) []string {
	t.Helper()
	names, err := sqldb.Collect(t.Context(), db, func(name *string) []any { return []any{name} }, query)
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestPostgresHasOnlyTypesThatBehaveAsSQLitesDo(t *testing.T) {
	types := list(t, testenv.PostgresDatabase(t)(), `SELECT DISTINCT data_type || ' ' || coalesce(collation_name, '')
		FROM information_schema.columns WHERE table_schema = current_schema() AND table_name <> 'goose_db_version'`)
	if !slices.Contains(types, "text C") {
		t.Errorf("no text sorts by bytes: %q", types)
	}
	for _, each := range types {
		if !slices.Contains([]string{"bigint ", "double precision ", "bytea ", "text C"}, each) {
			t.Errorf("a column is of type %s", each)
		}
	}
}

// An interrupted copy to a cluster goes on by primary key.
func TestEveryTableHasAPrimaryKey(t *testing.T) {
	without := list(t, testenv.SQLiteDatabase(t)(), `SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' GROUP BY t.name HAVING max(c.pk) = 0`)
	if len(without) > 0 {
		t.Errorf("%q have none", without)
	}
}

func TestPostgresKeepsNoSampleOfKeys(t *testing.T) {
	db := testenv.PostgresDatabase(t)()
	for _, statement := range []string{`INSERT INTO user_keys SELECT n, sha256(n::text::bytea) FROM generate_series(1, 60) n`, `ANALYZE user_keys`} {
		if _, err := db.Write(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	if sampled := list(t, db, `SELECT attname FROM pg_stats WHERE tablename = 'user_keys'`); !slices.Equal(sampled, []string{"user_id"}) {
		t.Errorf("the sampled columns are %q", sampled)
	}
}
