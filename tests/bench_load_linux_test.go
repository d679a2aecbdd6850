package tests

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/testenv"
)

// These run only with -bench, once each: add -benchtime 1x. WAYBILL_TEST_ROWS replaces their sizes.

// rate runs a load for a while, and returns how much of it got done in a second.
func (s *stack) rate(length time.Duration, load func(r *rush, agents *sync.WaitGroup)) float64 {
	r, stop := s.rush(false, load)
	defer stop()
	time.Sleep(length / 4)
	before, began := r.confirmed.Load(), time.Now()
	time.Sleep(length)
	equal(s, "the failures", r.failed.Load(), 0)
	return float64(r.confirmed.Load()-before) / time.Since(began).Seconds()
}

// inTurns gives the medians of two rates that are taken in turns, since a shared machine's speed drifts.
func inTurns(first, second func() float64) (float64, float64) {
	var firsts, seconds []float64
	for range 3 {
		firsts, seconds = append(firsts, first()), append(seconds, second())
	}
	slices.Sort(firsts)
	slices.Sort(seconds)
	return firsts[1], seconds[1]
}

// fill makes some bookings, and calls each about once a second.
func (s *stack) fill(count int, unpaid bool, each func(made int64)) {
	r, stop := s.rush(unpaid, closedLoop(64))
	defer stop()
	for made := int64(0); made < int64(count); each(made) {
		if time.Sleep(time.Second); r.confirmed.Load() == made {
			eventually(s, "another booking", func() bool { return r.confirmed.Load() > made })
		}
		made = r.confirmed.Load()
		equal(s, "the failures", r.failed.Load(), 0)
	}
}

