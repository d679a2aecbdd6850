package trip

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
)

// Bounds on one trip.
const (
	MaxItems     = 20
	MaxExtras    = 60 // of one flight
	MaxTravelers = 32
)

// Edit is any mix of changes. They apply in the order of the fields, together or not at all.
type Edit struct {
	// Version, if set, must be the trip's.
	Version     *int
	Remove      string
	People      *travel.People
	Add         *Addition
	PaymentType string
}

// Addition is an offer to put in the cart, or an extra for the flight with that offer.
type Addition struct {
	Token     string
	Offer     travel.Offer
	Extra     *travel.Extra
	Travelers travel.Assignment
}

// Edit returns the event of an edit.
func (t Trip) Edit(edit Edit, now time.Time) (*Edited, error) {
	if edit.Version != nil && *edit.Version != t.Version {
		return nil, refusal.New(refusal.VersionConflict, "Read the trip, and repeat the edit with its version if it is still wanted.",
			"The trip is at version %d, not %d. Nothing was changed.", t.Version, *edit.Version)
	}
	draft := t
	if edit.Remove != "" {
		if err := draft.removeItemOrExtra(edit.Remove); err != nil {
			return nil, err
		}
	}
	if edit.People != nil {
		draft.replacePeople(*edit.People)
	}
	if edit.Add != nil {
		if err := draft.add(*edit.Add, now); err != nil {
			return nil, err
		}
	}
	edited := t.changesTo(draft)
	edited.PaymentType = edit.PaymentType
	return edited, nil
}

func (t Trip) changesTo(draft Trip) *Edited {
	var e Edited
	for _, item := range t.Items {
		if draft.index(item.ID) < 0 {
			e.Removed = item.ID
		}
	}
	for _, item := range draft.Items {
		if i := t.index(item.ID); i < 0 || !reflect.DeepEqual(t.Items[i], item) {
			item.Seen = item.Offer.TotalPrice()
			e.Put = append(e.Put, item)
		}
	}
	if draft.People.Contact != t.People.Contact || !slices.Equal(draft.People.Travelers, t.People.Travelers) {
		e.SetsPeople, e.People = true, draft.People
	}
	return &e
}

func (t *Trip) removeItemOrExtra(id string) error {
	var ids []string
	for _, item := range t.Items {
		if item.ID == id {
			t.remove(id)
			return nil
		}
		ids = append(ids, item.ID)
		for i, extra := range item.Offer.Extras {
			if extra.ID == id {
				item.Offer.Extras = slices.Delete(slices.Clone(item.Offer.Extras), i, i+1)
				t.put(item)
				return nil
			}
			ids = append(ids, extra.ID)
		}
	}
	return refusal.New(refusal.NotFound, "Read the trip, and use an item_id from it.",
		"The trip has no item %q; its items are [%s]. Nothing was changed.", id, strings.Join(ids, ", "))
}

func (t *Trip) replacePeople(people travel.People) {
	replaced := func(i int) bool {
		// An erased user's trip has lost its travelers.
		return i >= min(len(people.Travelers), len(t.People.Travelers)) || !people.Travelers[i].Is(t.People.Travelers[i])
	}
	for _, item := range t.Items {
		if slices.ContainsFunc(slices.Concat(item.Travelers...), replaced) {
			item.Travelers, item.Unassigned = nil, true
			t.put(item)
		}
	}
	t.People = people
}

func (t *Trip) add(a Addition, now time.Time) error {
	if a.Extra != nil {
		return t.addExtra(a.Offer.Ref, *a.Extra, a.Travelers)
	}
	if !now.Before(a.Offer.PayBy()) {
		return Expired("That offer", a.Offer)
	}
	if total := t.Total(); len(t.Items) > 0 && total.Currency != a.Offer.Price.Currency {
		return refusal.New(refusal.OfferExpired, "Start a new trip and search again.",
			"This trip was priced in %s and that offer in %s. Nothing was changed.", total.Currency, a.Offer.Price.Currency)
	}
	if stay := a.Offer.Stay; stay != nil && len(stay.Rooms) > 1 && len(a.Travelers) != len(stay.Rooms) {
		return refusal.Invalid("add_item.rooms", "is needed for a rate with %d rooms, to say who sleeps in each", len(stay.Rooms))
	}
	if err := t.checkAssignment(a.Travelers); err != nil {
		return err
	}
	item := Item{ID: t.nextItemID(), Token: a.Token, Offer: a.Offer, Travelers: a.Travelers}
	// An offer that is in the cart for the same people is updated, not bought twice.
	if i := slices.IndexFunc(t.Items, func(in Item) bool { return in.Offer.Ref == a.Offer.Ref && in.Travelers.Shares(a.Travelers) }); i >= 0 {
		item.ID, item.Offer.Extras = t.Items[i].ID, t.Items[i].Offer.Extras
	} else if len(t.Items) == MaxItems {
		return refusal.New(refusal.TooLarge, "Remove an item, or start another trip.", "A trip holds at most %d flights and stays.", MaxItems)
	}
	t.put(item)
	return nil
}

func (t Trip) checkAssignment(assigned travel.Assignment) error {
	path := "add_item.traveler_ids"
	if len(assigned) > 1 {
		path = "add_item.rooms"
	}
	indexes := slices.Concat(assigned...)
	for i, index := range indexes {
		if index >= len(t.People.Travelers) {
			return refusal.Invalid(path, "the trip has %d travelers, so there is no %s; send upsert_travelers first or in the same call",
				len(t.People.Travelers), travel.TravelerID(index))
		}
		if slices.Contains(indexes[:i], index) {
			return refusal.Invalid(path, "%s is listed twice", travel.TravelerID(index))
		}
	}
	return nil
}

func (t *Trip) addExtra(flightRef string, extra travel.Extra, named travel.Assignment) error {
	const path = "add_item.trip_item_token"
	i := slices.IndexFunc(t.Items, func(item Item) bool { return item.Offer.Ref == flightRef })
	if i < 0 {
		return refusal.Invalid(path, "this %s belongs to a flight that is not in the trip; add that flight first", extra.Kind)
	}
	item := t.Items[i]
	if seated, _ := travel.Fit(item.Offer, t.People, item.Travelers); named != nil &&
		(extra.Passenger >= len(seated[0]) || !slices.Equal(named[0], seated[0][extra.Passenger:][:1])) {
		return refusal.Invalid("add_item.traveler_ids", "this %s is for passenger %d of the flight, who is somebody else; "+
			"use the token that flight_details lists for their passenger number, without traveler_ids", extra.Kind, extra.Passenger+1)
	}
	var kept []travel.Extra
	for _, have := range item.Offer.Extras {
		sameLeg := have.Kind == travel.KindSeat && extra.Kind == travel.KindSeat && slices.Equal(have.Segments, extra.Segments)
		switch {
		case have.Ref == extra.Ref && have.Passenger == extra.Passenger && have.Nth == extra.Nth:
			return nil
		case sameLeg && have.Passenger == extra.Passenger:
			continue // the new seat replaces it
		case sameLeg && have.Name == extra.Name:
			return refusal.Invalid(path, "seat %s is already chosen for another passenger, as %s; choose another seat", extra.Name, have.ID)
		}
		kept = append(kept, have)
	}
	if len(kept) == MaxExtras {
		return refusal.New(refusal.TooLarge, "Remove a bag or a seat first.", "A flight holds at most %d bags and seats.", MaxExtras)
	}
	extra.ID = t.nextItemID()
	item.Offer.Extras = append(kept, extra) //nolint:gocritic // kept is a fresh slice
	t.put(item)
	return nil
}
