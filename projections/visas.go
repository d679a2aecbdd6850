package projections

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	// VisaFree is the one requirement that can have Days.
	VisaFree = "visa_free"
	// Until there is a table, Loaded looks for one this often, for this long.
	lookEvery, lookFor = 50 * time.Millisecond, 200 * time.Millisecond
)

// VisaRule is what a country asks of a passport's holders. Days is 0 if no limit is stated.
type VisaRule struct {
	Passport, Destination, Requirement string
	Days                               int
}

// Visas is the imported table of rules.
type Visas struct {
	DB *sqldb.DB

	loaded  atomic.Bool
	looking sync.Mutex
	looked  time.Time
}

func (v *Visas) dataset() Dataset {
	return Dataset{DB: v.DB, Table: "visas", Key: `generation, passport, destination`}
}

// Import replaces the table, or on any error leaves it as it was.
func (v *Visas) Import(ctx context.Context, asOf travel.Date, rules iter.Seq2[VisaRule, error]) error {
	return Replace(ctx, v.dataset(), string(asOf), rules, func(rule VisaRule) sqldb.Statement {
		return sqldb.SQL(`INSERT INTO visas (generation, passport, destination, requirement, days) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			rule.Passport, rule.Destination, rule.Requirement, rule.Days)
	})
}

// Loaded reports whether a table has been imported, by any process. It never waits for another caller.
func (v *Visas) Loaded() bool {
	if v.DB != nil && !v.loaded.Load() && v.looking.TryLock() {
		defer v.looking.Unlock()
		if time.Since(v.looked) >= lookEvery {
			ctx, stop := context.WithTimeout(context.Background(), lookFor)
			defer stop()
			generation, _ := v.dataset().Current(ctx) // the next look may work
			v.loaded.Store(generation > 0)
			v.looked = time.Now()
		}
	}
	return v.loaded.Load()
}

// Rule has no Requirement if the table lacks the pair.
func (v *Visas) Rule(ctx context.Context, passport, destination string) (rule VisaRule, asOf travel.Date, err error) {
	rule = VisaRule{Passport: passport, Destination: destination}
	err = v.DB.QueryRow(ctx, `SELECT as_of, COALESCE(requirement, ''), COALESCE(days, 0) FROM datasets
		LEFT JOIN visas ON visas.generation = datasets.generation AND passport = $1 AND destination = $2 WHERE name = 'visas'`,
		passport, destination).Scan(&asOf, &rule.Requirement, &rule.Days)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return rule, asOf, err
}
