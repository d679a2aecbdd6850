package tests

import (
	"context"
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

	"github.com/go-json-experiment/json"

	"github.com/waybill/waybill/toolbus"
)

// rush is agents who give up if their search is shed, and otherwise wait and repeat as they are told.
type rush struct {
	*stack
	tokens []string
	// unpaid leaves each booking awaiting payment, and counts that as confirmed.
	unpaid                           bool
	ctx                              context.Context
	confirmed, failed, shed, shedPay atomic.Int64

	mu      sync.Mutex
	paidFor stopwatch
}

// rushUsers is how many users the agents of a rush act for.
const rushUsers = 256

// rush runs a load until the returned function has ended it.
func (s *stack) rush(unpaid bool, load func(r *rush, agents *sync.WaitGroup)) (*rush, func()) {
	web.Transport.(*http.Transport).MaxIdleConnsPerHost = 8192
	ctx, stop := context.WithCancel(s.Context())
	r := &rush{stack: s, ctx: ctx, unpaid: unpaid}
	for i := range rushUsers {
		r.tokens = append(r.tokens, s.user(fmt.Sprint("rush", i)).token)
	}
	var agents sync.WaitGroup
	agents.Go(func() { load(r, &agents) })
	return r, func() {
		stop()
		agents.Wait()
	}
}

func closedLoop(clients int) func(r *rush, agents *sync.WaitGroup) {
	return func(r *rush, agents *sync.WaitGroup) {
		for i := range clients {
			agents.Go(func() {
				for n := i; r.ctx.Err() == nil; n += clients {
					r.count(r.book(n))
				}
			})
		}
	}
}

// post keeps its connections, as many separate clients would. One client's small pool would have
// the benchmark measure the making of new ones.
func (r *rush) post(n int, path, body string, headers ...string) ([]byte, error) {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodPost, r.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+r.tokens[n%rushUsers])
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// rushAnswer is the little that a rush reads, so that the load leaves the processors to the server.
type rushAnswer struct {
	Status toolbus.Status `json:"status"`
	Error  toolbus.Error  `json:"error"`
	Result struct {
		Offers []struct {
			Token string `json:"trip_item_token"`
		} `json:"offers"`
		TripID  string `json:"trip_id"`
		Pending struct {
			ID string `json:"id"`
		} `json:"pending_booking"`
		Checkout struct {
			URL string `json:"url"`
		} `json:"checkout_session"`
		Booking struct {
			Status string `json:"status"`
		} `json:"booking"`
	} `json:"result"`
}

func (r *rush) try(n int, tool, format string, args ...any) (answer rushAnswer) {
	for r.ctx.Err() == nil {
		answer = rushAnswer{}
		body, err := r.post(n, "/v1/tools/"+tool, fmt.Sprintf(format, args...))
		if err != nil || json.Unmarshal(body, &answer) != nil || answer.Error.Code != toolbus.CodeOverloaded {
			break
		}
		if r.shed.Add(1); strings.Contains(format, "status") {
			r.shedPay.Add(1)
		} else if tool == "flight_search" {
			break
		}
		time.Sleep(time.Second)
	}
	return answer
}

const dayOfSearch = `{"search":{"origin":"CDG","destination":"JFK","departure_date":%q}}`

// count leaves out what the end of the rush cut short.
func (r *rush) count(succeeded bool) {
	if succeeded {
		r.confirmed.Add(1)
	} else if r.ctx.Err() == nil {
		r.failed.Add(1)
	}
}

func (r *rush) book(n int) (succeeded bool) {
	offers := r.try(n, "flight_search", dayOfSearch, day(30+n%100)).Result.Offers
	if len(offers) == 0 {
		return false
	}
	trip := r.try(n, "trip", `{"add_item":{"trip_item_token":%q}}`, offers[0].Token).Result.TripID
	r.try(n, "trip", `{"trip_id":%q,"upsert_travelers":%s}`, trip, solo)
	created := r.try(n, "book", `{"create":{"trip_id":%q}}`, trip).Result
	if r.unpaid {
		return created.Checkout.URL != ""
	}
	began := time.Now()
	response, err := web.PostForm(created.Checkout.URL, url.Values{"card": {goodCard}})
	if err != nil {
		return false
	}
	_, _ = io.Copy(io.Discard, response.Body) // only to keep the connection
	response.Body.Close()
	if r.try(n, "book", `{"status":{"booking_id":%q,"wait_seconds":25}}`, created.Pending.ID).Result.Booking.Status != "confirmed" {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.paidFor = append(r.paidFor, time.Since(began))
	return true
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
	r, stop := s.rush(false, load)
	server := s.servers[0]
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
	b.ReportMetric(float64(r.shed.Load()), name+"-shed")
	r.paidFor.report(b, name+"-paid-to-confirmed")
	return r, rate
}
