package stripe_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/internal/stripe"
	"github.com/waybill/waybill/workers/ports"
)

func TestTheKeySaysWhetherMoneyIsReal(t *testing.T) {
	for key, live := range map[string]bool{"sk_test_a": false, "rk_test_a": false, "sk_live_a": true, "rk_live_a": true} {
		equal(t, key, must(stripe.New(stripe.Config{Key: key, URL: "https://127.0.0.1"})).Live(), live)
	}
}

func TestBadSettingsAreRefusedWithTheFixAndWithoutTheKey(t *testing.T) {
	for config, want := range map[stripe.Config]string{
		{}:                        "sk_test_",
		{Key: "pk_test_hidden"}:   "sk_test_",
		{Key: "sk_test_hidden\n"}: "without spaces",
		{Key: "sk_test_hidden", URL: "127.0.0.1:9000"}:        "such as",
		{Key: "sk_live_hidden", URL: "http://127.0.0.1:9000"}: "https",
	} {
		if _, err := stripe.New(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%+v: got %v, want an error naming %q", config, err, want)
		}
	}
}

func TestCheckSaysHowToFixWhatItFinds(t *testing.T) {
	equal(t, "against the sandbox", overHTTP(t).Payments.(*stripe.Client).Check(t.Context()), nil)
	readsOnlySessions := newClient(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/checkout/sessions" {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, `{"data": [], "error": {}}`)
	})))
	for client, want := range map[*stripe.Client]string{
		canned(t, 401, `{"error": {}}`): "copy a current one",
		readsOnlySessions:               "write access to PaymentIntents",
		canned(t, 404, `<html>`):        "check the Stripe URL",
		canned(t, 200, `{}`):            "check the Stripe URL",
	} {
		if err := client.Check(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want advice to %s", err, want)
		}
	}
}

func TestTheCheckoutRequestAvoidsStripesTraps(t *testing.T) {
	requests := make(chan *http.Request, 2)
	client := newClient(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "parsing", r.ParseForm(), nil)
		requests <- r
		w.Header().Set("Request-Id", "req_1") // which telemetry would report with the next request
		_, _ = io.WriteString(w, `{"id": "cs_1"}`)
	})))
	request := requestAt(time.Unix(1_900_000_000, 0), "key")
	request.Lines, request.Note = request.Lines[1:], strings.Repeat("é", 2000)
	must(client.Open(t.Context(), request))
	must(client.Open(t.Context(), request))

	want := url.Values{
		"mode": {"payment"}, "success_url": {request.ReturnURL}, "expires_at": {strconv.Itoa(1_900_000_000 + 35*60)},
		"client_reference_id": {booking}, "metadata[waybill_booking_id]": {booking}, "metadata[waybill_key]": {"key"},
		"customer_email": {email}, "custom_text[submit][message]": {strings.Repeat("é", 1199) + "…"},
		"payment_intent_data[capture_method]": {"manual"}, "payment_intent_data[receipt_email]": {email},
		"payment_intent_data[metadata][waybill_booking_id]": {booking},
		"line_items[0][quantity]":                           {"1"}, "line_items[0][price_data][product_data][name]": {"Hotel"},
		"line_items[0][price_data][currency]": {"usd"}, "line_items[0][price_data][unit_amount]": {"25050"},
	}
	for range 2 {
		got := <-requests
		equal(t, "the form", got.Form.Encode(), want.Encode())
		equal(t, "the key", got.Header.Get("Idempotency-Key"), "waybill/checkout/bkg_1/key")
		equal(t, "the version", got.Header.Get("Stripe-Version"), "2023-10-16")
		equal(t, "news of this machine", got.Header.Get("X-Stripe-Client-Telemetry")+got.Header.Get("X-Stripe-Client-User-Agent"), "")
	}
}

func TestEveryFailureHasOneEndingAfterOneTryAndQuotesNothing(t *testing.T) {
	failure := func(code string) string {
		return fmt.Sprintf(`{"error": {"type": "invalid_request_error", "code": %q, "message": "About %s"}}`, code, email)
	}
	for _, c := range []struct {
		status int
		body   string
		want   ports.Reason
	}{
		{400, failure("amount_too_small"), ports.AmountOutOfRange},
		{400, failure("email_invalid"), ports.TravelerRejected},
		{400, failure("parameter_unknown"), ports.Rejected},
		{401, failure("api_key_expired"), safeToRetry},
		{409, failure("idempotency_key_in_use"), unknown},
		{429, failure("lock_timeout"), safeToRetry},
		{500, failure(""), unknown},
		{503, failure(""), unknown},
		{502, "<html>" + email, unknown},
		{400, `{"not_stripe": "` + email + `"}`, unknown},
		{200, `{"id": "cs_1", "customer_email": "` + email, unknown},
		{200, `{}`, unknown},
		{307, ``, unknown},
	} {
		var tries atomic.Int32
		checkout, err := newClient(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			tries.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))).Open(t.Context(), requestAt(time.Now(), "key"))
		if got := ending(checkout, err); got != c.want || tries.Load() != 1 || strings.Contains(err.Error(), email) {
			t.Errorf("%d %s: %q after %d tries (%v), want %q", c.status, c.body, got, tries.Load(), err, c.want)
		}
	}
}

