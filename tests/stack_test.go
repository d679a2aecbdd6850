package tests

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/auth"
	"github.com/waybill/waybill/toolbus"
)

const (
	authSecret    = "a secret for tests, of more than 32 bytes"
	webhookSecret = "whsec_for_tests"
	goodCard      = "4242424242424242"
	declinedCard  = "4000000000000002"
)

// web does not follow redirects, so that paying prompts nothing but the webhook.
var web = &http.Client{
	Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: patience,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// stack is a running waybill and its sandbox.
type stack struct {
	testing.TB
	url, sandbox string
	data         string
	// servers are waybill's own processes, the one that callers reach first.
	servers []*process
	// A cluster has these.
	brokers, topicPrefix, database string
}

var commonFlags = []string{"--auth-secret", authSecret, "--rate-limit", "0", "--log-level", "debug"}

// dev has the sandbox in process.
func dev(t testing.TB, flags ...string) *stack {
	s := &stack{TB: t, data: t.TempDir()}
	s.servers = []*process{launch(t, freeAddress(), slices.Concat([]string{"dev", "--data", s.data}, commonFlags, flags)...).ready()}
	s.url, s.sandbox = s.servers[0].url, s.servers[0].url
	return s
}

// wire is serve with the real adapters, against the sandbox as another process.
func wire(t testing.TB, flags ...string) *stack {
	s, address, providers := withSandbox(t)
	s.servers = []*process{launch(t, address, slices.Concat([]string{"serve", "--data", s.data}, providers, commonFlags, flags)...).ready()}
	return s
}

// withSandbox starts a sandbox whose webhooks go to address, and gives the flags that point at it.
func withSandbox(t testing.TB) (s *stack, address string, flags []string) {
	address = freeAddress()
	sandbox := launch(t, freeAddress(), "sandbox", "--data", t.TempDir(),
		"--webhook-url", "http://"+address+"/webhooks/stripe", "--webhook-secret", webhookSecret).ready()
	return &stack{TB: t, url: "http://" + address, sandbox: sandbox.url, data: t.TempDir()}, address, []string{
		"--stripe-url", sandbox.url + "/stripe", "--stripe-key", "sk_test_1", "--stripe-webhook-secret", webhookSecret,
		"--duffel-url", sandbox.url + "/duffel", "--duffel-token", "duffel_test_1", "--duffel-webhook-secret", webhookSecret,
		"--liteapi-url", sandbox.url + "/liteapi", "--liteapi-key", "sand_1",
		"--open-meteo-url", sandbox.url + "/open-meteo", "--frankfurter-url", sandbox.url + "/frankfurter",
	}
}

var layouts = map[string]func(testing.TB, ...string) *stack{"dev": dev, "wire": wire, "cluster": cluster}

// everywhere runs a test on a fresh stack of each layout.
func everywhere(t *testing.T, test func(s *stack), flags ...string) {
	t.Parallel()
	for name, start := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(start(t, flags...))
		})
	}
}

// crash kills waybill's own processes and starts them again.
func (s *stack) crash() {
	for _, p := range s.servers {
		p.kill()
	}
	s.restart()
}

func (s *stack) restart() {
	for _, p := range s.servers {
		p.launch()
	}
	for _, p := range s.servers {
		p.ready()
	}
}

func (s *stack) user(name string, roles ...string) agent {
	token, err := auth.Sign(authSecret, "waybill", toolbus.Caller{User: name, Roles: roles}, 12*time.Hour)
	must(s, err)
	return agent{s, token, toolbus.NewClient(toolbus.NewHTTP(s.url), token)}
}

func (s *stack) request(method, target, contentType, body string) (*http.Response, string) {
	s.Helper()
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	must(s, err)
	request.Header.Set("Content-Type", contentType)
	response, err := web.Do(request)
	must(s, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s, err)
	return response, string(text)
}

func (s *stack) status(method, target, body string) int {
	s.Helper()
	response, _ := s.request(method, target, "application/json", body) //nolint:bodyclose // request has closed it
	return response.StatusCode
}

func (s *stack) get(target string) string {
	s.Helper()
	response, text := s.request(http.MethodGet, target, "", "") //nolint:bodyclose // request has closed it
	if response.StatusCode != http.StatusOK {
		s.Fatalf("GET %s: %s", target, response.Status)
	}
	return text
}

// fault applies to the next such operation. more are further JSON members.
func (s *stack) fault(op, effect string, more ...string) {
	s.Helper()
	members := append([]string{fmt.Sprintf(`"op":%q,"effect":%q`, op, effect)}, more...)
	if status := s.status(http.MethodPost, s.sandbox+"/sandbox/faults", "{"+strings.Join(members, ",")+"}"); status >= 300 {
		s.Fatalf("fault %s %s: HTTP %d", op, effect, status)
	}
}

// keepRefusing also refuses the worker that takes a step over from a slow one.
func (s *stack) keepRefusing(op string) { s.fault(op, "reject", `"times":100`) }

func (s *stack) clearFaults() { s.status(http.MethodDelete, s.sandbox+"/sandbox/faults", "") }

// pay returns where the payer is sent, or nothing if the card was not taken.
func (s *stack) pay(link, card string) string {
	s.Helper()
	response, _ := s.request(http.MethodPost, link, "application/x-www-form-urlencoded", url.Values{"card": {card}}.Encode()) //nolint:bodyclose // request has closed it
	return response.Header.Get("Location")
}

// ledger sums up a booking in the sandbox's own books, as "orders | payments":
// "flight confirmed, hotel cancelled | captured 610.48 refunded 156.04".
func (s *stack) ledger(bookingID string) string {
	s.Helper()
	books := parse(s, s.get(s.sandbox+"/sandbox/ledger?booking_id="+bookingID))
	var orders, payments []string
	for _, order := range books.list("orders") {
		orders = append(orders, order.text("kind")+" "+order.text("status"))
	}
	for _, payment := range books.list("payments") {
		entry := payment.text("status")
		if payment.number("captured") > 0 {
			entry += " " + payment.text("captured")
		}
		if payment.number("refunded") > 0 {
			entry += " refunded " + payment.text("refunded")
		}
		payments = append(payments, entry)
	}
	return strings.TrimSpace(strings.Join(orders, ", ") + " | " + strings.Join(payments, ", "))
}

func (s *stack) wantLedger(bookingID, format string, args ...any) {
	s.Helper()
	equal(s, "the ledger", s.ledger(bookingID), fmt.Sprintf(format, args...))
}

func (s *stack) awaitLedger(bookingID, format string, args ...any) {
	s.Helper()
	want := fmt.Sprintf(format, args...)
	eventually(s, "the ledger to say "+want, func() bool { return s.ledger(bookingID) == want })
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Fatalf("%q is in: %q", part, text[max(0, at-200):min(len(text), at+200)])
		}
	}
}
