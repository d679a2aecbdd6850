package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/waybill/waybill/toolbus"
)

// doc is JSON that is read by paths such as "offers.0.price".
type doc struct{ value any }

func parse(t testing.TB, text string) (d doc) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &d.value))
	return d
}

func (d doc) at(path string) doc {
	for step := range strings.SplitSeq(path, ".") {
		object, _ := d.value.(map[string]any)
		list, _ := d.value.([]any)
		d.value = object[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			d.value = list[i]
		}
	}
	return d
}

// text is empty for what is absent.
func (d doc) text(path string) string {
	switch value := d.at(path).value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	return d.at(path).String()
}

func (d doc) number(path string) float64 {
	number, _ := strconv.ParseFloat(d.text(path), 64)
	return number
}

func (d doc) cents(path string) int { return int(d.number(path)*100 + 0.5) }

func (d doc) list(path string) (list []doc) {
	values, _ := d.at(path).value.([]any)
	for _, value := range values {
		list = append(list, doc{value})
	}
	return list
}

func (d doc) String() string {
	text, _ := toolbus.Marshal(d.value) // it came from JSON
	return string(text)
}

// agent calls tools as one user.
type agent struct {
	*stack
	token  string
	client *toolbus.Client
}

// call returns the whole answer. It may be used from any goroutine.
func (a agent) call(tool, format string, args ...any) doc {
	a.Helper()
	result, err := a.client.Call(a.Context(), tool, fmt.Sprintf(format, args...), toolbus.WithConversationID("conversation-1"))
	text, _ := json.Marshal(result) // it came from JSON
	var answer doc
	if err := errors.Join(err, json.Unmarshal(text, &answer.value)); err != nil {
		a.Errorf("%s: %v", tool, err)
	}
	return answer
}

func (a agent) ok(tool, format string, args ...any) doc {
	a.Helper()
	answer := a.call(tool, format, args...)
	if answer.text("status") != "ok" {
		a.Fatalf("%s %s: %s", tool, fmt.Sprintf(format, args...), answer)
	}
	return answer.at("result")
}

func (a agent) refused(code, tool, format string, args ...any) doc {
	a.Helper()
	answer := a.call(tool, format, args...)
	if answer.text("error.code") != code {
		a.Fatalf("%s %s: want %s, got %s", tool, fmt.Sprintf(format, args...), code, answer)
	}
	return answer.at("error")
}

// race makes many calls at once.
func race(count int, call func(i int) doc) []doc {
	answers := make([]doc, count)
	var wg sync.WaitGroup
	for i := range answers {
		wg.Go(func() { answers[i] = call(i) })
	}
	wg.Wait()
	return answers
}

func day(fromToday int) string { return time.Now().AddDate(0, 0, fromToday).Format(time.DateOnly) }

const contact = `"contact":{"email":"private.address@example.com","phone":"+442079460123"}`

func person(first, last, kind, born string, more ...string) string {
	members := fmt.Sprintf(`"first_name":%q,"last_name":%q,"passenger_type":%q,"date_of_birth":%q,"gender":"female"`, first, last, kind, born)
	return "{" + strings.Join(append([]string{members}, more...), ",") + "}"
}

func party(people ...string) string {
	return `{"travelers":[` + strings.Join(people, ",") + `],` + contact + `}`
}

var (
	adult = person("Firstname", "Lastname", "adult", "1988-04-12", `"passport_number":"PX7654321","passport_country":"GB","passport_expiry":"2099-01-01"`)
	solo  = party(adult)
)

func (a agent) flights(more ...string) doc {
	a.Helper()
	return a.ok("flight_search", `{%s}`, strings.Join(append(more, fmt.Sprintf(
		`"search":{"origin":"CDG","destination":"JFK","departure_date":%q}`, day(60))), ","))
}

func (a agent) flight() string {
	a.Helper()
	return a.flights().text("offers.0.trip_item_token")
}

func (a agent) hotels() doc {
	a.Helper()
	return a.ok("hotel_search", `{"destination":{"city_name":"New York","country_code":"US"},"checkin":%q,"checkout":%q,"adults":1}`, day(60), day(63))
}

// hotel is a rate that can be cancelled for free.
func (a agent) hotel() string {
	a.Helper()
	for _, hotel := range a.hotels().list("hotels") {
		for _, rate := range hotel.list("rates") {
			if rate.text("refundable_until") != "" {
				return rate.text("trip_item_token")
			}
		}
	}
	a.Fatal("no refundable rate")
	return ""
}

// trip fills a trip for one adult.
func (a agent) trip(tokens ...string) doc {
	a.Helper()
	cart := a.ok("trip", `{"upsert_travelers":%s}`, solo)
	for _, token := range tokens {
		cart = a.ok("trip", `{"trip_id":%q,"add_item":{"trip_item_token":%q}}`, cart.text("trip_id"), token)
	}
	return cart
}

// order is a booking that awaits payment.
type order struct {
	agent
	cart     doc
	id, link string
}

func (a agent) book(cart doc) order {
	a.Helper()
	created := a.ok("book", `{"create":{"trip_id":%q}}`, cart.text("trip_id"))
	o := order{agent: a, cart: cart, id: created.text("pending_booking.id"), link: created.text("checkout_session.url")}
	if o.link == "" {
		o.link = o.await("awaiting_payment").text("checkout_session.url")
	}
	return o
}

// flightAndHotel has the hotel as item_1 and the flight as item_2.
func (a agent) flightAndHotel() order {
	a.Helper()
	return a.book(a.trip(a.hotel(), a.flight()))
}

func (o order) read() doc {
	o.Helper()
	return o.ok("book", `{"status":{"booking_id":%q,"wait_seconds":1}}`, o.id)
}

func (o order) await(status string) (result doc) {
	o.Helper()
	eventually(o, "the booking to be "+status, func() bool {
		result = o.read()
		got := result.text("booking.status")
		if got != status && (got == "failed" || got == "cancelled") {
			o.Fatalf("the booking is not %s: %s", status, result)
		}
		return got == status
	})
	return result
}

func (o order) payUntil(status string) doc {
	o.Helper()
	if o.pay(o.link, goodCard) == "" {
		o.Fatal("the card was not taken")
	}
	return o.await(status).at("booking")
}

func (o order) awaitAttention(reason string) {
	o.Helper()
	eventually(o, "attention for "+reason, func() bool { return o.read().text("booking.needs_attention") == reason })
}
