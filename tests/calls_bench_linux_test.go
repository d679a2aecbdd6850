package tests

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/eventlog/sqlstore"
	"github.com/waybill/waybill/migrations"
)

// inventCalls appends two weeks of records to a stopped server's log.
func inventCalls(s *stack, count int) {
	db, err := sqldb.OpenSQLite(s.Context(), filepath.Join(s.data, "waybill.db"), migrations.SQLite(), sqldb.SurvivesKill)
	must(s, err)
	defer db.Close()
	const span, batch = 14 * 24 * time.Hour, 1000
	random, start, events := rand.New(rand.NewPCG(1, 1)), time.Now().Add(-span), make([]eventlog.Event, batch)
	for n := range count {
		call := eventlog.Call{
			ID: fmt.Sprintf("call-%031d", n), At: start.Add(span / time.Duration(count) * time.Duration(n)).UTC(), ToolVersion: "1", Status: "ok",
			Tool: []string{"flight_search", "hotel_search", "trip", "book"}[random.IntN(4)], Credits: 1, DurationMicros: int64(random.ExpFloat64() * 1e5),
			User: fmt.Sprint("user-", n/50%20000), Roles: []string{"traveler"}, Transport: "http", Conversation: fmt.Sprint("chat-", n/10), Fingerprint: fmt.Sprint(n),
			Arguments: fmt.Appendf(nil, `{"search":{"origin":"A%d","destination":"B%d"}}`, random.IntN(20), random.IntN(20)),
		}
		if random.IntN(50) == 0 {
			call.Status, call.Code = "failed", "TIMEOUT"
		}
		data, err := json.Marshal(call)
		must(s, err)
		if events[n%batch] = (eventlog.Event{Type: eventlog.CallRecorded, Version: 1, At: call.At, Data: data}); n%batch == batch-1 {
			must(s, sqlstore.New(db).Append(s.Context(), eventlog.CallsPrefix+"invented", int64(n+1-batch), events))
		}
	}
}

// BenchmarkCallsAtScale times the analyst's commands and pages over ten million call records.
func BenchmarkCallsAtScale(b *testing.B) {
	s, count := dev(b, "--log-level", "warn"), rowCount(10_000_000)
	s.servers[0].stop()
	inventCalls(s, count)
	timed := func(args ...string) (seconds, megabytes float64) {
		cmd, began := command(b, append(args, "--data", s.data)...), time.Now()
		must(b, cmd.Run())
		return time.Since(began).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	for _, format := range []string{"jsonl", "csv", "parquet"} {
		seconds, megabytes := timed("replay", "--calls", "--format", format)
		b.ReportMetric(float64(count)/seconds, format+"-records/s")
		b.ReportMetric(megabytes, format+"-MB")
	}
	seconds, _ := timed("report") // the first one feeds the projection
	b.ReportMetric(float64(count)/seconds, "projected/s")
	seconds, _ = timed("report")
	b.ReportMetric(seconds*1000, "report-ms")

	s.servers[0].launch()
	s.servers[0].ready()
	for name, path := range map[string]string{
		"overview": "", "tool": "/tools/trip", "calls": "/calls", "problems": "/calls?tool=trip&outcome=any", "conversation": "/conversations/chat-77",
	} {
		began := time.Now()
		s.user("a", "analyst").wantPage(200, path, nil)
		b.ReportMetric(float64(time.Since(began).Microseconds())/1000, name+"-ms")
	}
	b.ReportMetric(0, "ns/op")
}
