package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/toolbus"
)

// These run only with -bench, once each: add -benchtime 1x.

// rush is agents who give up if their search is shed, and otherwise wait and repeat as they are told.
type rush struct {
	agent
	ctx                      context.Context
	confirmed, shed, shedPay atomic.Int64

	mu      sync.Mutex
	paidFor stopwatch
}

// post keeps its connections, as many separate clients would. One client's small pool would have
// the benchmark measure the making of new ones.
func (r *rush) post(tool, arguments string) (answer toolbus.Result, err error) {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodPost, r.url+"/v1/tools/"+tool, strings.NewReader(arguments))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	response, err := web.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer, errors.Join(err, json.Unmarshal(body, &answer))
}

func (r *rush) try(tool, format string, args ...any) (result doc, ok bool) {
	for r.ctx.Err() == nil {
		answer, err := r.post(tool, fmt.Sprintf(format, args...))
		if err == nil && answer.Status == toolbus.StatusOK {
			return result, answer.Decode(&result.value) == nil
		}
		if err != nil || answer.Error.Code != toolbus.CodeOverloaded {
			break
		}
		if r.shed.Add(1); strings.Contains(format, "status") {
			r.shedPay.Add(1)
		} else if tool == "flight_search" {
			break
		}
		time.Sleep(time.Second)
	}
	return result, false
}

const dayOfSearch = `{"search":{"origin":"CDG","destination":"JFK","departure_date":%q}}`

func (r *rush) book(n int) {
	found, ok := r.try("flight_search", dayOfSearch, day(30+n%100))
	if !ok {
		return
	}
	cart, _ := r.try("trip", `{"add_item":{"trip_item_token":%q},"upsert_travelers":%s}`, found.text("offers.0.trip_item_token"), solo)
	created, _ := r.try("book", `{"create":{"trip_id":%q}}`, cart.text("trip_id"))
	began := time.Now()
	response, err := web.PostForm(created.text("checkout_session.url"), url.Values{"card": {goodCard}})
	if err != nil {
		return
	}
	_, _ = io.Copy(io.Discard, response.Body) // only to keep the connection
	response.Body.Close()
	state, _ := r.try("book", `{"status":{"booking_id":%q,"wait_seconds":25}}`, created.text("pending_booking.id"))
	if state.text("booking.status") == "confirmed" {
		r.confirmed.Add(1)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.paidFor = append(r.paidFor, time.Since(began))
	}
}

func (p *process) cpuSeconds() float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	must(p.t, err)
	fields := strings.Fields(string(stat))
	user, _ := strconv.ParseFloat(fields[13], 64)
	system, _ := strconv.ParseFloat(fields[14], 64)
	return (user + system) / 100
}

// measure lets a load settle, and returns the bookings confirmed in a second after that.
func measure(b *testing.B, s *stack, name string, settle, length time.Duration, load func(r *rush, agents *sync.WaitGroup)) (*rush, float64) {
	ctx, stop := context.WithCancel(b.Context())
	r, server := &rush{agent: s.user("u"), ctx: ctx}, s.servers[0]
	var agents sync.WaitGroup
	agents.Go(func() { load(r, &agents) })
	time.Sleep(settle)
	r.mu.Lock()
	r.paidFor = nil
	r.mu.Unlock()
	before, cpu, began := r.confirmed.Load(), server.cpuSeconds(), time.Now()
	b.ReportMetric(float64(server.megabytes("VmRSS")), name+"-early-MB")
	time.Sleep(length)
	confirmed := float64(r.confirmed.Load() - before)
	rate := confirmed / time.Since(began).Seconds()
	b.ReportMetric(rate, name+"-bookings/s")
	b.ReportMetric(confirmed/(server.cpuSeconds()-cpu), name+"-bookings/cpu-s")
	b.ReportMetric(float64(server.megabytes("VmRSS")), name+"-late-MB")
	stop()
	agents.Wait()
	b.ReportMetric(float64(r.shed.Load()), name+"-shed")
	r.paidFor.report(b, name+"-paid-to-confirmed")
	return r, rate
}

// BenchmarkOverload finds the peak with 256 closed-loop clients, then starts three times as many bookings.
func BenchmarkOverload(b *testing.B) {
	b.Setenv("GOMAXPROCS", "1") // for the server, so that the load can outrun it
	web.Transport.(*http.Transport).MaxIdleConnsPerHost = 8192
	s := dev(b, "--log-level", "error")
	calm, peak := measure(b, s, "peak", 3*time.Second, 10*time.Second, func(r *rush, agents *sync.WaitGroup) {
		for range 256 {
			agents.Go(func() {
				for n := 0; r.ctx.Err() == nil; n++ {
					r.book(n)
				}
			})
		}
	})
	equal(b, "the calls shed at the peak", calm.shed.Load(), 0)
	storm, goodput := measure(b, s, "3x", 15*time.Second, 20*time.Second, func(r *rush, agents *sync.WaitGroup) {
		for began, n := time.Now(), 0; r.ctx.Err() == nil; time.Sleep(time.Millisecond) {
			for ; float64(n) < 3*peak*time.Since(began).Seconds(); n++ {
				nth := n
				agents.Go(func() { r.book(nth) })
			}
		}
	})
	equal(b, "the status calls shed", storm.shedPay.Load(), 0)
	b.ReportMetric(100*goodput/peak, "3x-goodput-%")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkSlowSupplier has 5,000 searches wait at once, and times bookings of hotels beside them.
func BenchmarkSlowSupplier(b *testing.B) {
	const waiting = 5000
	s := dev(b, "--log-level", "error", "--tool-timeout", "flight_search=2m")
	u := s.user("u")
	bookHotels := func(name string) {
		var bookings stopwatch
		for range 30 {
			bookings.time(func() { u.book(u.trip(u.hotel())).payUntil("confirmed") })
		}
		bookings.report(b, name)
	}
	bookHotels("booking-alone")
	s.fault("flight.search", "delay", `"delay_ms":15000`, fmt.Sprint(`"times":`, waiting))
	answers := make(chan []doc, 1)
	go func() {
		answers <- race(waiting, func(int) doc { return u.call("flight_search", dayOfSearch, day(60)) })
	}()
	time.Sleep(7 * time.Second)
	bookHotels("booking-beside")
	b.ReportMetric(float64(s.servers[0].megabytes("VmRSS")), "waiting-MB")
	for _, answer := range <-answers {
		equal(b, "a search's error", answer.text("error"), "")
	}
	b.ReportMetric(0, "ns/op")
}
