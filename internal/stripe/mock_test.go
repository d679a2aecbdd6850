package stripe_test

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/testenv"
	"github.com/waybill/waybill/workers/ports"
)

// startMock runs stripe-mock on loopback ports of its own choosing.
func startMock(t *testing.T) *url.URL {
	binary := testenv.Need(t, "WAYBILL_TEST_STRIPE_MOCK", "this needs stripe-mock, which `make test` installs")
	mock := exec.CommandContext(t.Context(), binary, "-http-addr", "127.0.0.1:0", "-https-addr", "127.0.0.1:0")
	output := must(mock.StdoutPipe())
	if err := mock.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = mock.Wait() }) // killed by the test's context
	listening := regexp.MustCompile(`HTTP at address: (127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return &url.URL{Scheme: "http", Host: match[1]}
		}
	}
	t.Fatal("stripe-mock ended without listening")
	return nil
}

// stripe-mock checks requests against Stripe's OpenAPI document. Its answers are canned,
// so only its verdicts matter here, not what the client makes of them.
func TestStripeMockAcceptsEveryRequest(t *testing.T) {
	seen := make(chan string, 100)
	proxy := httputil.NewSingleHostReverseProxy(startMock(t))
	proxy.ModifyResponse = func(answer *http.Response) error {
		call := answer.Request.Method + " " + answer.Request.URL.Path
		seen <- call
		if answer.StatusCode != http.StatusOK {
			t.Errorf("%s: %s", call, must(io.ReadAll(answer.Body)))
		}
		if call == "POST /v1/checkout/sessions" { // makes the client look for the session
			answer.StatusCode, answer.Body = http.StatusBadRequest, io.NopCloser(strings.NewReader(`{"error": {"param": "expires_at"}}`))
			answer.Header.Del("Content-Length")
		}
		return nil
	}
	client, ctx := newClient(t, serve(t, proxy)), t.Context()

	_, _ = client.Open(ctx, requestAt(time.Now(), "key"))
	_, _ = client.Read(ctx, "cs_1")
	_, _ = client.Expire(ctx, "cs_1")
	_, _ = client.Capture(ctx, ports.CaptureRequest{CheckoutID: "cs_1", IntentID: "pi_1", Amount: usd("400")})
	_, _ = client.Release(ctx, "cs_1", "pi_1")
	_, _ = client.Refund(ctx, ports.RefundRequest{Key: "hotel", BookingID: booking, IntentID: "pi_1", Amount: usd("100")})
	saving := requestAt(time.Now(), "key")
	saving.Customer = "cus_1"
	_, _ = client.NewCustomer(ctx, "key")
	_, _ = client.Cards(ctx, "cus_1")
	_, _ = client.Open(ctx, saving)
	saving.SavedCard = "pm_1"
	_, _ = client.Open(ctx, saving)
	_, _ = client.Charge(ctx, "pi_1")
	equal(t, "check", client.Check(ctx), nil)

	var calls []string
	for len(seen) > 0 {
		calls = append(calls, <-seen)
	}
	equal(t, "the calls", strings.Join(calls, "\n"), `POST /v1/checkout/sessions
GET /v1/checkout/sessions
GET /v1/checkout/sessions/cs_1
POST /v1/checkout/sessions/cs_1/expire
POST /v1/payment_intents/pi_1/capture
POST /v1/payment_intents/pi_1/cancel
GET /v1/refunds
POST /v1/refunds
POST /v1/customers
GET /v1/customers/cus_1/payment_methods
POST /v1/checkout/sessions
GET /v1/checkout/sessions
POST /v1/payment_intents
POST /v1/payment_intents/pi_1/confirm
GET /v1/checkout/sessions
GET /v1/payment_intents/pi_waybill_check
GET /v1/refunds`)
}