// BenchmarkMCPAgainstHTTP makes the same calls each way from 64 clients, which do not decode the answers.
func BenchmarkMCPAgainstHTTP(b *testing.B) {
	s := dev(b, "--log-level", "warn")
	u := s.user("rush0")
	booked := u.flightAndHotel()
	booked.payUntil("confirmed")
	calling := func(success, path, body string, headers ...string) func() float64 {
		return func() float64 {
			return s.rate(time.Second, func(r *rush, agents *sync.WaitGroup) {
				for range 64 {
					agents.Go(func() {
						for r.ctx.Err() == nil {
							answer, _ := r.post(0, path, body, headers...)
							r.count(bytes.Contains(answer, []byte(success)))
						}
					})
				}
			})
		}
	}
	for tool, arguments := range map[string]string{
		"book":          fmt.Sprintf(`{"status":{"booking_id":%q}}`, booked.id),
		"trip":          fmt.Sprintf(`{"add_item":{"trip_item_token":%q}}`, u.flight()),
		"flight_search": fmt.Sprintf(dayOfSearch, day(60)),
	} {
		request := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{
			"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`, tool, arguments)
		overHTTP, overMCP := inTurns(calling(`"status":"ok"`, "/v1/tools/"+tool, arguments), calling(`"structuredContent"`, "/mcp", request,
			"Content-Type", "application/json", "Accept", "application/json, text/event-stream",
			"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", tool))
		b.ReportMetric(overHTTP, tool+"-http/s")
		b.ReportMetric(100*overMCP/overHTTP, tool+"-mcp-%")
	}
	b.ReportMetric(0, "ns/op")
}

var lagMetric = regexp.MustCompile(`(?m)^waybill_projection_lag_seconds\S* (\S+)`)

func (s *stack) projectionLag() (worst float64) {
	matches := lagMetric.FindAllStringSubmatch(s.get(s.url+"/metrics"), -1)
	equal(s, "the projections that report their lag", len(matches), 2)
	for _, match := range matches {
		lag, err := strconv.ParseFloat(match[1], 64)
		must(s, err)
		worst = max(worst, lag)
	}
	return worst
}

// againstEmpty reports the server's rate as a share of a new server's.
func (s *stack) againstEmpty(b *testing.B, name string) {
	empty, full := inTurns(func() float64 {
		fresh := dev(b, "--log-level", "error")
		defer fresh.servers[0].kill()
		return fresh.rate(6*time.Second, closedLoop(64))
	}, func() float64 { return s.rate(6*time.Second, closedLoop(64)) })
	b.ReportMetric(full, name+"-bookings/s")
	b.ReportMetric(100*full/empty, name+"-%-of-empty")
}

func (p *process) reportIdle(b *testing.B, name string) {
	const length = 10 * time.Second
	time.Sleep(2 * time.Second)
	before := p.cpuSeconds()
	time.Sleep(length)
	b.ReportMetric(100*(p.cpuSeconds()-before)/length.Seconds(), name+"-cpu-%")
	b.ReportMetric(float64(p.megabytes("VmRSS")), name+"-MB")
}

// BenchmarkEndurance books a million times without a pause, which takes half an hour and 30 GB.
func BenchmarkEndurance(b *testing.B) {
	s := dev(b, "--log-level", "error")
	server, began := s.servers[0], time.Now()
	var lags stopwatch
	s.fill(rowCount(1_000_000), false, func(made int64) {
		lags = append(lags, time.Duration(s.projectionLag()*float64(time.Second)))
		if len(lags)%60 == 0 {
			fmt.Printf("after %s: %d bookings, %d MB, projections at most %s behind\n",
				time.Since(began).Round(time.Second), made, server.megabytes("VmRSS"), slices.Max(lags[len(lags)-60:]))
		}
	})
	b.ReportMetric(float64(rowCount(1_000_000))/time.Since(began).Seconds(), "filling-bookings/s")
	b.ReportMetric(float64(server.megabytes("VmHWM")), "peak-MB")
	lags.report(b, "lag")
	time.Sleep(time.Second)
	b.ReportMetric(s.projectionLag(), "lag-after-s")
	contains(b, s.get(s.url+"/metrics"), "waybill_call_records_dropped_total 0\n")

	server.stop()
	began = time.Now()
	s.restart()
	b.ReportMetric(time.Since(began).Seconds()*1000, "ready-ms")
	server.reportIdle(b, "idle")
	s.againstEmpty(b, "stored")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkAwaitingPayment books beside 100,000 bookings that nobody pays.
func BenchmarkAwaitingPayment(b *testing.B) {
	s := dev(b, "--log-level", "error")
	s.fill(rowCount(100_000), true, func(int64) {})
	s.servers[0].reportIdle(b, "waiting")
	s.againstEmpty(b, "beside")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkCommands times the long commands on 1,000 bookings, and on ten times as many.
// The imports have benchmarks of their own.
func BenchmarkCommands(b *testing.B) {
	for _, count := range []int{rowCount(1000), 10 * rowCount(1000)} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			s := dev(b, "--log-level", "error")
			// Every booking has to settle, or its user cannot be erased.
			r, stop := s.rush(false, func(*rush, *sync.WaitGroup) {})
			race(64, func(i int) doc {
				for n := i; n < count; n += 64 {
					r.count(r.book(n))
				}
				return doc{}
			})
			stop()
			equal(b, "the bookings", int(r.confirmed.Load()), count)
			s.servers[0].stop()
			k, backup := keeper{stack: s, storage: s.storage()}, filepath.Join(b.TempDir(), "backup")
			timed := func(name string, args ...string) {
				cmd, began := command(b, append(args, k.storage...)...), time.Now()
				var problem bytes.Buffer
				if cmd.Stderr = &problem; cmd.Run() != nil {
					b.Fatalf("%s: %s", name, &problem)
				}
				b.ReportMetric(time.Since(began).Seconds(), name+"-s")
			}
			timed("replay", "replay")
			timed("replay-calls", "replay", "--calls")
			timed("report", "report")
			timed("rebuild", "rebuild")
			timed("migrate", "migrate", "--database", testenv.Postgres(b))
			timed("backup", "backup", backup)
			k.loseDatabase()
			timed("restore", "restore", backup, "--no-erasures")
			timed("erase", "erase", "--user", "rush0")
			timed("rotate-key", "rotate-key")
			b.ReportMetric(0, "ns/op")
		})
	}
}
