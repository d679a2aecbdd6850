package simulation

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/migrations"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/offers"
)

const (
	workers       = 3
	travelers     = 20
	tripsPerUser  = 8
	healAfter     = 30 * time.Minute // if the travelers have not finished by then
	settleWithin  = 2 * time.Hour
	indexEveryMax = 2 * time.Second
)

// world is one seed's run. Fields below mu are guarded by it, and other mutable ones by turns.
type world struct {
	t        *testing.T
	seed     uint64
	trace    io.Writer
	began    time.Time
	logger   *slog.Logger
	pace     *rand.Rand // the scheduler's own
	dice     *rand.Rand
	severity float64
	healed   atomic.Bool
	turns    atomic.Int64

	log     *memoryLog
	db      *sqldb.DB
	keys    *eventlog.Keyring
	offers  *offers.Store
	truth   projections.Streams // the log, read without faults
	index   *projections.Runner
	sandbox *sandbox.World
	bank    *http.ServeMux
	nodes   [workers]atomic.Pointer[node]

	running                context.Context
	background, stragglers sync.WaitGroup
	knock, rescheduled     eventlog.Signal

	stock         map[travel.Kind][]travel.Offer
	stockedAt     time.Time
	outages       map[string]time.Time
	refusals      map[string]bool
	orderReceived map[string]time.Time
	checkouts     map[string][]string // by trip
	journeys      []*journey

	mu      sync.Mutex
	arrived []gate
	aliases map[string]string
	counts  map[string]int
	dueAt   map[projections.Work]time.Time // nil once the table has changed
}

// run plays a seed inside a synctest bubble, and returns how often each thing happened.
func run(t *testing.T, seed uint64, trace io.Writer) map[string]int {
	w := &world{
		t: t, seed: seed, trace: trace, began: time.Now(), pace: rand.New(rand.NewPCG(seed, 0)), dice: rand.New(rand.NewPCG(seed, 1)),
		log: &memoryLog{streams: map[string][]eventlog.Event{}}, bank: http.NewServeMux(),
		outages: map[string]time.Time{}, refusals: map[string]bool{}, orderReceived: map[string]time.Time{},
		checkouts: map[string][]string{}, aliases: map[string]string{}, counts: map[string]int{},
	}
	w.severity = 2 * w.dice.Float64()
	w.logger = slog.New(slog.NewTextHandler(panicWatch{w}, &slog.HandlerOptions{Level: slog.LevelError}))
	w.open()
	defer w.db.Close()
	defer w.sandbox.Close()

	var stop context.CancelFunc
	w.running, stop = context.WithCancel(context.Background())
	for place := range workers {
		w.startNode(place)
	}
	w.background.Go(w.feedIndex)
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.play()
		stop()
		w.background.Wait()
		time.Sleep(time.Hour) // for whatever the dead workers were waiting on
	}()
	w.schedule(done)
	return w.counts
}

func (w *world) open() {
	ctx, dir := context.Background(), w.t.TempDir()
	var err error
	if w.db, err = sqldb.OpenSQLite(ctx, filepath.Join(dir, "waybill.db"), migrations.SQLite(), sqldb.SurvivesKill); err != nil {
		w.t.Fatal(err)
	}
	if w.sandbox, err = sandbox.Open(ctx, sandbox.Config{Dir: dir, PublicURL: "https://sandbox.test"}); err != nil {
		w.t.Fatal(err)
	}
	w.keys, err = eventlog.OpenKeyring(ctx, w.db, make([]byte, eventlog.KeySize))
	w.must(err)
	w.offers, w.truth = offers.New(w.db), projections.NewStreams(w.log, w.keys)
	w.index = projections.NewRunner(projections.Index(w.truth), w.log, w.db, "index")
	w.must(w.index.Register(ctx))
	w.sandbox.Mount(w.bank)
	w.sandbox.Cards().OnChange(w.webhook)
}