func TestARefusedConnectionIsSafeToRetry(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	equal(t, "ending", ending(newClient(t, server.URL).Open(t.Context(), requestAt(time.Now(), "key"))), safeToRetry)
}

func TestACallEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client := newClient(t, serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		cancel()
		<-r.Context().Done()
	})))
	if paid, err := client.Expire(ctx, "cs_1"); !errors.Is(err, context.Canceled) || ending(paid, err) != unknown {
		t.Errorf("got %v, want an unknown outcome from the cancellation", err)
	}
}

func TestALostReplyIsNotResentBehindOurBack(t *testing.T) {
	r := overHTTP(t)
	r.opened() // leaves a connection to reuse, on which net/http would resend
	r.fault("payment.create", faults.LoseReply)
	r.fault("payment.create", faults.Error)
	equal(t, "ending", ending(r.Open(t.Context(), requestAt(r.now(), "second"))), unknown)
}

func TestAWriteThatCannotBeCheckedStaysUnknown(t *testing.T) {
	client := newClient(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{"POST": 400, "GET": 429}[r.Method])
		_, _ = io.WriteString(w, `{"error": {"type": "idempotency_error"}}`)
	})))
	equal(t, "open", ending(client.Open(t.Context(), requestAt(time.Now(), "key"))), unknown)
	equal(t, "release", ending(client.Release(t.Context(), "cs_1", "pi_1")), unknown)
}

func TestTheCheckoutOfACachedCrashIsFoundAmongMany(t *testing.T) {
	r := overHTTP(t)
	request := requestAt(r.now(), "key")
	r.fault("payment.create", faults.CrashAfter)
	equal(t, "the first try", ending(r.Open(t.Context(), request)), unknown)
	r.wait(time.Second)
	for i := range 120 {
		other := requestAt(r.now(), "key")
		other.BookingID = strconv.Itoa(i)
		must(r.Open(t.Context(), other))
	}
	r.post(must(r.Open(t.Context(), request)).URL, goodCard, http.StatusSeeOther)
	r.wantLedger("held 650.50 0.00 0.00")
}

func TestARefundKeepsItsKeyAfterACachedCrash(t *testing.T) {
	r := overHTTP(t)
	s := r.captured(goodCard)
	r.fault("payment.refund", faults.CrashBefore)
	for _, pause := range []time.Duration{0, 0, 23 * time.Hour} {
		r.wait(pause)
		equal(t, "while Stripe knows the key", ending(r.refund(s, "hotel", "100")), unknown)
	}
	r.wantLedger("captured 650.50 400.00 0.00")
}

func TestARefundThatStripeMadeTwiceIsLogged(t *testing.T) {
	var log strings.Builder
	base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": [{"id": "re_2", "metadata": {"waybill_key": "k"}}, {"id": "re_1", "metadata": {"waybill_key": "k"}}]}`)
	}))
	client := must(stripe.New(stripe.Config{Key: testKey, URL: base, Log: slog.New(slog.NewTextHandler(&log, nil))}))
	must(client.Refund(t.Context(), ports.RefundRequest{Key: "k", IntentID: "pi_1", Amount: usd("1")}))
	equal(t, "logged", strings.Contains(log.String(), "refund_id=re_2 other_refund_id=re_1"), true)
}

func TestStatesThatTheSandboxNeverShows(t *testing.T) {
	const authorized = `{"status": "succeeded", "amount": 5000, "created": 1900000000}`
	session := func(status, intent, charge string) *stripe.Client {
		return canned(t, 200, fmt.Sprintf(`{"status": %q, "payment_status": "unpaid", "payment_intent":
			{"id": "pi_1", "status": %q, "currency": "usd", "amount_capturable": 5000, "latest_charge": %s}}`, status, intent, charge))
	}
	for name, c := range map[string]struct {
		client *stripe.Client
		want   payment.State
	}{
		"at the bank's challenge":    {session("open", "requires_action", "null"), payment.Open},
		"still processing":           {session("complete", "processing", `{"status": "pending"}`), payment.Open},
		"failed after completion":    {session("complete", "requires_payment_method", `{"status": "failed"}`), payment.Expired},
		"authorized after an expiry": {session("expired", "requires_capture", authorized), payment.Held},
		"being captured":             {session("complete", "processing", authorized), payment.Held},
	} {
		equal(t, name, must(c.client.Read(t.Context(), "cs_1")).State, c.want)
	}
	held := must(session("complete", "requires_capture", authorized).Read(t.Context(), "cs_1"))
	equal(t, "a hold without capture_before", held.HoldUntil.Sub(held.AuthorizedAt), 114*time.Hour)
	equal(t, "a hold without its charge", ending(session("expired", "requires_capture", "null").Read(t.Context(), "cs_1")), unknown)
	equal(t, "expiring what is processing", ending(session("complete", "processing", "null").Expire(t.Context(), "cs_1")), unknown)

	for status, want := range map[string]payment.RefundState{"requires_action": payment.RefundPending, "canceled": payment.RefundFailed} {
		client := canned(t, 200, fmt.Sprintf(`{"data": [{"id": "re_1", "status": %q, "metadata": {"waybill_key": "k"}}]}`, status))
		equal(t, status, must(client.Refund(t.Context(), ports.RefundRequest{Key: "k", IntentID: "pi_1", Amount: usd("1")})).State, want)
	}
}
