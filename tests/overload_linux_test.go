package tests

import (
	"fmt"
	"sync"
	"testing"
	"time"
)

// These run only with -bench, once each: add -benchtime 1x.

// BenchmarkOverload finds the peak with 256 closed-loop clients, then starts three times as many bookings.
func BenchmarkOverload(b *testing.B) {
	b.Setenv("GOMAXPROCS", "1") // for the server, so that the load can outrun it
	s := dev(b, "--log-level", "error")
	calm, peak := measure(b, s, "peak", 3*time.Second, 10*time.Second, closedLoop(256))
	equal(b, "the calls shed or failed at the peak", calm.shed.Load()+calm.failed.Load(), 0)
	storm, goodput := measure(b, s, "3x", 15*time.Second, 20*time.Second, func(r *rush, agents *sync.WaitGroup) {
		for began, n := time.Now(), 0; r.ctx.Err() == nil; time.Sleep(time.Millisecond) {
			for ; float64(n) < 3*peak*time.Since(began).Seconds(); n++ {
				nth := n
				agents.Go(func() { r.count(r.book(nth)) })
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
