package tests

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestDemoBooksATrip(t *testing.T) {
	t.Parallel()
	out, ok := run(t, "demo")
	equal(t, "success, after "+out, ok, true)
	contains(t, out, "flight confirmed", "hotel confirmed", "booking.CaptureRequested")
}

func TestDevPrintsWhatItTakesToCall(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := launch(t, freeAddress(), "dev", "--data", data).ready()
	eventually(t, "the greeting", func() bool { return strings.Contains(server.output.String(), "mcpServers") })
	printed := regexp.MustCompile(`WAYBILL_TOKEN=(\S+)`).FindStringSubmatch(server.output.String())[1]
	signed, _ := run(t, "token", "--user", "u", "--role", "operator", "--data", data)

	out, ok := run(t, "call", "trip", "{}", "--url", server.url, "--token", printed)
	equal(t, "a traveler's call", ok && parse(t, out).text("result.version") == "1", true)
	_, ok = run(t, "call", "bookings_attention", "--url", server.url, "--token", strings.TrimSpace(signed))
	equal(t, "an operator's call", ok, true)
	out, ok = run(t, "call", "trip", "{", "--url", server.url, "--token", printed)
	equal(t, "a refused call", !ok && parse(t, out).text("error.code") == "INVALID_ARGUMENTS", true)
}

func TestBadSettingsStopTheStartAndNameTheCause(t *testing.T) {
	t.Parallel()
	serve := []string{"serve", "--auth-secret", authSecret, "--stripe-webhook-secret", webhookSecret}
	for says, args := range map[string][]string{
		"--auth-secret and --auth-jwks-url": {"serve"},
		"--stripe-key is missing":           serve,
		"--stripe-webhook-secret":           {"serve", "--stripe-key", "sk_test_1"},
		"test and live keys are mixed":      slices.Concat(serve, []string{"--stripe-key", "sk_test_1", "--duffel-token", "duffel_live_1"}),
		"--public-url must be https":        slices.Concat(serve, []string{"--stripe-key", "sk_live_1", "--public-url", "http://127.0.0.1"}),
		"loopback only":                     {"dev", "--listen", "0.0.0.0:0"},
		"flight=3%+5":                       {"dev", "--markup", "lots"},
		"ISO 4217":                          {"dev", "--currency", "euros"},
		"the tools are":                     {"dev", "--tool-timeout", "flights=1s"},
		"openssl rand":                      {"dev", "--master-key", "short"},
		"--quote-ttl":                       {"dev", "--quote-ttl", "48h"},
	} {
		if out, ok := run(t, slices.Insert(slices.Clone(args), 1, "--listen", "127.0.0.1:0")...); ok || !strings.Contains(out, says) {
			t.Errorf("%v: want %q, got %s", args, says, out)
		}
	}
}

func TestADataFolderHasOneServerAndOneMasterKey(t *testing.T) {
	t.Parallel()
	s := dev(t)
	start := func(flags ...string) string {
		out, _ := run(t, append([]string{"dev", "--listen", "127.0.0.1:0", "--data", s.data}, flags...)...)
		return out
	}
	contains(t, start(), "another waybill")
	s.servers[0].stop()
	contains(t, start("--master-key", strings.Repeat("A", 43)+"="), "not the one that this data was sealed with")
	must(t, os.Remove(filepath.Join(s.data, "master.key")))
	contains(t, start(), "put back")
}

func TestASupplierLeftOutHidesItsTools(t *testing.T) {
	t.Parallel()
	u := wire(t, "--liteapi-key", "").user("u")
	u.refused("UNKNOWN_TOOL", "hotel_search", "{}")
	u.book(u.trip(u.flight())).payUntil("confirmed")
	equal(t, "the sandbox controls under serve", u.status(http.MethodGet, u.url+"/sandbox/ledger", ""), http.StatusNotFound)
}

func TestAShutdownFinishesTheOrderUnderWay(t *testing.T) {
	t.Parallel()
	s := wire(t)
	o := s.user("u").flightAndHotel()
	s.fault("flight.order", "delay", `"delay_ms":2000`)
	o.payUntil("processing")
	s.servers[0].stop()
	s.wantLedger(o.id, "flight confirmed | held")
	s.restart()
	o.await("confirmed")
	lacks(t, s.user("op", "operator").ok("booking_inspect", `{"booking_id":%q}`, o.id).String(), "find_order", "OrderUnanswered")
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	s, address, flags := withSandbox(t)
	args := slices.Concat([]string{"doctor", "--listen", address, "--data", filepath.Join(s.data, "new"), "--auth-secret", authSecret}, flags)
	out, ok := run(t, args...)
	equal(t, "success, after "+out, ok, true)
	contains(t, out, "ok    stripe", "ok    duffel", "ok    liteapi", "checkout.session.completed")
	if _, err := os.Stat(filepath.Join(s.data, "new")); err == nil {
		t.Error("doctor made the data folder")
	}

	out, ok = run(t, append(args, "--duffel-url", "http://"+freeAddress(), "--auth-secret", "short", "--markup", "x", "--stripe-url", s.sandbox+"/liteapi")...)
	equal(t, "success", ok, false)
	contains(t, out, "FAIL  duffel", "FAIL  identity", "FAIL  settings", "FAIL  stripe", "ok    liteapi")
	lacks(t, out, "duffel_test_1", "sk_test_1")
}
