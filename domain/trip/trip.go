// Package trip is the cart: the items and travelers that a booking is made from.
// It is pure: time is an argument, and nothing here does I/O.
package trip

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

// SavedCard is the payment type that needs no page.
const SavedCard = "saved_card"

// Trip is the state of one cart.
type Trip struct {
	StartedAt, UpdatedAt time.Time
	// Version counts edits.
	Version int
	Items   []Item
	People  travel.People
	// PaymentType is SavedCard, or anything else for a payment page.
	PaymentType string
	// Claim is the latest booking made from the trip, live or not.
	Claim *Claim
	// lastItem numbers items, so that an id is never used twice.
	lastItem int
}

// Item is a flight, with its bags and seats, or a stay.
type Item struct {
	ID        string            `json:"id"`
	Token     string            `json:"token"`
	Offer     travel.Offer      `json:"offer"`
	Travelers travel.Assignment `json:"travelers,omitempty"`
	// Unassigned means that somebody in Travelers was replaced, so it no longer says who travels.
	Unassigned bool `json:"unassigned,omitempty"`
	// Seen is the price, with extras, as of the agent's last edit of the item.
	Seen money.Money `json:"seen_price"`
	// Gone means that a repricing found the offer withdrawn.
	Gone bool `json:"gone,omitempty"`
}

// Claim is the trip as it stood when a booking took it.
type Claim struct {
	BookingID string
	Items     []Item
	People    travel.People
	Buyer     travel.Contact
	At        time.Time
	Method    payment.Method
	// Earlier are the trip's earlier bookings that had not settled then.
	Earlier []string
}

// Event is something that happened to a trip.
type Event interface{ evolve(t *Trip) }

// Events has a sample of every event type.
var Events = []Event{&Edited{}, &Repriced{}, &Claimed{}, &Noted{}}

// Edited is one edit, whatever it combined.
type Edited struct {
	Removed string `json:"removed,omitempty"`
	// Put are items that are new, or replace those with their ids.
	Put []Item `json:"put,omitempty"`
	// PaymentType replaces the trip's when it is set.
	PaymentType string `json:"payment_type,omitempty"`
	// People replace the trip's when SetsPeople.
	SetsPeople bool          `json:"sets_people,omitempty"`
	People     travel.People `json:"-"`
}

// Repriced brings one item up to date. It is not an edit.
type Repriced struct {
	Item Item `json:"item"`
}

// Claimed makes a booking the trip's live one.
type Claimed struct {
	BookingID string         `json:"booking_id"`
	Earlier   []string       `json:"earlier,omitempty"`
	Method    payment.Method `json:"method,omitzero"`
	Buyer     travel.Contact `json:"-"`
}

// Noted changes nothing. It carries the idempotency key of a call whose wish was already true.
type Noted struct{}

// Personal points at the travelers.
func (e *Edited) Personal() any { return &e.People }

// Personal points at the buyer.
func (e *Claimed) Personal() any { return &e.Buyer }

// Evolve returns the trip after an event. It leaves what t shares untouched.
func Evolve(t Trip, e Event, at time.Time) Trip {
	if t.StartedAt.IsZero() {
		t.StartedAt = at
	}
	t.UpdatedAt = at
	e.evolve(&t)
	return t
}

func (e *Edited) evolve(t *Trip) {
	t.Version, t.PaymentType = t.Version+1, cmp.Or(e.PaymentType, t.PaymentType)
	t.remove(e.Removed)
	for _, item := range e.Put {
		t.put(item)
	}
	if e.SetsPeople {
		t.People = e.People
	}
}

func (e *Repriced) evolve(t *Trip) {
	item := e.Item
	item.Offer.PricedAt = t.UpdatedAt
	t.put(item)
}

func (e *Claimed) evolve(t *Trip) {
	t.Claim = &Claim{BookingID: e.BookingID, Items: t.Items, People: t.People, Buyer: e.Buyer, At: t.UpdatedAt, Method: e.Method, Earlier: e.Earlier}
}

func (*Noted) evolve(*Trip) {}

func (t *Trip) remove(id string) {
	if i := t.index(id); i >= 0 {
		t.Items = slices.Delete(slices.Clone(t.Items), i, i+1)
	}
}

func (t *Trip) put(item Item) {
	t.Items = slices.Clone(t.Items)
	if i := t.index(item.ID); i >= 0 {
		t.Items[i] = item
	} else {
		t.Items = append(t.Items, item)
	}
	t.use(item.ID)
	for _, extra := range item.Offer.Extras {
		t.use(extra.ID)
	}
}

const itemPrefix = "item_"

func (t Trip) nextItemID() string { return itemPrefix + strconv.Itoa(t.lastItem+1) }

func (t *Trip) use(itemID string) {
	number, _ := strconv.Atoi(strings.TrimPrefix(itemID, itemPrefix))
	t.lastItem = max(t.lastItem, number)
}

func (t Trip) index(itemID string) int {
	return slices.IndexFunc(t.Items, func(item Item) bool { return item.ID == itemID })
}

// Total is the price of everything in the cart.
func (t Trip) Total() money.Money {
	var total money.Money
	for _, item := range t.Items {
		total = total.Plus(item.Offer.TotalPrice())
	}
	return total
}

// Dates are the first and last days of travel, or empty.
func (t Trip) Dates() (first, last travel.Date) {
	for _, item := range t.Items {
		from, to := item.Offer.Dates()
		if first == "" || from < first {
			first = from
		}
		last = max(last, to)
	}
	return first, last
}

// Reprice records a fresh quote for an item as it was at a version, or with a nil quote that
// its offer is gone. It returns no event if the trip has been edited since.
func (t Trip) Reprice(version int, item Item, quote *travel.Offer) []Event {
	if t.Version != version {
		return nil
	}
	if item.Gone = quote == nil; quote != nil {
		item.Offer = *quote
	}
	return []Event{&Repriced{item}}
}
