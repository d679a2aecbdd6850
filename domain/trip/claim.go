package trip

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
)

// Book returns the event that gives the trip to a new booking. The caller has seen that the
// latest booking, if any, is over.
func (t Trip) Book(claim Claimed, now time.Time) (*Claimed, error) {
	for _, item := range t.Items {
		if item.expired(now) {
			return nil, Expired(item.ID, item.Offer)
		}
	}
	gaps := t.Gaps(claim.Buyer)
	if len(gaps) == 0 {
		return &claim, nil
	}
	refused := &refusal.Error{Code: refusal.TravelersMismatch, Next: "Mend these with the trip tool, then book again."}
	var problems []string
	for _, gap := range gaps {
		if !gap.Mismatch {
			refused.Code = refusal.TripIncomplete
		}
		refused.Fields = append(refused.Fields, refusal.Field{Path: gap.Path, Problem: gap.Problem})
		problems = append(problems, gap.Problem)
	}
	refused.Message = "The trip cannot be booked yet: " + strings.Join(problems, "; ") + "."
	return nil, refused
}

// Missing says what stands between the trip and a booking.
func (t Trip) Missing(now time.Time) []string {
	missing := []string{}
	for _, item := range t.Items {
		if item.expired(now) {
			missing = append(missing, item.ID+": its offer is no longer bookable; remove it and search again")
		}
	}
	for _, gap := range t.Gaps(travel.Contact{}) {
		missing = append(missing, gap.Problem)
	}
	return missing
}

// Gaps lists everything that a supplier would refuse. The buyer stands in for a missing contact.
func (t Trip) Gaps(buyer travel.Contact) []travel.Gap {
	var gaps []travel.Gap
	need := func(path, problem string) {
		gaps = append(gaps, travel.Gap{Path: path, Problem: path + ": " + problem})
	}
	if len(t.Items) == 0 {
		need("items", "add a flight or a hotel with add_item")
	}
	if len(t.People.Travelers) == 0 {
		need("travelers", "ask who travels, and send upsert_travelers")
	}
	contact := t.People.Contact.Or(buyer)
	if contact.Email == "" {
		need("contact.email", "ask for an email address")
	}
	if contact.Phone == "" {
		need("contact.phone", "ask for a phone number with its country code")
	}
	if len(t.People.Travelers) == 0 {
		return gaps
	}
	for i, item := range t.Items {
		for _, gap := range slices.Concat(item.gaps(t.People), item.clashes(t.Items[:i])) {
			gap.Problem = item.ID + ": " + gap.Problem
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func (item Item) gaps(people travel.People) []travel.Gap {
	if item.Unassigned {
		return []travel.Gap{{Path: "items", Problem: "one of its travelers was replaced; add its token again, with traveler_ids"}}
	}
	_, gaps := travel.Fit(item.Offer, people, item.Travelers)
	return gaps
}

func (item Item) clashes(others []Item) []travel.Gap {
	for _, other := range others {
		switch {
		case item.Offer.Flight != nil && item.Offer.Identity() == other.Offer.Identity() && item.Travelers.Shares(other.Travelers):
			return []travel.Gap{{Path: "items", Problem: other.ID + " is the same flight for the same traveler; remove one of them"}}
		case item.Offer.Exclusive != "" && item.Offer.Exclusive == other.Offer.Exclusive:
			return []travel.Gap{{Path: "items", Problem: "the supplier books one offer of a search, and " + other.ID +
				" is from the same search; remove one, and search again if both are wanted"}}
		}
	}
	return nil
}

func (item Item) expired(now time.Time) bool { return item.Gone || !now.Before(item.Offer.PayBy()) }

// Expired refuses an offer, and names the search that replaces it.
func Expired(what string, offer travel.Offer) *refusal.Error {
	return refusal.New(refusal.OfferExpired, "Repeat the search, and put a fresh offer in its place: "+searchFor(offer),
		"%s (%s) is no longer bookable. Nothing was changed.", what, offer.Summary())
}

// searchFor writes the call that finds an offer again.
func searchFor(offer travel.Offer) string {
	type object = map[string]any
	call := func(tool string, arguments object) string {
		text, _ := json.Marshal(arguments) // only strings and numbers
		return fmt.Sprintf("%s %s", tool, text)
	}
	if stay := offer.Stay; stay != nil {
		rooms := make([]object, len(stay.Rooms))
		for i, room := range stay.Rooms {
			rooms[i] = object{"adults": room.Occupancy.Adults, "children_ages": append([]int{}, room.Occupancy.ChildAges...)}
		}
		return call("hotel_search", object{
			"checkin": stay.Checkin, "checkout": stay.Checkout, "occupancies": rooms,
			"destination": object{"hotel_ids": []string{stay.Hotel.ID}},
		})
	}
	flight := offer.Flight
	legs := make([]object, len(flight.Slices))
	for i, slice := range flight.Slices {
		legs[i] = object{"origin": slice.First().Origin, "destination": slice.Last().Destination, "departure_date": travel.DateOf(slice.First().Departs)}
	}
	search := legs[0]
	if len(legs) == 2 && legs[0]["destination"] == legs[1]["origin"] && legs[1]["destination"] == legs[0]["origin"] {
		search["return_date"] = legs[1]["departure_date"]
	} else if len(legs) > 1 {
		search = object{"legs": legs}
	}
	if flight.Cabin != "" {
		search["cabin_class"] = flight.Cabin
	}
	return call("flight_search", object{
		"search":          search,
		"traveler_counts": object{"adults": flight.Party.Adults, "children_ages": append([]int{}, flight.Party.ChildAges...)},
	})
}
