package monitor_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/migrations"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/projections/monitor"
)

var end = time.Date(2030, 5, 15, 0, 0, 0, 0, time.UTC)

const week = 7 * 24 * time.Hour

// findings reports on two weeks of generated calls. plant may change those of the second week.
func findings(t *testing.T, seed uint64, plant func(n int, c *eventlog.Call, origin, destination string)) []monitor.Finding {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "log.db"), migrations.SQLite(), sqldb.SurvivesPowerLoss)
	check(err)
	defer db.Close()
	const count = 3000
	random, log, events := rand.New(rand.NewPCG(seed, 1)), sqlstore.New(db), make([]eventlog.Event, count)
	airports := []string{"CDG", "CDG", "CDG", "JFK", "JFK", "LHR", "FCO", "AJA"}
	for n := range events {
		origin, destination := airports[random.IntN(8)], airports[random.IntN(8)]
		c := eventlog.Call{
			ID: fmt.Sprint("call-", n), At: end.Add(-2*week + 2*week/count*time.Duration(n)), User: "u", Conversation: fmt.Sprint("chat-", n/6),
			Tool: []string{"flight_search", "flight_search", "hotel_search", "trip"}[random.IntN(4)], ToolVersion: "1", Status: "ok",
			DurationMicros: int64(200_000 * math.Exp(0.6*random.NormFloat64())), Fingerprint: fmt.Sprint(n / 2),
			Arguments: fmt.Appendf(nil, `{"destination":%q,"origin":%q}`, destination, origin),
		}
		if random.Float64() < 0.04 {
			c.Status, c.Code = "failed", "TIMEOUT"
		}
		if n >= count/2 && plant != nil {
			plant(n, &c, origin, destination)
		}
		data, err := json.Marshal(c)
		check(err)
		events[n] = eventlog.Event{Type: eventlog.CallRecorded, Version: 1, At: c.At, Data: data}
	}
	check(log.Append(t.Context(), eventlog.CallsPrefix+"generated", 0, events))
	runner := projections.NewRunner(monitor.Projection(db, ""), log, db, "test")
	check(runner.Register(t.Context()))
	check(runner.CatchUp(t.Context()))
	report, err := monitor.Monitor{DB: db, Log: log}.Report(t.Context(), monitor.Last(week, end), "")
	check(err)
	if report.Total.Calls != count/2 {
		t.Fatalf("the report has %d calls", report.Total.Calls)
	}
	return report.Findings
}

func TestHealthyTrafficRaisesNothing(t *testing.T) {
	for seed := range uint64(20) {
		if found := findings(t, seed, nil); len(found) > 0 {
			t.Errorf("seed %d: %+v", seed, found)
		}
	}
}

func TestEachPlantedFaultIsFound(t *testing.T) {
	when := func(condition bool, change func()) {
		if condition {
			change()
		}
	}
	for want, plant := range map[string]func(n int, c *eventlog.Call, origin, destination string){
		"loop flight_search <nil>": func(n int, c *eventlog.Call, _, _ string) {
			when(n/6 == 400, func() { c.Tool, c.Fingerprint, c.Status, c.Code = "flight_search", "same", "ok", "" })
		},
		"latency_drift hotel_search <nil>": func(_ int, c *eventlog.Call, _, _ string) {
			when(c.Tool == "hotel_search", func() { c.DurationMicros *= 2 })
		},
		"failing_argument flight_search origin=AJA": func(n int, c *eventlog.Call, origin, _ string) {
			when(c.Tool == "flight_search" && origin == "AJA" && n%3 > 0, func() { c.Status, c.Code = "failed", "SUPPLIER_UNAVAILABLE" })
		},
		"failing_argument flight_search origin=LHR & destination=JFK": func(_ int, c *eventlog.Call, origin, destination string) {
			when(c.Tool == "flight_search" && origin == "LHR" && destination == "JFK", func() { c.EmptyReason = "no_route" })
		},
		"mix_shift trips_list <nil>": func(n int, c *eventlog.Call, _, _ string) {
			when(n%12 == 0, func() { c.Tool = "trips_list" })
		},
		"deprecated_use trip <nil>": func(_ int, c *eventlog.Call, _, _ string) { c.Deprecated = c.Tool == "trip" },
	} {
		found := findings(t, 99, plant)
		if len(found) != 1 || fmt.Sprint(found[0].Kind, " ", found[0].Tool, " ", found[0].Evidence["arguments"]) != want || len(found[0].Examples) == 0 {
			t.Errorf("want %s, got %+v", want, found)
		}
	}
}
