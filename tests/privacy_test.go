package tests

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/waybill/waybill/toolbus"
)

// readable is everything that a stack has written to its data folder and its logs.
func (s *stack) readable() string {
	text := ""
	must(s, filepath.WalkDir(s.data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		text += string(content)
		return err
	}))
	for _, p := range s.servers {
		text += p.output.String()
	}
	return text
}

func TestNothingPersonalIsReadableInTheDataFolderOrTheLogs(t *testing.T) {
	t.Parallel()
	for _, start := range []func(testing.TB, ...string) *stack{dev, wire} {
		s := start(t)
		o := s.user("u").flightAndHotel()
		o.ok("trips_list", `{"query":"Lastname","user_intent":"a secret honeymoon"}`)
		o.ok("trip", `{"idempotency_key":"Lastname-1"}`)
		o.refused("INVALID_ARGUMENTS", "trip", `{"Lastname":1,"upsert_travelers":%s}`, party(person("Firstname", "Lastname", "PX7654321", "1988-04-12")))
		s.fault("hotel.order", "reject")
		o.payUntil("partially_confirmed")
		o.resolve("refund", `"amount":1,"item_id":"item_2"`)
		s.servers[0].stop()

		text := s.readable()
		contains(t, text, o.id, "calls.Recorded", "INVALID_ARGUMENTS")
		lacks(t, text, "Firstname", "Lastname", "PX7654321", "1988-04-12", "private.address", "2079460123", "honeymoon", "checked by phone", o.token)
	}
}

func TestNoSecretReachesALogAnErrorOrARecord(t *testing.T) {
	t.Parallel()
	const stripeKey, duffelToken, liteAPIKey = "sk_test_never_shown", "duffel_test_never_shown", "sand_never_shown"
	s := wire(t, "--master-key", masterKey, "--stripe-key", stripeKey, "--duffel-token", duffelToken, "--liteapi-key", liteAPIKey)
	o := s.user("u").flightAndHotel()
	s.fault("hotel.order", "reject")
	s.fault("payment.capture", "reject")
	s.pay(o.link, goodCard)
	o.awaitAttention("capture_failed")
	forged := agent{s, "", toolbus.NewClient(toolbus.NewHTTP(s.url), o.token+"x")}
	text := forged.refused("UNAUTHENTICATED", "trips_list", `{}`).String() + s.get(s.url+"/metrics") +
		s.user("op", "operator").ok("booking_inspect", `{"booking_id":%q}`, o.id).String()
	s.servers[0].stop()
	failedStart, _ := run(t, append(s.servers[0].args, "--database", "postgres://waybill:never_shown@"+freeAddress()+"/waybill")...)

	text += failedStart + s.readable()
	contains(t, text, "open PostgreSQL", "a booking step did not succeed", "UNAUTHENTICATED")
	lacks(t, text, "never_shown", masterKey, authSecret, webhookSecret, o.token)
}
