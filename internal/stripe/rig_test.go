package stripe_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/internal/sandbox/stripedoor"
	"github.com/waybill/waybill/internal/stripe"
	"github.com/waybill/waybill/workers/ports"
)

const (
	goodCard      = "4242424242424242"
	decliningCard = "4000000000000002"
	testKey       = "sk_test_sandbox"
	secret        = "whsec_sandbox"
	booking       = "bkg_1"
	email         = "payer@example.com"
)

// rig is one door to a fresh card processor, on a clock that only the test moves.
type rig struct {
	*testing.T
	ports.Payments
	processor *cards.Processor
	faults    *faults.Set
	mux       *http.ServeMux
	folder    string
	clock     atomic.Int64
	prompts   chan string
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, faults: faults.New(), mux: http.NewServeMux(), folder: t.TempDir(), prompts: make(chan string, 1000)}
	r.clock.Store(time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC).Unix())
	db := must(sqldb.OpenSQLite(t.Context(), filepath.Join(r.folder, "sandbox.db"), os.DirFS("../sandbox/migrations"), sqldb.SurvivesKill))
	r.processor = cards.New(cards.Config{DB: db, Faults: r.faults, PublicURL: "http://127.0.0.1", Now: r.now})
	r.processor.Mount(r.mux)
	t.Cleanup(func() {
		r.processor.Close()
		db.Close()
	})
	return r
}

func inProcess(t *testing.T) *rig {
	r := newRig(t)
	r.Payments = r.processor.Port()
	r.processor.OnPayment(r.prompt)
	return r
}

func overHTTP(t *testing.T) *rig {
	r := newRig(t)
	base := serve(t, r.mux)
	client := newClient(t, base+"/stripe")
	r.Payments = client
	r.mux.Handle("POST /webhook", must(stripe.NewWebhook(client, []string{secret}, r.prompt)))
	r.mux.Handle("/stripe/", http.StripPrefix("/stripe", stripedoor.New(r.processor, stripedoor.Config{WebhookURL: base + "/webhook", WebhookSecret: secret})))
	return r
}

func onBothDoors(t *testing.T, test func(r *rig)) {
	t.Run("in process", func(t *testing.T) { test(inProcess(t)) })
	t.Run("over HTTP", func(t *testing.T) { test(overHTTP(t)) })
}

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newClient(t testing.TB, base string) *stripe.Client {
	client, err := stripe.New(stripe.Config{Key: testKey, URL: base})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// canned is a client of a Stripe that always gives one answer.
func canned(t testing.TB, status int, body string) *stripe.Client {
	return newClient(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func usd(amount string) money.Money { return must(money.Parse(amount, "USD")) }

func requestAt(now time.Time, key string) ports.CheckoutRequest {
	return ports.CheckoutRequest{
		Key: key, BookingID: booking, Email: email, ReturnURL: "https://example.com/back", Note: "12.00 USD is due at the hotel.",
		Lines:       []ports.CheckoutLine{{Name: "Flight", Amount: usd("400")}, {Name: "Hotel", Amount: usd("250.50")}},
		RequestedAt: now, Deadline: now.Add(10 * time.Minute),
	}
}

func (r *rig) now() time.Time       { return time.Unix(r.clock.Load(), 0).UTC() }
func (r *rig) wait(d time.Duration) { r.clock.Add(int64(d.Seconds())) }

func (r *rig) prompt(_ context.Context, bookingID string) error {
	r.prompts <- bookingID
	return nil
}

func (r *rig) fault(op string, effect faults.Effect) {
	if err := r.faults.Add(faults.Fault{Op: op, Effect: effect}); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) post(target, card string, want int) {
	r.Helper()
	request, answer := httptest.NewRequest(http.MethodPost, target, strings.NewReader(url.Values{"card": {card}}.Encode())), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if r.mux.ServeHTTP(answer, request); answer.Code != want {
		r.Fatalf("POST %s answered %d, want %d", target, answer.Code, want)
	}
}

// sale is a checkout of 650.50 USD.
type sale struct {
	payment.Checkout
	intentID string
}

func (r *rig) opened() sale {
	return sale{Checkout: must(r.Open(r.Context(), requestAt(r.now(), "key")))}
}

func (r *rig) held(card string) sale {
	s := r.opened()
	r.post(s.URL, card, http.StatusSeeOther)
	s.intentID = r.read(s).IntentID
	return s
}

// captured takes the flight's 400.00 alone.
func (r *rig) captured(card string) sale {
	s := r.held(card)
	must(r.capture(s, "400"))
	return s
}

func (r *rig) read(s sale) payment.Payment { return must(r.Read(r.Context(), s.ID)) }

func (r *rig) capture(s sale, amount string) (payment.Payment, error) {
	return r.Capture(r.Context(), ports.CaptureRequest{CheckoutID: s.ID, IntentID: s.intentID, Amount: usd(amount)})
}

func (r *rig) refund(s sale, key, amount string) (payment.Refund, error) {
	return r.Refund(r.Context(), ports.RefundRequest{Key: key, BookingID: booking, IntentID: s.intentID, Amount: usd(amount)})
}

// wantLedger takes one "status authorized captured refunded" for each session.
func (r *rig) wantLedger(want ...string) {
	r.Helper()
	var got []string
	for _, e := range must(r.processor.Ledger(r.Context(), booking)) {
		got = append(got, fmt.Sprint(e.Status, " ", e.Authorized, " ", e.Captured, " ", e.Refunded))
	}
	equal(r.T, "the ledger", strings.Join(got, "; "), strings.Join(want, "; "))
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// ending names which of the port's four endings a call had, with a refusal's reason.
func ending(_ any, err error) ports.Reason {
	refusal, refused := errors.AsType[*ports.Refusal](err)
	switch {
	case err == nil:
		return done
	case refused:
		return refusal.Reason
	case errors.Is(err, ports.ErrUnavailable):
		return safeToRetry
	}
	return unknown
}

const done, safeToRetry, unknown ports.Reason = "done", "safe to retry", "unknown"

func race(work func(i int)) {
	var racers sync.WaitGroup
	for i := range 20 {
		racers.Go(func() { work(i) })
	}
	racers.Wait()
}
