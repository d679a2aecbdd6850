package cards_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

// The suite for ports.Payments is in internal/stripe, where it runs against both doors.

const goodCard = "4242424242424242"

var price = money.Money{Minor: 412_50, Currency: "USD"}

type shop struct {
	*cards.Processor
	t   testing.TB
	mux *http.ServeMux
}

func openShop(t testing.TB, folder string) shop {
	db := must(sqldb.OpenSQLite(t.Context(), filepath.Join(folder, "sandbox.db"), os.DirFS("../migrations"), sqldb.SurvivesKill))
	s := shop{cards.New(cards.Config{DB: db, PublicURL: "http://127.0.0.1/"}), t, http.NewServeMux()}
	s.Mount(s.mux)
	t.Cleanup(func() {
		s.Close()
		db.Close()
	})
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s shop) checkout(bookingID string) payment.Checkout {
	return must(s.Port().Open(s.t.Context(), ports.CheckoutRequest{
		Key: "key", BookingID: bookingID, ReturnURL: "https://example.com/back", RequestedAt: time.Now(),
		Lines: []ports.CheckoutLine{{Name: "Hotel <Ritz> & Spa", Amount: price}}, Note: "The price rose.",
	}))
}

func (s shop) send(method, url, card string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(method, url, strings.NewReader("card="+card)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	s.mux.ServeHTTP(answer, request)
	return answer
}

func (s shop) wantPage(method, url, card string, status int, texts ...string) {
	s.t.Helper()
	answer := s.send(method, url, card)
	for _, text := range texts {
		if answer.Code != status || !strings.Contains(answer.Body.String(), text) {
			s.t.Errorf("%s with card %q answered %d, want %d and the words %q", method, card, answer.Code, status, text)
		}
	}
}

func TestThePageSaysWhatIsPaidAndWhatHappened(t *testing.T) {
	s := openShop(t, t.TempDir())
	paid, expired := s.checkout("paid").URL, s.checkout("expired")
	s.wantPage("GET", paid, "", 200, "Sandbox", "Hotel &lt;Ritz&gt; &amp; Spa", "Pay 412.50 USD", "The price rose.")
	s.wantPage("POST", paid, "4111111111111111", 400, "not a test card")
	s.wantPage("POST", paid, "4000000000000002", 402, "declined", `name="card"`)
	if answer := s.send("POST", paid, goodCard); answer.Code != 303 || answer.Header().Get("Location") != "https://example.com/back" {
		t.Errorf("paying answered %d to %q", answer.Code, answer.Header().Get("Location"))
	}
	s.wantPage("POST", paid, goodCard, 409, "already paid")
	s.wantPage("POST", paid+"/dispute", "", 409, "held, not captured")

	must(s.Port().Expire(t.Context(), expired.ID))
	s.wantPage("POST", expired.URL, goodCard, 409, "has expired")
	s.wantPage("GET", paid+"x", "", 404, "no such checkout")
}

func TestAnotherProcessSeesEverythingWithoutACleanClose(t *testing.T) {
	folder := t.TempDir()
	first := openShop(t, folder)
	checkout := first.checkout("a")
	first.checkout("b")
	first.send("POST", checkout.URL, goodCard)

	second := openShop(t, folder)
	if again := second.checkout("a"); again != checkout {
		t.Errorf("the key now names %v, not %v", again, checkout)
	}
	want := cards.LedgerEntry{BookingID: "a", Status: "held", Authorized: "412.50", Captured: "0.00", Refunded: "0.00", Currency: "USD"}
	all, one, none := must(second.Ledger(t.Context(), "")), must(second.Ledger(t.Context(), "a")), must(second.Ledger(t.Context(), "c"))
	if len(all) != 2 || len(one) != 1 || one[0] != want || none == nil || len(none) != 0 {
		t.Errorf("all %v, one %v, none %#v", all, one, none)
	}
}

func TestThePayerWaitsForTheFirstWebhookAndNoLonger(t *testing.T) {
	down := errors.New("down")
	for name, c := range map[string]struct {
		fault           faults.Fault
		takes, wait     time.Duration
		answer          error
		atOnce, finally int32
	}{
		"slow":      {takes: 3 * time.Second, wait: 3 * time.Second, atOnce: 1, finally: 1},
		"very slow": {takes: 20 * time.Second, wait: 10 * time.Second, finally: 1},
		"failing":   {answer: down, atOnce: 1, finally: 4},
		"dropped":   {fault: faults.Fault{Effect: faults.Drop}},
		"doubled":   {fault: faults.Fault{Effect: faults.Duplicate}, atOnce: 2, finally: 2},
		"delayed":   {fault: faults.Fault{Effect: faults.Delay, DelayMS: 5000}, finally: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := openShop(t, t.TempDir())
			var prompts atomic.Int32
			s.OnPayment(func(context.Context, string) error {
				time.Sleep(c.takes)
				prompts.Add(1)
				return c.answer
			})
			if c.fault.Op = "payment.webhook"; c.fault.Effect != faults.None {
				must(0, s.Config().Faults.Add(c.fault))
			}
			checkout, start := s.checkout("a"), time.Now()
			s.send("POST", checkout.URL, goodCard)
			waited, atOnce := time.Since(start), prompts.Load()

			held := must(s.Port().Read(t.Context(), checkout.ID))
			must(s.Port().Release(t.Context(), checkout.ID, held.IntentID)) // our own doing, so no news
			time.Sleep(time.Hour)
			if waited != c.wait || atOnce != c.atOnce || prompts.Load() != c.finally {
				t.Errorf("%s: waited %s, with %d prompts and finally %d; want %+v", name, waited, atOnce, prompts.Load(), c)
			}
		})
	}
}

func TestCloseAbandonsADelayedWebhook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, t.TempDir())
		s.OnPayment(func(context.Context, string) error {
			t.Error("prompted")
			return nil
		})
		must(0, s.Config().Faults.Add(faults.Fault{Op: "payment.webhook", Effect: faults.Delay, DelayMS: 5000}))
		s.send("POST", s.checkout("a").URL, goodCard)
		s.Close()
		time.Sleep(time.Hour)
	})
}

func BenchmarkOpenPayReadCapture(b *testing.B) {
	s := openShop(b, b.TempDir())
	s.OnPayment(func(context.Context, string) error { return nil })
	for i := 0; b.Loop(); i++ {
		checkout := s.checkout(strconv.Itoa(i))
		s.send("POST", checkout.URL, goodCard)
		held := must(s.Port().Read(b.Context(), checkout.ID))
		must(s.Port().Capture(b.Context(), ports.CaptureRequest{CheckoutID: checkout.ID, IntentID: held.IntentID, Amount: price}))
	}
}