// play lets the travelers loose, heals everything, leaves the workers alone, and judges.
func (w *world) play() {
	defer time.AfterFunc(healAfter, func() { w.healed.Store(true) }).Stop()
	var crowd sync.WaitGroup
	for i := range travelers {
		crowd.Go(newTraveler(w, i).travel)
	}
	crowd.Wait()
	w.turn("heal")
	w.healed.Store(true)
	time.Sleep(2 * longestDelay)
	for limit := time.Now().Add(settleWithin); time.Now().Before(limit); time.Sleep(time.Minute) {
		if w.turn("look"); w.allAtRest() {
			break
		}
	}
	w.turn("judge")
	w.judge()
}

func (w *world) feedIndex() {
	lag := rand.New(rand.NewPCG(w.seed, 2))
	for {
		w.turn("index")
		grown := w.log.grown.Next()
		w.must(w.index.CatchUp(context.Background()))
		w.dueChanged()
		select {
		case <-grown:
			time.Sleep(between(lag, 0, indexEveryMax))
		case <-w.running.Done():
			return
		}
	}
}

func (w *world) dueChanged() {
	w.mu.Lock()
	w.dueAt = nil
	w.mu.Unlock()
	w.rescheduled.Raise()
}

// earliest is when the next work of a kind is due. It needs a turn.
func (w *world) earliest(work projections.Work) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dueAt == nil {
		w.dueAt = map[projections.Work]time.Time{}
	}
	if _, known := w.dueAt[work]; !known {
		at := sql.NullInt64{}
		w.must(w.db.QueryRow(context.Background(), fmt.Sprintf(`SELECT min(%[1]s) FROM bookings WHERE %[1]s IS NOT NULL`, work)).Scan(&at))
		if w.dueAt[work] = time.UnixMicro(at.Int64); !at.Valid {
			w.dueAt[work] = time.Now().Add(time.Hour)
		}
	}
	return w.dueAt[work]
}

// sleepUntilDue wakes a little before a sweep would have found something, or when the table changes.
func (n *node) sleepUntilDue(ctx context.Context) {
	if !n.awake(n.name + " sweep") {
		return
	}
	idle := min(time.Until(n.earliest(projections.Steps)), time.Until(n.earliest(projections.Polls)))
	select {
	case <-time.After(idle + between(n.dice, time.Millisecond, 200*time.Millisecond)):
	case <-n.rescheduled.Next():
	case <-ctx.Done():
	}
}

// webhook delivers a change never, once or twice, each time after a delay of its own.
func (w *world) webhook(_ context.Context, change cards.Change, s *cards.Session) error {
	name := "webhook " + w.alias(s.BookingID, false) + " " + string(change)
	w.turn(name)
	fate := []string{"dropped", "doubled", "delayed", "prompt", "prompt", "prompt"}[w.dice.IntN(6)]
	w.count("webhook: " + fate)
	for i := range map[string]int{"doubled": 2, "delayed": 1, "prompt": 1}[fate] {
		actor, delay := name+strconv.Itoa(i), time.Duration(0)
		if fate == "delayed" {
			delay = between(w.dice, 0, longestDelay)
		}
		w.stragglers.Go(func() {
			time.Sleep(delay)
			for range 3 {
				if n := w.reach(actor); n != nil && n.process.Prompt(as(actor), s.BookingID) == nil && !n.dead() {
					w.checkWebhookStored(s)
					return
				}
				time.Sleep(5 * time.Second)
			}
		})
	}
	return nil
}

// alias names a random id by when it first had a turn.
func (w *world) alias(id string, assign bool) string {
	id = strings.TrimPrefix(id, "booking-")
	w.mu.Lock()
	defer w.mu.Unlock()
	if assign && w.aliases[id] == "" {
		w.aliases[id] = "#" + strconv.Itoa(len(w.aliases))
	}
	return w.aliases[id]
}

func (w *world) count(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[what]++
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Errorf("seed %d: %v", w.seed, err)
	}
}

// panicWatch fails the test if a worker logs that it survived a panic.
type panicWatch struct{ *world }

func (p panicWatch) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "panic") {
		p.must(fmt.Errorf("a worker logged %s", line))
	}
	return len(line), nil
}

func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(dice.Int64N(int64(most-least))).Truncate(time.Microsecond)
}
