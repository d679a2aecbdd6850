// Package sandbox is a small world of invented flights, hotels and card payments, with a ledger
// of its own and faults on request. The ports reach it in process; the packages named …door
// serve it in the real providers' wire formats.
package sandbox

import (
	"context"
	"embed"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Config needs Dir and PublicURL.
type Config struct {
	// Dir is the data folder. The ledger is sandbox.db in it.
	Dir string
	// PublicURL is where a browser reaches what Mount serves.
	PublicURL string
	Now       func() time.Time // nil is time.Now
	Log       *slog.Logger
}

// World is safe for concurrent use.
type World struct {
	db     *sqldb.DB
	now    func() time.Time
	faults *faults.Set
	cards  *cards.Processor
	rises  priceRises

	closing    sync.Mutex // orders the start of a late order against Close
	open       context.Context
	stop       context.CancelFunc
	lateOrders sync.WaitGroup
}

// Open opens or creates the ledger. The world needs Close.
func Open(ctx context.Context, config Config) (*World, error) {
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(config.Dir, "sandbox.db"), files, sqldb.SurvivesKill)
	if err != nil {
		return nil, err
	}
	w := &World{db: db, now: config.Now, faults: faults.New()}
	if w.now == nil {
		w.now = time.Now
	}
	w.cards = cards.New(cards.Config{DB: db, Faults: w.faults, PublicURL: config.PublicURL, Now: w.now, Log: config.Log})
	w.open, w.stop = context.WithCancel(context.Background())
	return w, nil
}

// Flights is the airline supplier.
func (w *World) Flights() ports.Flights {
	return flights{supplier{w, travel.KindFlight}}
}

// Hotels is the hotel supplier.
func (w *World) Hotels() ports.Hotels { return hotels{supplier{w, travel.KindHotel}} }

// Payments is the card processor.
func (w *World) Payments() ports.Payments { return w.cards.Port() }

// OnPayment stands in for the processor's webhook. Set it once, before serving.
func (w *World) OnPayment(prompt ports.Prompt) { w.cards.OnPayment(prompt) }

// Cards is the processor behind Payments, for its door.
func (w *World) Cards() *cards.Processor { return w.cards }

// Faults is what /sandbox/faults controls.
func (w *World) Faults() *faults.Set { return w.faults }

// Now is the world's time.
func (w *World) Now() time.Time { return w.now() }

// Mount serves the payment page, the ledger, the fault control, and Frankfurter's and Open-Meteo's doors.
func (w *World) Mount(mux *http.ServeMux) {
	w.cards.Mount(mux)
	w.faults.Mount(mux)
	mux.HandleFunc("GET /sandbox/ledger", w.serveLedger)
	mux.HandleFunc("GET /frankfurter/v1/latest", w.serveRates)
	mux.HandleFunc("GET /open-meteo/v1/forecast", w.serveForecast)
}

// Close abandons the orders that a fault still delays.
func (w *World) Close() error {
	w.closing.Lock()
	w.stop()
	w.closing.Unlock()
	w.lateOrders.Wait()
	w.cards.Close()
	return w.db.Close()
}
