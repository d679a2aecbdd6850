package trip_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/domain/trip"
)

var noon = time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)

func flight(ref, number string, assigned ...int) trip.Edit {
	add := &trip.Addition{Offer: travel.Offer{
		Kind: travel.KindFlight, Ref: ref, Price: money.Money{Minor: 100_00, Currency: "USD"}, ExpiresAt: noon.Add(time.Hour),
		Flight: &travel.Flight{Party: travel.Occupancy{Adults: 1}, Slices: []travel.Slice{{Segments: []travel.Segment{
			{Origin: "CDG", Destination: "JFK", Number: number, Departs: noon.AddDate(0, 1, 0), Arrives: noon.AddDate(0, 1, 0)},
		}}}},
	}}
	if assigned != nil {
		add.Travelers = travel.Assignment{assigned}
	}
	return trip.Edit{Add: add}
}

func people(names ...string) trip.Edit {
	p := &travel.People{Contact: travel.Contact{Email: "a@example.com", Phone: "+442079460000"}}
	for _, name := range names {
		p.Travelers = append(p.Travelers, travel.Traveler{FirstName: name, LastName: "Test", Born: "1990-01-01"})
	}
	return trip.Edit{People: p}
}

func after(t *testing.T, cart trip.Trip, edits ...trip.Edit) trip.Trip {
	t.Helper()
	for _, edit := range edits {
		edited, err := cart.Edit(edit, noon)
		if err != nil {
			t.Fatal(err)
		}
		cart = trip.Evolve(cart, edited, noon)
	}
	return cart
}

func wantRefusal(t *testing.T, err error, code refusal.Code, says string) {
	t.Helper()
	if refused, ok := errors.AsType[*refusal.Error](err); !ok || refused.Code != code || !strings.Contains(refused.Message+refused.Next, says) {
		t.Fatalf("got %#v, want %s saying %q", err, code, says)
	}
}

func TestAnOfferIsBoughtOncePerTraveler(t *testing.T) {
	cart := after(t, trip.Trip{}, people("A", "B"), flight("x", "ZZ1", 0), flight("x", "ZZ1", 0))
	if len(cart.Items) != 1 {
		t.Fatalf("adding it again made %d items", len(cart.Items))
	}
	if both := after(t, cart, flight("x", "ZZ1", 1)); len(both.Items) != 2 || len(both.Missing(noon)) != 0 {
		t.Errorf("adding it for somebody else made %d items, missing %v", len(both.Items), both.Missing(noon))
	}
	_, err := after(t, cart, flight("another fare", "ZZ1", 0)).Book(trip.Claimed{}, noon)
	wantRefusal(t, err, refusal.TripIncomplete, "same flight")
}

func TestTwoOffersOfAOneTimeSearchCannotBeBooked(t *testing.T) {
	first, second := flight("x", "ZZ1"), flight("y", "ZZ2")
	first.Add.Offer.Exclusive, second.Add.Offer.Exclusive = "search", "search"
	_, err := after(t, trip.Trip{}, people("A"), first, second).Book(trip.Claimed{}, noon)
	wantRefusal(t, err, refusal.TripIncomplete, "same search")
}

func TestReplacingAnAssignedTravelerClearsTheAssignment(t *testing.T) {
	cart := after(t, trip.Trip{}, people("A", "B"), flight("x", "ZZ1", 0), flight("y", "ZZ2", 1))
	for _, others := range []trip.Edit{people("a", "C"), people("A")} {
		changed := after(t, cart, others)
		if missing := changed.Missing(noon); len(missing) != 1 || !strings.HasPrefix(missing[0], "item_2: one of its travelers was replaced") {
			t.Fatalf("missing is %q", missing)
		}
		if mended := after(t, changed, flight("y", "ZZ2", 0)); len(mended.Items) != 2 || len(mended.Missing(noon)) != 0 {
			t.Errorf("adding it again left %v", mended.Missing(noon))
		}
	}
	if cart.Items[1].Unassigned {
		t.Error("an edit changed the state before it")
	}
}

func TestAnAssignmentNamesTravelersOfTheTrip(t *testing.T) {
	cart := after(t, trip.Trip{}, people("A"))
	_, err := cart.Edit(flight("x", "ZZ1", 1), noon)
	wantRefusal(t, err, refusal.InvalidArguments, "no traveler_2")
	_, err = cart.Edit(flight("x", "ZZ1", 0, 0), noon)
	wantRefusal(t, err, refusal.InvalidArguments, "twice")
}

func TestAnOfferExpiresWhileThereIsStillTimeToOrder(t *testing.T) {
	edit := flight("x", "ZZ1")
	cart, last := after(t, trip.Trip{}, people("A"), edit), edit.Add.Offer.PayBy()
	if _, err := cart.Book(trip.Claimed{}, last.Add(-time.Second)); err != nil {
		t.Fatal(err)
	}
	_, err := cart.Book(trip.Claimed{}, last)
	wantRefusal(t, err, refusal.OfferExpired, "item_1")
	_, err = trip.Trip{}.Edit(edit, last)
	wantRefusal(t, err, refusal.OfferExpired, `"departure_date":"2030-06-01"`)
}

func TestATripIsBounded(t *testing.T) {
	var cart trip.Trip
	for i := range trip.MaxItems {
		cart = after(t, cart, flight(strings.Repeat("x", i), "ZZ1"))
	}
	_, err := cart.Edit(flight("one more", "ZZ1"), noon)
	wantRefusal(t, err, refusal.TooLarge, "at most")
}

func TestAPriceIsStaleUntilItIsRepriced(t *testing.T) {
	edit, later := flight("x", "ZZ1"), noon.Add(travel.FreshFor)
	edit.Add.Offer.PricedAt = noon
	cart := after(t, trip.Trip{}, edit)
	item := cart.Items[0]
	repriced := trip.Evolve(cart, cart.Reprice(cart.Version, item, &item.Offer)[0], later)
	if item.Offer.Stale(later.Add(-time.Second)) || !item.Offer.Stale(later) || repriced.Items[0].Offer.Stale(later) {
		t.Errorf("priced at %s, then at %s", item.Offer.PricedAt, repriced.Items[0].Offer.PricedAt)
	}
}
