package tests

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

var notifySecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(authSecret))

// inbox is an agent runtime's endpoint for notifications.
type inbox struct {
	mu       sync.Mutex
	down     bool
	refusals int
	got      []doc
}

func newInbox(t *testing.T) (*inbox, []string) {
	in := &inbox{}
	verifier, err := standardwebhooks.NewWebhook(notifySecret)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the sender was killed
		}
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Errorf("a notification's signature: %v", err)
		}
		in.with(func() {
			note := parse(t, string(body))
			if in.down {
				in.refusals++
				w.WriteHeader(http.StatusServiceUnavailable)
			} else if !slices.ContainsFunc(in.got, func(d doc) bool { return d.text("id") == r.Header.Get("Webhook-Id") }) {
				in.got = append(in.got, note)
			}
		})
	}))
	t.Cleanup(server.Close)
	return in, []string{"--notify-url", server.URL, "--notify-secret", notifySecret}
}

func (in *inbox) with(do func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	do()
}

func (in *inbox) await(t *testing.T, count int) (got []doc) {
	eventually(t, "the notifications", func() bool {
		in.with(func() { got = slices.Clone(in.got) })
		return len(got) >= count
	})
	return got
}

func TestNotificationsOutlastAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	in, flags := newInbox(t)
	in.down = true
	s := dev(t, flags...)
	o := s.user("u").flightAndHotel()
	o.payUntil("confirmed")
	eventually(t, "a retry", func() (retried bool) {
		in.with(func() { retried = in.refusals > 1 })
		return retried
	})
	s.crash()
	in.with(func() { in.down = false })

	statuses := ""
	for _, note := range in.await(t, 4) {
		statuses += note.text("status") + " "
		equal(t, "the ids", note.text("booking_id")+note.text("trip_id")+note.text("user_id")+note.text("conversation_id"), o.id+o.cart.text("trip_id")+"uconversation-1")
		lacks(t, note.String(), "Lastname", "http")
	}
	equal(t, "the statuses", statuses, "pricing awaiting_payment processing confirmed ")
}

func TestAScheduleChangeReachesTheAgentAndTheTraveler(t *testing.T) {
	t.Parallel()
	in, flags := newInbox(t)
	s := wire(t, flags...)
	o := s.user("u").flightAndHotel()
	o.payUntil("confirmed")
	page := o.read().text("traveler_page")
	calendar := strings.Replace(page, "?", "/calendar.ics?", 1)
	before := s.get(calendar)
	change := func(secret string) {
		s.status(http.MethodPost, s.sandbox+"/duffel/sandbox/schedule-change",
			fmt.Sprintf(`{"booking_id":%q,"minutes":90,"webhook_url":%q,"webhook_secret":%q}`, o.id, s.url+"/webhooks/duffel", secret))
	}
	change("forged")
	equal(t, "the flights after a forged webhook", o.read().text("booking.items.1.rescheduled"), "")

	change(webhookSecret)
	note := in.await(t, 5)[4]
	equal(t, "the notification", note.text("type")+" "+note.text("item_id"), "booking.schedule_changed item_2")
	equal(t, "the new flights", o.read().text("booking.items.1.rescheduled.0.origin"), "CDG")
	contains(t, s.get(page), "changed the schedule")
	lacks(t, s.get(calendar), regexp.MustCompile(`DTSTART:\w+`).FindString(before))
}

func TestCheckoutEndsOnTheTravelersPage(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		cart := u.ok("trip", `{"upsert_travelers":%s,"add_item":{"trip_item_token":%q,"traveler_ids":["traveler_1"]}}`,
			party(adult, person("<script>alert(1)</script>", "Other", "adult", "1990-01-01")), u.hotel())
		o := u.book(cart)
		page := s.pay(o.link, goodCard)
		reference := o.await("confirmed").text("booking.booking_reference")

		html := s.get(page)
		contains(s, html, "Your trip is booked", reference, "Firstname Lastname", "&lt;script&gt;", cart.text("total"), "calendar.ics")
		lacks(s, html, "<script>", "PX7654321")
		contains(s, s.get(strings.Replace(page, "?", "/calendar.ics?", 1)),
			"BEGIN:VEVENT\r\n", "DTSTART;VALUE=DATE:"+strings.ReplaceAll(day(60), "-", ""), reference)
		bare, _, _ := strings.Cut(page, "?")
		for _, link := range []string{bare, page + "0", bare + "/calendar.ics", s.url + "/bookings/bkg_none?key="} {
			equal(s, link, s.status(http.MethodGet, link, ""), http.StatusNotFound)
		}
	})
}

func TestReturnURLFollowsCheckout(t *testing.T) {
	everywhere(t, func(s *stack) {
		o := s.user("u").flightAndHotel()
		equal(s, "where checkout ends", s.pay(o.link, goodCard), "https://shop.example/done?booking_id="+o.id+"&from=waybill")
	}, "--return-url", "https://shop.example/done?from=waybill")
}
